rule measure_fm:
    """Measure FM features of one shard's recordings, decoding each once for all methods."""
    input:
        receipt=lambda w: PLAN.songs[w.dataset].inputs,
        code=library("measure_fm"),
    output:
        features="results/{study}/fm/{dataset}/shards/{shard}.parquet",
    log:
        "results/{study}/logs/measure_fm/{dataset}/{shard}.log",
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=growing(1000),
        runtime=growing(60),
    params:
        settings=lambda w: PLAN.measuring(w.dataset, w.shard),
    script:
        "../scripts/measure_fm.py"


rule read_features:
    """Read a ready feature table."""
    input:
        files=lambda w: table_inputs(w.dataset),
        code=library("read_features"),
    output:
        features="results/{study}/fm/{dataset}/table.parquet",
        reading="results/{study}/fm/{dataset}/reading.txt",
    log:
        "results/{study}/logs/read_features/{dataset}.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=growing(1000),
        runtime=growing(10),
    params:
        settings=lambda w: {
            "table": table_settings(w.dataset),
            "methods": PLAN.fm.methods,
        },
    script:
        "../scripts/read_features.py"


rule label_features:
    """Join a dataset's features, with each recording's species and recordist."""
    input:
        parts=lambda w: PLAN.feature_parts(w.dataset),
        receipt=lambda w: (
            PLAN.songs[w.dataset].inputs if w.dataset in PLAN.songs else []
        ),
        code=library("label_features"),
    output:
        features="results/{study}/fm/{dataset}/features.parquet",
    log:
        "results/{study}/logs/label_features/{dataset}.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=growing(1000),
        runtime=growing(10),
    params:
        settings=lambda w: (
            PLAN.songs[w.dataset].where(manifest=True)
            if w.dataset in PLAN.songs
            else {}
        ),
    script:
        "../scripts/label_features.py"
