# These rules run on the submitting node. None depends on the library, so editing it fetches nothing again.


rule download_dryad:
    """List the F0 paper's deposit and fetch its common archives, or unpack archives downloaded by hand."""
    output:
        deposit="results/{study}/data/deposit.json",
    log:
        "results/{study}/logs/download_dryad.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=growing(1000),
        runtime=growing(1440),
    params:
        settings=lambda w: {
            "dryad": PLAN.f0.dryad.model_dump(),
            "version": hand_downloads(),
            "downloads": STUDY.downloads,
        },
    script:
        "../scripts/download_dryad.py"


rule find_taxon:
    """Fetch a taxon's own archive, if it has one, and find its folder in the deposit."""
    input:
        deposit=rules.download_dryad.output.deposit,
    output:
        receipt="results/{study}/data/dryad-calls/{taxon}/receipt.json",
    log:
        "results/{study}/logs/find_taxon/{taxon}.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=growing(1000),
        runtime=growing(1440),
    params:
        settings=lambda w: {"optional": PLAN.taxa[w.taxon].optional},
    script:
        "../scripts/find_taxon.py"


rule download_figshare:
    """Fetch the FM paper's feature tables."""
    output:
        receipt="results/{study}/data/figshare_listing.json",
    log:
        "results/{study}/logs/download_figshare.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=growing(1000),
        runtime=growing(60),
    params:
        settings=lambda w: {
            "article": PLAN.fm.figshare_article,
            "downloads": STUDY.downloads,
        },
    script:
        "../scripts/download_figshare.py"


rule download_xeno_canto:
    """Freeze a sample of Xeno-canto and fetch its recordings."""
    input:
        files=lambda w: table_inputs(PLAN.datasets[w.dataset].xeno_canto.numbers_from),
    output:
        receipt="results/{study}/data/xeno-canto-songs/{dataset}/receipt.json",
        sample="results/{study}/fm/{dataset}/xeno_canto_sample.csv",
    log:
        "results/{study}/logs/download_xeno_canto/{dataset}.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=growing(1000),
        runtime=growing(1440),
    params:
        settings=lambda w: xeno_canto_settings(w.dataset),
    script:
        "../scripts/download_xeno_canto.py"


rule download_scores:
    """Fetch the F0 paper's published scores."""
    output:
        scores="results/{study}/f0/published_scores.csv",
        receipt="results/{study}/data/published_scores.json",
    log:
        "results/{study}/logs/download_scores.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=growing(1000),
        runtime=growing(30),
    params:
        settings=lambda w: {
            "taxa": [taxon.name for taxon in PLAN.f0.taxa],
            "downloads": STUDY.downloads,
            "folder": STUDY.services.scores_folder,
        },
    script:
        "../scripts/download_scores.py"


rule download_weights:
    """Fetch CREPE weights that the F0 paper published, for use on other recordings than its own."""
    output:
        weights="downloads/best2025/weights/{name}.pth",
    log:
        "results/logs/download_weights/{name}.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=growing(1000),
        runtime=growing(60),
    script:
        "../scripts/download_weights.py"
