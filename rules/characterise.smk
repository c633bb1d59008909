rule characterise_calls:
    """Measure SNR, salience, OFR and SHR of one shard's calls."""
    input:
        calls=CALLS,
        code=library("characterise_calls"),
    output:
        measures="results/{study}/f0/work/{taxon}/measures/{shard}.parquet",
        histograms="results/{study}/f0/work/{taxon}/histograms/{shard}.parquet",
    log:
        "results/{study}/logs/characterise_calls/{taxon}/{shard}.log",
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=growing(2000),
        runtime=growing(30),
    params:
        settings=lambda w: PLAN.grid(w.taxon),
    script:
        "../scripts/characterise_calls.py"
