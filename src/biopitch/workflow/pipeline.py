"""Where the workflow lies, how to start it, and what its jobs depend on."""

import os
import re
import sys
import zlib
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path

from biopitch.io.files import digest, write_text

PACKAGE = Path(__file__).resolve().parents[1]
# An installed wheel carries the workflow inside the package; a checkout has it at the root.
PIPELINE = PACKAGE / "pipeline" if (PACKAGE / "pipeline" / "Snakefile").exists() else PACKAGE.parents[1]

# Parts of the library are folders or files, named from its top.
_EVERY_STAGE = ("core", "dsp", "io", "trackers", "analysis", "training", "results", "workflow", "study")
_READING = ("core", "dsp", "io", "workflow/shards.py")
_PRESENTING = ("io/pages", "io/terminal.py")
_GROUPS = ("study/groups.py", "study/manifest.py")
_LISTING = (*_GROUPS, "study/planning/sources.py", "study/f0/dataset.py")
_FM_STUDY = (*_GROUPS, "analysis/fm", "study/config", "study/download", "study/fm", "study/planning/sources.py")
_NETWORKS = tuple(
    f"trackers/{name}.py" for name in ("compute", "gpu", "perceptron", "pesto_format", "salience", "saved")
)
_RUNNING = tuple(f"trackers/{name}.py" for name in ("base", "external", "registry", "runner", "silence", "slowed"))
_TRAINING = tuple(f"training/{name}.py" for name in ("job", "resume", "settings", "stream"))
_OUR_TRAINING = (*_NETWORKS, "training/scenes", "training/fitting.py", "training/quantise.py")

# The scripts that are costly or lead to costly ones, and what they run beside ``_READING``. Any other script
# depends on the whole library. tests/workflow/test_pipeline.py holds these lists against the scripts' imports.
NARROW_SCRIPTS = {
    "make_calls": ("study/synthetic.py", "study/planning/sources.py"),
    "make_songs": ("study/synthetic.py", "study/planning/sources.py"),
    "list_calls": _LISTING,
    "index_calls": _LISTING,
    "characterise_calls": ("analysis/characterise.py", "analysis/measures", "study/f0/distributions.py"),
    "score_calls": (*_GROUPS, "study/f0", "study/planning/stale.py"),
    "make_recordings": ("study/synthetic.py", "study/planning/sources.py"),
    "score_finding": (
        *_LISTING,
        "analysis",
        "trackers",
        "study/finding",
        "study/f0/intervals.py",
        "study/f0/settings.py",
    ),
    "measure_fm": ("analysis/fm", "study/planning/sources.py"),
    "read_features": _FM_STUDY,
    "label_features": _FM_STUDY,
    "rank_features": _FM_STUDY,
    "classify_species": _FM_STUDY,
    "track_calls": (
        *_GROUPS,
        *_NETWORKS,
        *_RUNNING,
        "study/f0/tracker_choice.py",
        "study/f0/predict.py",
        "study/f0/settings.py",
    ),
    "train_crepe": (
        *_GROUPS,
        *_NETWORKS,
        *_TRAINING,
        "study/splits.py",
        "training/crepe.py",
        "trackers/crepe_network.py",
    ),
    "train_pesto": (*_NETWORKS, *_TRAINING, "training/pesto*.py", "trackers/pesto_network.py"),
    "train_pitchnet": (*_OUR_TRAINING, "training/pitchnet", "trackers/pitchnet/*.py"),
    "train_finder": (*_OUR_TRAINING, "training/finder", "analysis/finding/features.py"),
}


@cache
def source_files(*parts: str) -> list[str]:
    """The code, pages and weights in these parts of the library, which may hold wildcards."""
    places = [place for part in parts for place in PACKAGE.glob(part)]
    files = [file for place in places for file in (place.rglob("*") if place.is_dir() else [place])]
    is_source = re.compile(r"[^.].*\.(py|onnx|json|html|js|css)").fullmatch  # not editors' backups, nor bytecode
    return sorted({str(file) for file in files if is_source(file.name)})


def library_files(script: str, *parts: str) -> list[str]:
    """The files whose editing should rerun ``scripts/SCRIPT.py``, with those of any further parts."""
    if script in NARROW_SCRIPTS:
        files = set(source_files(*_READING, *NARROW_SCRIPTS[script])) - set(source_files(*_PRESENTING))
    else:
        files = set(source_files(*_EVERY_STAGE))
    return sorted({*files, *source_files(*parts), str(PIPELINE / "scripts" / f"{script}.py")})


@cache
def library(script: str, *parts: str) -> list[str]:
    """A rule's input that stands for all its ``library_files``, and changes when they do.

    Snakemake records a checksum of every input for every output, which for hundreds of source files adds up.
    """
    files = [Path(file) for file in library_files(script, *parts)]
    checksums = "".join(f"{zlib.crc32(file.read_bytes()):08x} {file.name}\n" for file in files)
    path = Path(".snakemake", "library", f"{script}-{digest(parts)[:8]}.txt")
    if not path.exists():
        write_text(path, checksums)
        newest_ns = max(file.stat().st_mtime_ns for file in files)
        os.utime(path, ns=(newest_ns, newest_ns))  # so that deleting .snakemake reruns nothing
    elif path.read_text(encoding="utf-8") != checksums:
        write_text(path, checksums)
    return [path.as_posix()]


def versions(packages: Iterable[str]) -> dict[str, str]:
    """The version of each package that is installed."""
    return {package: version for package in packages if (version := _version(package))}


@cache
def _version(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return ""


@cache
def installed_packages() -> list[str]:
    return sorted({distribution.name for distribution in metadata.distributions() if distribution.name})


def find_profile(name: str) -> str:
    """A folder of the user's, else one of ours, else a name for Snakemake to look up."""
    places = (Path(name), PIPELINE / name, PIPELINE / "profiles" / name)
    return next((str(place.absolute()) for place in places if place.is_dir()), name)


def snakemake_command(*options: str) -> list[str]:
    return [sys.executable, "-m", "snakemake", f"--snakefile={PIPELINE / 'Snakefile'}", *options]


def shield_interpreter_path() -> None:
    """Let Snakemake start jobs where Python's path holds a space, or anything else that a shell would act on.

    Snakemake pastes ``sys.executable`` into shell commands unquoted, on clusters too. So that is cut to the bare
    name, and its folder goes first in ``PATH``, which jobs inherit. Call this only in Snakemake's own process.
    """
    if re.fullmatch(r"[\w./\\:+-]+", sys.executable):
        return
    folder, sys.executable = os.path.split(sys.executable)
    os.environ["PATH"] = folder + os.pathsep + os.environ.get("PATH", "")
