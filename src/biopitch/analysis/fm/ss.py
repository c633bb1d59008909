"""The simple spectrographic method: how far the peak frequency moves between frames."""

import numpy as np

from biopitch.analysis.fm.frames import Chirps, Framed


def analyse(audio: Framed) -> Chirps:
    frequency = audio.peaks.bin * audio.settings.bin_hz
    # Differences come before selection; afterwards they would be jumps between syllables.
    slope = np.diff(np.where(audio.peaks.energy > 0, frequency, np.nan), prepend=np.nan)
    chosen = audio.selected
    return Chirps(chosen, frequency[chosen], slope[chosen] * audio.settings.sample_rate / audio.settings.hop)
