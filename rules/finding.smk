rule make_recordings:
    """Generate whole recordings of a synthetic taxon, with a box around each call."""
    input:
        code=library("make_recordings"),
    output:
        receipt="results/{study}/data/synthetic-boxes/{taxon}/receipt.json",
    log:
        "results/{study}/logs/make_recordings/{taxon}.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=growing(1000),
        runtime=growing(10),
    params:
        settings={"seed": STUDY.seed},
    script:
        "../scripts/make_recordings.py"


rule score_finding:
    """Find the calls in a taxon's recordings, and pair them with its boxes."""
    input:
        receipt=lambda w: PLAN.boxes[w.taxon].inputs,
        code=library("score_finding"),
    output:
        recordings="results/{study}/finding/work/{taxon}/recordings.parquet",
        calls="results/{study}/finding/work/{taxon}/calls.parquet",
        problems="results/{study}/finding/work/{taxon}/problems.parquet",
    log:
        "results/{study}/logs/score_finding/{taxon}.log",
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=growing(2000),
        runtime=growing(240),
    params:
        settings=lambda w: PLAN.searching(w.taxon),
    script:
        "../scripts/score_finding.py"


rule summarise_finding:
    """Write precision, recall and F1 with their intervals, and draw them."""
    input:
        recordings=each_taxon(rules.score_finding.output.recordings, PLAN.boxed_taxa),
        calls=each_taxon(rules.score_finding.output.calls, PLAN.boxed_taxa),
        problems=each_taxon(rules.score_finding.output.problems, PLAN.boxed_taxa),
        code=library("summarise_finding"),
    output:
        scores="results/{study}/finding/scores.csv",
        calls="results/{study}/finding/calls.csv",
        problems="results/{study}/finding/problems.csv",
        files=gallery_files("results/{study}", FINDING),
        gallery="results/{study}/finding/work/gallery.json",
    log:
        "results/{study}/logs/summarise_finding.log",
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=growing(2000),
        runtime=growing(15),
    params:
        settings={
            "synthetic": any(t.is_synthetic for t in PLAN.boxed_taxa.values()),
            "seed": STUDY.seed,
        },
    script:
        "../scripts/summarise_finding.py"
