rule rank_features:
    """Rank a dataset's features by information gain."""
    input:
        features=rules.label_features.output.features,
        code=library("rank_features"),
    output:
        ranking="results/{study}/fm/{dataset}/ranking.parquet",
    log:
        "results/{study}/logs/rank_features/{dataset}.log",
    conda:
        "../envs/weka.yaml" if PLAN.fm.ranking_engine == "weka" else "../envs/core.yaml"
    resources:
        mem_mb=growing(2000),
        runtime=growing(15),
    params:
        settings={"engine": PLAN.fm.ranking_engine},
    script:
        "../scripts/rank_features.py"


rule classify_species:
    """Classify a dataset's species from each method's feature sets."""
    input:
        features=rules.label_features.output.features,
        code=library("classify_species"),
    output:
        areas="results/{study}/fm/{dataset}/areas.parquet",
        chance="results/{study}/fm/{dataset}/chance.parquet",
        species="results/{study}/fm/{dataset}/species.parquet",
    log:
        "results/{study}/logs/classify_species/{dataset}.log",
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=growing(2000),
        runtime=growing(120),
    params:
        settings={"classifier": PLAN.fm.classifier.model_dump(), "seed": STUDY.seed},
    script:
        "../scripts/classify_species.py"


rule summarise_fm:
    """Write the FM study's tables and tests."""
    input:
        features=each_dataset(rules.label_features.output.features, PLAN.datasets),
        ranking=each_dataset(rules.rank_features.output.ranking, PLAN.classified),
        areas=each_dataset(rules.classify_species.output.areas, PLAN.classified),
        chance=each_dataset(rules.classify_species.output.chance, PLAN.classified),
        species=each_dataset(rules.classify_species.output.species, PLAN.classified),
        code=library("summarise_fm"),
    output:
        features="results/{study}/fm/features.csv",
        ranking="results/{study}/fm/ranking.csv",
        auc="results/{study}/fm/auc.csv",
        species_auc="results/{study}/fm/species_auc.csv",
        species="results/{study}/fm/species.csv",
        anova="results/{study}/fm/anova.csv",
        pairwise="results/{study}/fm/pairwise.csv",
        fm_gain="results/{study}/fm/fm_gain.csv",
        robustness="results/{study}/fm/robustness.csv",
    log:
        "results/{study}/logs/summarise_fm.log",
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=growing(2000),
        runtime=growing(15),
    params:
        settings={"classified": PLAN.classified},
    script:
        "../scripts/summarise_fm.py"
