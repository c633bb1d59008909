"""What each of the tracker's rules is worth: python benchmarks/tracker_rules.py CALLS [CALLS_PER_TAXON]

Each row switches one rule off, and gives the change in the mean over taxa. The last column is of synthetic cases
that the real calls lack: a clipped bat, two level whistles, a box beside a louder bird, a low stack and an echo.
"""

import timing  # noqa: F401  # isort: skip

import sys
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from tracker_scores import Labelled, overlapping, read_calls, score_all

from biopitch.study.synthetic import voice
from biopitch.trackers.pitchnet import listening
from biopitch.trackers.pitchnet.settings import SETTINGS, Settings

SWITCHED_OFF = {
    "loudness_exponent": 0,
    "tone_cycles": SETTINGS.sweep_cycles,
    "clear": 0,
    "clear_if_faint": 0,
    "ignore_aliases": False,
    "part_whistles": False,
    "guess_context": 0,
    "onset": 0,
    "loud_doubt": 0,
    "echo_db": np.inf,
    "trust_plain_tones": False,
    "look_below_box": False,
    "keep_box_fillers": False,
    "box_fit_exponent": 0,
    "distant_db": np.inf,
    "cut_note_gap": np.inf,
    "cut_note_merit": 1,
    "stranger_octaves": np.inf,
}


def synthetic_cases(rng: np.random.Generator) -> list[Labelled]:
    def case(name: str, f0_hz: np.ndarray, rate: int, samples: np.ndarray, boxed: bool = False) -> Labelled:
        padded = np.pad(samples, len(f0_hz))
        time_s = (len(f0_hz) + np.arange(len(f0_hz))) / rate
        return Labelled(name, (padded + rng.normal(0, 0.003, len(padded))).astype("f4"), rate, time_s, f0_hz, boxed)

    bat, level, rising = np.linspace(47e3, 45e3, 1536), np.full(16_000, 3000.0), np.linspace(1900, 2100, 16_000)
    growl, sweep, room_s = np.linspace(55, 65, 16_000), np.linspace(3000, 3200, 3200), np.arange(16_000) / 32_000
    tail = rng.standard_normal(len(room_s)) * np.exp(-room_s / 0.12)
    return [
        case("clipped", bat, 192_000, np.clip(5 * voice(bat, 192_000), -1, 1)),
        case("whistles", level, 32_000, voice(level, 32_000) + 0.7 * voice(level * 4 / 3, 32_000)),
        case("neighbour", rising, 32_000, 0.1 * voice(rising, 32_000) + voice(7500 - rising, 32_000), boxed=True),
        case("stack", growl, 32_000, voice(growl, 32_000, tuple(np.exp(-(((np.arange(40) - 25) / 8) ** 2))))),
        case("echo", sweep, 32_000, np.convolve(voice(sweep, 32_000), [1, *(0.5 * tail / np.linalg.norm(tail))])),
    ]


def summary(settings: Settings) -> pd.Series:
    means = {name: score_all(calls, settings).groupby("taxon").mean().mean() for name, calls in SETS.items()}
    scores = {
        **means["clean"].drop("reliability"),
        "in noise": means["noisy"]["voiced and right"],
        "overlapped": means["overlapped"]["voiced and right"],
        "synthetic": means["synthetic"]["voiced and right"] - means["synthetic"]["stray"],
    }
    return pd.Series(scores)


def read_once(samples, *arguments, read=listening.read_salience, **options):
    """Most rules leave the network's readings as they were."""
    key = (hash(samples.tobytes()), arguments, tuple(options.items()))
    if key not in READINGS:
        READINGS[key] = read(samples, *arguments, **options)
    return READINGS[key]


READINGS = {}
clean, rng = read_calls(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 8), np.random.default_rng(0)
SETS = {
    "clean": clean,
    "noisy": [call.in_noise(rng) for call in clean],
    "overlapped": list(overlapping(clean)),
    "synthetic": synthetic_cases(rng),
}
with patch.object(listening, "read_salience", read_once):
    whole = summary(SETTINGS)
    changes = {name: summary(replace(SETTINGS, **{name: off})) - whole for name, off in SWITCHED_OFF.items()}
print(pd.DataFrame({"all rules": whole, **changes}).T.round(3).to_string())
