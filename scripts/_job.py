"""Imported first by every script: sends output to the rule's log, and users' errors to the terminal too."""

import logging
import os
import sys
from pathlib import Path
from types import TracebackType

import __main__

snakemake = __main__.snakemake
settings = snakemake.params.get("settings")

# A rule's conda environment holds the dependencies only. The library comes from this checkout or,
# when installed, from the folder that Snakemake adds for its own sake.
sys.path.append(str(Path(snakemake.scriptdir).parent / "src"))

# A job that asked for a GPU insists on it; see biopitch.trackers.gpu. A study without GPUs shows its jobs none.
if snakemake.resources.get("gpu"):
    os.environ["BIOPITCH_GPU"] = "required"
elif "batch" not in snakemake.config and not int(snakemake.config.get("gpus", 0)):
    os.environ["CUDA_VISIBLE_DEVICES"] = "-1"

_terminal = logging.StreamHandler(os.fdopen(os.dup(2), "w"))
with open(snakemake.log[0], "w") as _log:
    os.dup2(_log.fileno(), 1)
    os.dup2(_log.fileno(), 2)
logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(message)s")
logging.getLogger("biopitch").setLevel(logging.INFO)
_progress = logging.getLogger("biopitch.progress")
_progress.addHandler(_terminal)


def _report(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
    sys.__excepthook__(kind, error, traceback)
    _progress.error("Error in %s: %s", snakemake.rule, error)


sys.excepthook = _report
