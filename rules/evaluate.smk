rule score_calls:
    """Score every tracker on each of a taxon's calls, at the slow-down that other groups choose."""
    input:
        index=INDEX,
        calls=lambda w: call_shards([w.taxon]),
        frames=lambda w: frame_shards([w.taxon]),
        code=library("score_calls"),
    output:
        scores="results/{study}/f0/call_scores/{taxon}.parquet",
        runs="results/{study}/f0/work/{taxon}/runs.parquet",
    log:
        "results/{study}/logs/score_calls/{taxon}.log",
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=growing(3000),
        runtime=growing(90),
    params:
        settings=lambda w: PLAN.scoring(w.taxon),
    script:
        "../scripts/score_calls.py"


rule summarise_f0:
    """Write the scores with their intervals, the paired differences and the characteristics."""
    input:
        indexes=each_taxon(INDEX),
        scores=each_taxon(rules.score_calls.output.scores),
        runs=each_taxon(rules.score_calls.output.runs),
        measures=lambda w: [
            path
            for taxon in PLAN.taxa
            for path in PLAN.per_shard(rules.characterise_calls.output.measures, taxon)
        ],
        code=library("summarise_f0"),
    output:
        scores="results/{study}/f0/scores.csv",
        differences="results/{study}/f0/differences.csv",
        slowdowns="results/{study}/f0/slowdowns.csv",
        characteristics="results/{study}/f0/characteristics.csv",
        problems="results/{study}/f0/problems.csv",
    log:
        "results/{study}/logs/summarise_f0.log",
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=growing(3000),
        runtime=growing(30),
    params:
        settings={
            "taxa": list(PLAN.taxa),
            "trackers": list(PLAN.trackers),
            "reference": PLAN.reference,
        },
    script:
        "../scripts/summarise_f0.py"
