"""Score the biopitch tracker on labelled calls, alone and in pairs. Used by tracker.py and tracker_rules.py.

A folder of calls holds TAXON/NAME.wav beside TAXON/NAME.csv, which has the columns Time and Freq.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile as sf

from biopitch.core.box import Box
from biopitch.core.hints import Hints
from biopitch.core.sound import Sound
from biopitch.dsp.resample import resample
from biopitch.trackers.pitchnet.settings import Settings
from biopitch.trackers.pitchnet.tracker import hear_voices


@dataclass(frozen=True)
class Labelled:
    taxon: str
    samples: np.ndarray
    rate: float
    time_s: np.ndarray
    f0_hz: np.ndarray
    boxed: bool = False  # tracked within the labels' extent, not as a whole clip

    @property
    def level(self) -> float:
        return self.samples[round(self.time_s[0] * self.rate) : round(self.time_s[-1] * self.rate) + 1].std()

    def in_noise(self, rng: np.random.Generator) -> "Labelled":
        """With white noise as strong as the call."""
        return replace(self, samples=self.samples + self.level * rng.standard_normal(len(self.samples), dtype="f4"))


def read_calls(folder: Path, most_per_taxon: int | None = None) -> list[Labelled]:
    calls = []
    for taxon in sorted(path for path in folder.iterdir() if path.is_dir()):
        files = sorted(taxon.glob("*.wav"))
        for number in np.unique(np.linspace(0, len(files) - 1, most_per_taxon or len(files)).round().astype(int)):
            samples, rate = sf.read(files[number], dtype="float32")
            labels = pd.read_csv(files[number].with_suffix(".csv"))
            calls.append(Labelled(taxon.name, samples, rate, labels["Time"].to_numpy(), labels["Freq"].to_numpy()))
    return calls


def overlapping(calls: list[Labelled]) -> Iterator[Labelled]:
    """Each call in its own box, with the taxon's previous call sounding at once, as loud and 30% lower."""
    for call, other in zip(calls[1:], calls, strict=False):
        if call.taxon == other.taxon:
            second = resample(other.samples, 0.7 * other.rate, call.rate) * call.level / other.level
            lead = round((np.median(other.time_s) / 0.7 - np.median(call.time_s)) * call.rate)
            second = np.pad(second, (max(0, -lead), len(call.samples)))[max(0, lead) :][: len(call.samples)]
            yield replace(call, samples=call.samples + second, boxed=True)


def score(call: Labelled, settings: Settings) -> dict[str, float | str]:
    """Accuracy is at up to 50 of the labelled points. Stray frames lie over a tenth of the call's length outside it."""
    sound, (first, last) = Sound.from_samples(call.samples, call.rate), call.time_s[[0, -1]]
    box = Box(first, last, 0.9 * call.f0_hz.min(), 1.1 * call.f0_hz.max()) if call.boxed else Box(0, sound.duration_s)
    voice = hear_voices(sound, box, Hints(), settings)[0]
    time_s, f0_hz, _, voiced = voice.contour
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
        "median right": voiced.any() and abs(np.log2(np.median(f0_hz[voiced]) / np.median(call.f0_hz))) < 1 / 12,
        "reliability": voice.reliability,
    }


def score_all(calls: list[Labelled], settings: Settings) -> pd.DataFrame:
    return pd.DataFrame([score(call, settings) for call in calls]).set_index("taxon").astype(float)
