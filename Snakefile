# biopitch: the F0 benchmark of Best et al. 2025 and the FM study of Stowell & Plumbley 2014.

from snakemake.utils import min_version

from biopitch.workflow.pipeline import shield_interpreter_path

min_version("9.27")
shield_interpreter_path()

SECTIONS = {"f0", "finding", "fm", "batch"}

if not workflow.overwrite_configfiles and not SECTIONS & set(config):

    configfile: os.path.join(workflow.basedir, "config", "config.yaml")


if "batch" in config:

    # `biopitch track` and `biopitch fm`
    include: "rules/batch.smk"

else:

    include: "rules/common.smk"
    include: "rules/data.smk"
    include: "rules/download.smk"
    include: "rules/characterise.smk"
    include: "rules/train.smk"
    include: "rules/track.smk"
    include: "rules/evaluate.smk"
    include: "rules/finding.smk"
    include: "rules/fm.smk"
    include: "rules/classify.smk"
    include: "rules/figures.smk"


rule all:
    default_target: True
    input:
        TARGET,
