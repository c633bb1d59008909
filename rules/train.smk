rule train_crepe_consp:
    """Fine-tune CREPE on a taxon's calls outside one fold, or on all of them."""
    input:
        index=INDEX,
        calls=lambda w: call_shards([w.taxon]),
        code=library("train_crepe"),
    output:
        model="results/{study}/f0/models/crepe-consp/{taxon}/{fold}.pt",
        summary="results/{study}/f0/models/crepe-consp/{taxon}/{fold}.json",
    log:
        "results/{study}/logs/train_crepe_consp/{taxon}/{fold}.log",
    conda:
        "../envs/neural.yaml"
    resources:
        mem_mb=growing(3000),
        runtime=growing(720),
        gpu=STUDY.gpus or None,
    params:
        settings=lambda w: {
            **PLAN.training("crepe", "max_calls"),
            "taxa": PLAN.scales(w.taxon),
        },
    script:
        "../scripts/train_crepe.py"


rule train_crepe_heterosp:
    """Fine-tune CREPE on the other taxa."""
    input:
        index=INDEX,
        others=lambda w: each_taxon(INDEX, PLAN.teachers(w.taxon)),
        calls=lambda w: call_shards(PLAN.teachers(w.taxon)),
        code=library("train_crepe"),
    output:
        model="results/{study}/f0/models/crepe-heterosp/{taxon}.pt",
        summary="results/{study}/f0/models/crepe-heterosp/{taxon}.json",
    log:
        "results/{study}/logs/train_crepe_heterosp/{taxon}.log",
    conda:
        "../envs/neural.yaml"
    resources:
        mem_mb=growing(3000),
        runtime=growing(720),
        gpu=STUDY.gpus or None,
    params:
        settings=lambda w: {
            **PLAN.training("crepe", "folds"),
            "taxa": PLAN.scales(*PLAN.teachers(w.taxon)),
        },
    script:
        "../scripts/train_crepe.py"


rule train_pesto:
    """Train PESTO on a taxon's audio, without its labels."""
    input:
        index=INDEX,
        code=library("train_pesto"),
    output:
        model="results/{study}/f0/models/pesto-bio/{taxon}.ckpt",
        summary="results/{study}/f0/models/pesto-bio/{taxon}.json",
    log:
        "results/{study}/logs/train_pesto/{taxon}.log",
    conda:
        "../envs/neural.yaml"
    resources:
        mem_mb=growing(3000),
        runtime=growing(720),
        gpu=STUDY.gpus or None,
    params:
        settings=lambda w: {**PLAN.training("pesto"), "taxa": PLAN.scales(w.taxon)},
    script:
        "../scripts/train_pesto.py"


include: "networks.smk"
