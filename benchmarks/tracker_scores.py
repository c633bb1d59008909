"""Score the biopitch tracker on labelled calls. Used by tracker.py.

A folder of calls holds TAXON/NAME.wav beside TAXON/NAME.csv, which has the columns Time and Freq.
"""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile as sf

from biopitch.analysis.call import measure_box
from biopitch.core.box import Box
from biopitch.core.sound import Sound
from biopitch.trackers import registry

TRUSTED = 0.8  # a row with a higher reliability, and no doubt in its reason


@dataclass(frozen=True)
class Labelled:
    taxon: str
    samples: np.ndarray
    rate: float
    time_s: np.ndarray
    f0_hz: np.ndarray

    @property
    def level(self) -> float:
        return self.samples[round(self.time_s[0] * self.rate) : round(self.time_s[-1] * self.rate) + 1].std()

    def in_noise(self, rng: np.random.Generator) -> "Labelled":
        """With white noise as strong as the call."""
        return replace(self, samples=self.samples + self.level * rng.standard_normal(len(self.samples), dtype="f4"))


def read_calls(folder: Path) -> list[Labelled]:
    calls = []
    for taxon in sorted(path for path in folder.iterdir() if path.is_dir()):
        for file in sorted(taxon.glob("*.wav")):
            samples, rate = sf.read(file, dtype="float32")
            labels = pd.read_csv(file.with_suffix(".csv"))
            calls.append(Labelled(taxon.name, samples, rate, labels["Time"].to_numpy(), labels["Freq"].to_numpy()))
    return calls


def score(call: Labelled) -> dict[str, float | str]:
    """Accuracy is at up to 50 of the labelled points. Stray frames lie over a tenth of the call's length outside it."""
    sound, (first, last) = Sound.from_samples(call.samples, call.rate), call.time_s[[0, -1]]
    row = measure_box(registry.load("biopitch"), sound, Box(0, sound.duration_s))
    time_s, f0_hz, _, voiced = row.contour
    points = np.unique(np.linspace(0, len(call.time_s) - 1, 50).astype(int))

    def share_right(counted: np.ndarray) -> float:
        octaves = np.interp(call.time_s[points], time_s, np.log2(np.where(counted, f0_hz, 1)))
        return np.mean(np.abs(octaves - np.log2(call.f0_hz[points])) < 1 / 24)

    is_stray = np.abs(time_s - (first + last) / 2) > 0.6 * (last - first)
    return {
        "taxon": call.taxon,
        "accuracy": share_right(np.isfinite(f0_hz)),
        "voiced and right": share_right(voiced),
        "stray": is_stray[voiced].mean() if voiced.any() else 0.0,
        "median right": abs(np.log2(row.measures.f0_median_hz / np.median(call.f0_hz))) < 1 / 12,
        "reliability": row.reliability,
        "trusted": row.reliability > TRUSTED and not row.reason,
    }


def score_all(calls: list[Labelled]) -> pd.DataFrame:
    return pd.DataFrame([score(call) for call in calls]).set_index("taxon").astype(float)
