"""Trackers by name. A tracker's module, and so its dependencies, load only when it is used."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING, NamedTuple

from biopitch.core.errors import InputError

if TYPE_CHECKING:
    from biopitch.trackers.base import Tracker
    from biopitch.trackers.saved import Model

MODEL_SUFFIXES = (".pt", ".pth", ".ckpt")
AUDIO_PACKAGES = ("numpy", "scipy", "soxr", "soundfile", "av")  # that read and resample every tracker's audio

_PAPER_EXTRA = 'pip install ".[paper]" in a clone of biopitch'
_CHOICES = {
    "capacity": ("full", "tiny"),
    "decoder": ("weighted", "argmax", "viterbi"),
    "checkpoint": ("mir-1k_g7", "mir-1k"),
}


@dataclass(frozen=True)
class Options:
    """What a tracker may be built with. Each tracker reads only its own."""

    floor_hz: float = 27.5  # Praat's lowest pitch, in slowed hertz, as in Best et al.
    capacity: str = "full"  # of CREPE
    decoder: str = "weighted"  # of CREPE
    checkpoint: str = "mir-1k_g7"  # of PESTO


def _native(options: Options) -> "Tracker":
    from biopitch.trackers.native import Native

    return Native()


def _praat(options: Options) -> "Tracker":
    from biopitch.trackers.praat import Praat

    return Praat(options.floor_hz)


def _pyin(options: Options) -> "Tracker":
    from biopitch.trackers.pyin import Pyin

    return Pyin()


def _basic_pitch(options: Options) -> "Tracker":
    from biopitch.trackers.basic_pitch import BasicPitch

    return BasicPitch()


def _swift(options: Options) -> "Tracker":
    from biopitch.trackers.swift import Swift

    return Swift()


def _pesto(options: Options) -> "Tracker":
    from biopitch.trackers.pesto import Pesto

    return Pesto(options.checkpoint)


def _crepe(options: Options) -> "Tracker":
    from biopitch.trackers.crepe import Crepe

    return Crepe(options.capacity, options.decoder)


class Entry(NamedTuple):
    build: Callable[[Options], "Tracker"]
    sources: tuple[str, ...]  # its own files in this package; editing one reruns no other tracker
    distributions: tuple[str, ...] = ()  # what it computes with, as pip names them
    packages: tuple[str, ...] = ()  # what it imports beyond the core install
    slow_imports: tuple[str, ...] = ()  # that the jobs of a study share
    options: tuple[str, ...] = ()
    install: str = _PAPER_EXTRA
    trained: bool = False  # the workflow trains it on the study's own data
    citation: str = ""


_CREPE = Entry(
    _crepe,
    sources=("crepe*.py",),
    distributions=("torchcrepe", "torch"),
    packages=("torch", "torchcrepe"),
    slow_imports=("torch",),
    options=("capacity", "decoder"),
    citation="Kim, Salamon, Li & Bello 2018, ICASSP",
)
_PESTO = Entry(
    _pesto,
    sources=("pesto.py", "pesto_network.py"),
    distributions=("pesto-pitch", "torch"),
    packages=("torch", "pesto"),
    slow_imports=("pesto", "omegaconf"),
    options=("checkpoint",),
    citation="Riou, Lattner, Hadjeres & Peeters 2023, ISMIR",
)

TRACKERS = {
    "biopitch": Entry(_native, sources=("native.py", "pitchnet"), distributions=("onnxruntime",)),
    "praat": Entry(
        _praat,
        sources=("praat.py",),
        distributions=("praat-parselmouth",),
        options=("floor_hz",),
        citation="Boersma & Van Heuven 2001, Glot International 5",
    ),
    "pyin": Entry(
        _pyin,
        sources=("pyin.py",),
        distributions=("librosa",),
        packages=("librosa",),
        slow_imports=("biopitch.trackers.pyin",),
        citation="Mauch & Dixon 2014, ICASSP",
    ),
    "basic-pitch": Entry(
        _basic_pitch,
        sources=("basic_pitch.py",),
        distributions=("basic-pitch", "onnxruntime"),
        packages=("basic_pitch",),
        install="pip install --no-deps basic-pitch==0.4.0",
        citation="Bittner, Bosch, Rubinstein, Meseguer-Brocal & Ewert 2022, ICASSP",
    ),
    "swift-f0": Entry(
        _swift,
        sources=("swift.py",),
        distributions=("swift-f0", "onnxruntime"),
        packages=("swift_f0",),
        citation="SwiftF0, the swift-f0 package",
    ),
    "pesto-music": _PESTO,
    "pesto-bio": _PESTO._replace(trained=True),
    "crepe-music": _CREPE,
    "crepe-heterosp": _CREPE._replace(trained=True),
    "crepe-consp": _CREPE._replace(trained=True),
}


def missing(name: str) -> str:
    """The command that installs a tracker, or nothing if it is installed."""
    entry = TRACKERS[name]
    return "" if all(find_spec(package) for package in entry.packages) else entry.install


def _entries_of(name: str | None) -> list[Entry]:
    """The entry of a tracker; for a saved model's path, those of the networks that it could hold."""
    if not name:  # a user's function, or stored contours
        return []
    return [TRACKERS[name]] if name in TRACKERS else [_CREPE, _PESTO]


def sources_of(name: str | None) -> list[str]:
    """A tracker's own parts of the library, as ``workflow.pipeline.library`` takes them."""
    return [f"trackers/{source}" for entry in _entries_of(name) for source in entry.sources]


def packages_of(name: str | None) -> list[str]:
    """The installed libraries, as pip names them, on whose versions a tracker's contours can depend."""
    own = [distribution for entry in _entries_of(name) for distribution in entry.distributions]
    return list(dict.fromkeys([*own, *AUDIO_PACKAGES]))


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


def load(name: str, **options: str | float) -> "Tracker":
    """Build a tracker from its name, or from the path of a saved model."""
    check(name)
    if name in TRACKERS:
        return TRACKERS[name].build(_checked(name, options, TRACKERS[name].options))
    from biopitch.trackers.saved import load_model

    return from_model(load_model(name), **options)


def from_model(model: "Model", **options: str | float) -> "Tracker":
    """The tracker for a trained model, which remembers its slow-down."""
    chosen = _checked("a saved model", options, _CREPE.options)
    tracker: Tracker
    if model.crepe_weights:
        from biopitch.trackers.crepe import Crepe

        tracker = Crepe(decoder=chosen.decoder, weights=model.crepe_weights)
    elif model.pesto_checkpoint:
        from biopitch.trackers.pesto import Pesto

        tracker = Pesto(model.pesto_checkpoint)
    else:
        raise InputError(f"no model was trained: {model.problem}")
    tracker.slowdown = model.slowdown
    return tracker


def _checked(name: str, options: dict[str, str | float], known: tuple[str, ...]) -> Options:
    for option, value in options.items():
        if option not in known:
            raise InputError(f"{name} has no option named {option}; it has {', '.join(known) or 'none'}")
        if option in _CHOICES and value not in _CHOICES[option]:
            raise InputError(f"{option} must be one of {', '.join(_CHOICES[option])}, not {value!r}")
    return Options(**options)  # type: ignore[arg-type]
