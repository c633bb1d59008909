"""Trackers by name. A tracker's module, and so its dependencies, load only when it is used."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple

from biopitch.core.errors import InputError

_PAPER_EXTRA = 'pip install ".[paper]" in a clone of biopitch'


class Entry(NamedTuple):
    module: str
    factory: str
    packages: tuple[str, ...] = ()
    install: str = _PAPER_EXTRA
    trained: bool = False  # the workflow trains it on the study's own data
    citation: str = ""


_CREPE = "Kim, Salamon, Li & Bello 2018, ICASSP"
_PESTO = "Riou, Lattner, Hadjeres & Peeters 2023, ISMIR"

TRACKERS = {
    "biopitch": Entry("native", "Native"),
    "praat": Entry("praat", "Praat", citation="Boersma & Van Heuven 2001, Glot International 5"),
    "pyin": Entry("pyin", "Pyin", citation="Mauch & Dixon 2014, ICASSP"),
    "basic-pitch": Entry(
        "basic_pitch",
        "BasicPitch",
        ("basic_pitch",),
        "pip install --no-deps basic-pitch==0.4.0",
        citation="Bittner, Bosch, Rubinstein, Meseguer-Brocal & Ewert 2022, ICASSP",
    ),
    "swift-f0": Entry("swift", "Swift", ("swift_f0",), citation="SwiftF0, the swift-f0 package"),
    "pesto-music": Entry("pesto", "Pesto", ("torch", "pesto"), citation=_PESTO),
    "pesto-bio": Entry("pesto", "Pesto", ("torch", "pesto"), trained=True, citation=_PESTO),
    "crepe-music": Entry("crepe", "Crepe", ("torch", "torchcrepe"), citation=_CREPE),
    "crepe-heterosp": Entry("crepe", "Crepe", ("torch", "torchcrepe"), trained=True, citation=_CREPE),
    "crepe-consp": Entry("crepe", "Crepe", ("torch", "torchcrepe"), trained=True, citation=_CREPE),
}
MODEL_SUFFIXES = (".pt", ".pth", ".ckpt")


def missing(name: str) -> str:
    """The command that installs a tracker, or nothing if it is installed."""
    entry = TRACKERS[name]
    return "" if all(find_spec(package) for package in entry.packages) else entry.install


def check(name: str) -> None:
    """Refuse a name that cannot track as it is."""
    if name.lower().endswith(MODEL_SUFFIXES):
        if not find_spec("torch"):
            raise InputError(f"{name} needs PyTorch: {_PAPER_EXTRA}")
    elif name not in TRACKERS:
        ready = ", ".join(known for known, entry in TRACKERS.items() if not entry.trained)
        raise InputError(f"no tracker is named {name!r}; choose from {ready}, or give a saved model's path")
    elif TRACKERS[name].trained:
        raise InputError(f"{name} is trained by a study; give the path of its model under results/NAME/f0/models")
    elif missing(name):
        raise InputError(f"the tracker {name} is not installed: {missing(name)}")


def load(name: str, **options: Any) -> Any:
    """Build a tracker from its name or from the path of a saved model."""
    check(name)
    if name not in TRACKERS:
        saved = import_module("biopitch.trackers.saved")
        return saved.as_tracker(saved.load_model(name), **options)
    entry = TRACKERS[name]
    return getattr(import_module(f"biopitch.trackers.{entry.module}"), entry.factory)(**options)
