rule make_calls:
    """Generate a synthetic taxon with exact F0."""
    input:
        code=library("make_calls"),
    output:
        receipt="results/{study}/data/synthetic-calls/{taxon}/receipt.json",
    log:
        "results/{study}/logs/make_calls/{taxon}.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=growing(1000),
        runtime=growing(10),
    params:
        settings={"seed": STUDY.seed},
    script:
        "../scripts/make_calls.py"


rule make_songs:
    """Generate synthetic species that differ in frequency and FM."""
    input:
        code=library("make_songs"),
    output:
        receipt="results/{study}/data/synthetic-songs/{dataset}/receipt.json",
    log:
        "results/{study}/logs/make_songs/{dataset}.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=growing(1000),
        runtime=growing(10),
    params:
        settings={"seed": STUDY.seed},
    script:
        "../scripts/make_songs.py"


rule list_calls:
    """Read one shard's recordings and annotations into calls."""
    input:
        receipt=lambda w: PLAN.calls[w.taxon].inputs,
        code=library("list_calls"),
    output:
        calls=CALLS,
    log:
        "results/{study}/logs/list_calls/{taxon}/{shard}.log",
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=growing(1000),
        runtime=growing(20),
    params:
        settings=lambda w: PLAN.listing(w.taxon, w.shard),
    script:
        "../scripts/list_calls.py"


rule index_calls:
    """List a taxon's calls with their groups."""
    input:
        calls=lambda w: call_shards([w.taxon]),
        receipt=lambda w: PLAN.calls[w.taxon].inputs,
        code=library("index_calls"),
    output:
        index=INDEX,
    log:
        "results/{study}/logs/index_calls/{taxon}.log",
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=growing(1500),
        runtime=growing(15),
    params:
        settings=lambda w: PLAN.grouping(w.taxon),
    script:
        "../scripts/index_calls.py"
