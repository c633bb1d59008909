import re

from snakemake.exceptions import WorkflowError
from snakemake.settings.types import DeploymentMethod

from biopitch.study.config.reading import check_config_text
from biopitch.study.config.study import load_study
from biopitch.core.errors import InputError
from biopitch.study.download.problems import forget_if_incomplete
from biopitch.study.figures.names import (
    BEST,
    BEST_WITHOUT_AUDIO,
    FINDING,
    STOWELL,
    gallery_files,
)
from biopitch.io.files import digest, find_files, stamp
from biopitch.workflow.forking import fork_jobs
from biopitch.workflow.pipeline import installed_packages, library, versions
from biopitch.trackers.registry import packages_of
from biopitch.study.planning.plan import Plan
from biopitch.io.lock import hold_lock
from biopitch.workflow.resources import growing

# With conda, trackers are installed in the jobs' environments rather than in this one.
HERE = DeploymentMethod.CONDA not in workflow.deployment_settings.deployment_method
try:
    for path in workflow.overwrite_configfiles or ():
        check_config_text(path)
    STUDY = load_study(config, check_installed=HERE and workflow.is_main_process)
    PLAN = Plan(STUDY, check_installed=HERE)
    if workflow.is_main_process:
        PLAN.check_data()
        for notice in PLAN.notices:
            logger.warning(notice)
except InputError as error:
    raise WorkflowError(str(error)) from None

TARGET = [f"{PLAN.results}/report.html", *PLAN.partial_downloads]
CALLS = "results/{study}/f0/work/{taxon}/calls/{shard}.parquet"
INDEX = "results/{study}/f0/work/{taxon}/index.parquet"
FRAMES = "results/{study}/f0/frames/{taxon}/{tracker}/{shard}.parquet"


wildcard_constraints:
    study=re.escape(STUDY.name),
    taxon="[^/]+",
    tracker="[^/]+",
    dataset="[^/]+",
    shard="s[01]*",
    fold=r"fold\d+|all",


onstart:
    hold_lock(PLAN.results)
    in_this_python = not workflow.deployment_settings.deployment_method
    if workflow.local_exec and in_this_python and PLAN.allows_forks:
        waiting = {job.rule.name for job in workflow.dag.needrun_jobs()}
        fork_jobs(PLAN.shared_imports(waiting))


onsuccess:
    forget_if_incomplete(PLAN.partial_downloads)
    logger.info(f"Results are in {PLAN.results}")


def each_taxon(pattern, taxa=PLAN.taxa):
    return expand(pattern, study=STUDY.name, taxon=list(taxa))


def each_dataset(pattern, datasets):
    return expand(pattern, study=STUDY.name, dataset=list(datasets))


def call_shards(taxa):
    return [path for taxon in taxa for path in PLAN.per_shard(CALLS, taxon)]


def frame_shards(taxa):
    return [
        path
        for taxon in taxa
        for run in PLAN.runs(taxon)
        for path in PLAN.per_shard(FRAMES, taxon, tracker=run.name)
    ]


def tracking_software(wildcards):
    """The versions that a tracker's frames depend on. A user's function could use any library."""
    job = PLAN.tracking(wildcards.tracker, wildcards.taxon)
    if job["function"]:
        return versions(installed_packages())
    return versions(packages_of(job["use"] or job["model"]))


def hand_downloads():
    folder = PLAN.f0.dryad.archives
    files = sorted(os.listdir(folder)) if folder else []
    return digest([(file, stamp(os.path.join(folder, file))) for file in files])


def table_inputs(dataset):
    table = dataset and PLAN.datasets[dataset].table
    return rules.download_figshare.output if table and table.figshare else []


def table_settings(dataset):
    table = PLAN.datasets[dataset].table
    return {"layout": table.model_dump(), "version": table.path and stamp(table.path)}


def xeno_canto_settings(dataset):
    request = PLAN.datasets[dataset].xeno_canto
    return {
        "request": request.model_dump(),
        "table": request.numbers_from and table_settings(request.numbers_from),
        "version": request.sample and stamp(request.sample),
        "downloads": STUDY.downloads,
    }
