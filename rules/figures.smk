F0_GALLERY = "results/{study}/f0/work/gallery.json"


if PLAN.published_taxa:

    rule draw_published_scores:
        """Draw those of the F0 paper's figures and tables that its published scores allow."""
        input:
            scores=rules.download_scores.output.scores,
            receipt=rules.download_scores.output.receipt,
            code=library("draw_published_scores"),
        output:
            files=gallery_files("results/{study}", BEST_WITHOUT_AUDIO),
            gallery=F0_GALLERY,
        log:
            "results/{study}/logs/draw_published_scores.log",
        conda:
            "../envs/core.yaml"
        resources:
            mem_mb=growing(1000),
            runtime=growing(10),
        params:
            settings=lambda w: {"f0": PLAN.f0.model_dump()},
        script:
            "../scripts/draw_published_scores.py"

else:

    rule draw_best2025:
        """Draw the F0 paper's figures and tables."""
        input:
            **rules.summarise_f0.output,
            call_scores=each_taxon(rules.score_calls.output.scores),
            indexes=each_taxon(INDEX),
            calls=lambda w: call_shards(PLAN.taxa),
            frames=lambda w: frame_shards(PLAN.taxa),
            histograms=lambda w: [
                path
                for taxon in PLAN.taxa
                for path in PLAN.per_shard(
                    rules.characterise_calls.output.histograms, taxon
                )
            ],
            models=[os.path.splitext(path)[0] + ".json" for path in PLAN.all_models],
            published=(
                [rules.download_scores.output.scores]
                if PLAN.f0.published_scores
                else []
            ),
            download_problems=(
                [rules.download_scores.output.receipt]
                if PLAN.f0.published_scores
                else []
            ),
            code=library("draw_best2025"),
        output:
            files=gallery_files("results/{study}", BEST),
            gallery=F0_GALLERY,
        log:
            "results/{study}/logs/draw_best2025.log",
        conda:
            "../envs/core.yaml"
        resources:
            mem_mb=growing(3000),
            runtime=growing(30),
        params:
            settings=lambda w: {
                "f0": PLAN.f0.model_dump(),
                "taxa": list(PLAN.taxa),
                "seed": STUDY.seed,
            },
        script:
            "../scripts/draw_best2025.py"


rule draw_stowell2014:
    """Draw the FM paper's figures and tables."""
    input:
        **rules.summarise_fm.output,
        timings=each_dataset(rules.label_features.output.features, PLAN.songs),
        samples=each_dataset(
            rules.download_xeno_canto.output.sample,
            [
                name
                for name, data in PLAN.datasets.items()
                if data.xeno_canto and not data.path
            ],
        ),
        readings=each_dataset(rules.read_features.output.reading, PLAN.tables),
        code=library("draw_stowell2014"),
    output:
        files=gallery_files("results/{study}", STOWELL),
        gallery="results/{study}/fm/gallery.json",
    log:
        "results/{study}/logs/draw_stowell2014.log",
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=growing(2000),
        runtime=growing(15),
    params:
        settings=lambda w: {
            "where": {name: source.where() for name, source in PLAN.songs.items()},
            "time_expansion": {
                name: data.time_expansion for name, data in PLAN.datasets.items()
            },
            "analysis": PLAN.fm.analysis.model_dump(),
            "grouped": PLAN.fm.classifier.group_by_recordist,
            "synthetic": any(data.is_synthetic for data in PLAN.datasets.values()),
        },
    script:
        "../scripts/draw_stowell2014.py"


CHAPTERS = [
    (gallery, contents)
    for gallery, contents, wanted in (
        (F0_GALLERY, BEST, PLAN.taxa),
        (F0_GALLERY, BEST_WITHOUT_AUDIO, PLAN.published_taxa),
        (rules.summarise_finding.output.gallery, FINDING, PLAN.boxed_taxa),
        (rules.draw_stowell2014.output.gallery, STOWELL, PLAN.datasets),
    )
    if wanted
]


rule write_report:
    """Put every figure and table in one self-contained page."""
    input:
        galleries=[gallery for gallery, _ in CHAPTERS],
        files=[
            file
            for _, contents in CHAPTERS
            for file in gallery_files("results/{study}", contents)
        ],
        models=PLAN.all_models,
        code=library("write_report"),
    output:
        report="results/{study}/report.html",
    log:
        "results/{study}/logs/write_report.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=growing(1000),
        runtime=growing(10),
    params:
        settings=lambda w: {
            "study": STUDY.model_dump(
                mode="json",
                exclude_none=True,
                exclude={"services", "pitchnet", "finder"},
            ),
            "notices": PLAN.notices,
        },
    script:
        "../scripts/write_report.py"
