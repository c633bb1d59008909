"""A paragraph for the methods section of a paper."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from biopitch.io.pages.page import versions
from biopitch.trackers.pitchnet.contour import VOICING_THRESHOLD
from biopitch.trackers.registry import TRACKERS

_PACKAGES = {"praat": "praat-parselmouth", "pyin": "librosa", "crepe-music": "torchcrepe", "pesto-music": "pesto-pitch"}


def methods_paragraph(settings: Mapping[str, Any], *, has_selections: bool) -> str:
    name = settings["tracker"]
    software = versions(
        ["numpy", "scipy", "soundfile", "onnxruntime", _PACKAGES.get(name, name if name in TRACKERS else "torch")]
    )
    if name == "biopitch":
        tracker = (
            "the biopitch tracker, a convolutional network trained on synthetic calls that chooses its own time scale; "
            f"frames with a confidence of {VOICING_THRESHOLD} or more were taken as voiced"
        )
    else:
        tracker = f"{name} ({TRACKERS[name].citation})" if name in TRACKERS else f"the trained model {Path(name).name}"
    options = {
        "fmin": "F0 was at least {:g} Hz.",
        "fmax": "F0 was at most {:g} Hz.",
        "slowdown": "The slow-down factor was {:g}.",
        "time_expansion": "Recordings were taken as time-expanded by {:g}.",
    }
    sentences = [
        f"Fundamental frequency (F0) was estimated in biopitch {software.pop('biopitch')} with {tracker}.",
        "Each selection was tracked with the audio around it, and its frequency limits guided the search."
        if has_selections
        else "Each recording was tracked whole.",
        *(text.format(settings[key]) for key, text in options.items() if settings[key]),
        "Slopes were taken between neighbouring voiced frames, never across a gap.",
        "Signal-to-noise ratio, salience, overtone-to-fundamental ratio and subharmonic ratio follow Best et al. "
        "(2025, Bioacoustics, doi:10.1080/09524622.2025.2500380), with the estimated contour as the annotation.",
        "Reliability is the share of a call's frames expected to lie within 50 cents of the true F0.",
        f"Software: {', '.join(f'{package} {version}' for package, version in software.items())}.",
    ]
    return " ".join(sentences)
