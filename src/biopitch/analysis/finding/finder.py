"""Find the calls in a sound, with no settings or like a few examples."""

from dataclasses import dataclass

import numpy as np

from biopitch.analysis.finding.like import Likeness, describe_examples
from biopitch.core.arrays import runs
from biopitch.core.box import Box
from biopitch.core.sound import Sound
from biopitch.dsp.blocks import split_blocks

__all__ = ["FoundCall", "Likeness", "describe_examples", "find_calls"]


@dataclass(frozen=True)
class FoundCall:
    """A box with all four limits, and how far the call stands above the background in its band."""

    box: Box
    above_background_db: float


def find_calls(
    sound: Sound, *, fmin: float | None = None, fmax: float | None = None, like: Likeness | None = None
) -> list[FoundCall]:
    """The calls in order of time. Their boxes have no name or channel."""
    window, hop = 256, 128
    hz = np.fft.rfftfreq(window, 1 / sound.rate)
    band = (hz >= (fmin or hz[1])) & (hz <= (fmax or np.inf))
    calls: list[FoundCall] = []
    for block in split_blocks(0, sound.n_samples, 2**21):
        samples = sound.read(block.start, block.stop)
        if len(samples) < window or not band.any():
            continue
        frames = np.lib.stride_tricks.sliding_window_view(samples, window)[::hop]
        power = np.abs(np.fft.rfft(frames * np.hanning(window)))[:, band] ** 2
        rise = power / (np.quantile(power, 0.2, axis=0) / 0.22 + 1e-6)
        level_db = 10 * np.log10(rise.mean(axis=1) + 1e-9)
        for first, last in runs(level_db > max(6, level_db.max() - 25)):
            spectrum = rise[first:last].mean(axis=0)
            loud = hz[band][spectrum > spectrum.max() / 30]
            begin_s, end_s = ((block.start + (frame + 0.5) * hop) / sound.rate for frame in (first, last))
            box = Box(begin_s, end_s, float(loud[0] - hz[1] / 2), float(loud[-1] + hz[1] / 2))
            calls.append(FoundCall(box, float(level_db[first:last].max())))
    return calls
