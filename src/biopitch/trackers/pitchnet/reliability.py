"""How much of a call's contour is right, as a small model learnt on synthetic calls predicts it."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from biopitch.trackers.perceptron import load_perceptron
from biopitch.trackers.pitchnet.frames import Frames
from biopitch.trackers.pitchnet.notes import Note

_LEAP_OCTAVES = 0.4


class Predictors(NamedTuple):
    """What the model is told about a call. Shares are of its voiced time. How fast it moves is not among them."""

    voicing: float
    precision: float
    sure_share: float
    octave_doubt: float
    near_voiced_share: float  # unvoiced frames, by the probability of their best guess
    unexplained_share: float  # unvoiced frames, by their loudness beside the call's
    gap_share: float  # unvoiced time between the first voiced frame and the last
    faded_share: float  # voiced frames far below the call's level, as an echo is
    others_share: float  # other voices, by their loudness beside the call's
    typical_snr: float  # in bels
    worst_snr: float
    log_frames: float
    breaks_per_frame: float


def predictors_of(frames: Frames, others: list[Note]) -> Predictors:
    """``frames`` must have some that are voiced."""
    each, voiced, length = frames.each, frames.voiced, frames.each.hop_s
    voiced_time = length[voiced].sum()
    level = frames.level
    loudness = np.sqrt(np.minimum(each.power / level, 1))
    snr = np.sort(np.log10(each.snr[voiced] + 0.1))
    numbers, octaves = voiced.nonzero()[0], np.log2(each.f0_hz[voiced])
    first, last = numbers[0], numbers[-1]
    breaks = (np.abs(octaves[1:] - octaves[:-1]) > _LEAP_OCTAVES) | (numbers[1:] > numbers[:-1] + 1)
    others_time = sum(note.hop_s @ np.sqrt(np.minimum(note.power / level, 1)) for note in others)

    def share(time: float) -> float:
        """From 0 to 1, however much time there is."""
        return float(time / (time + voiced_time))

    return Predictors(
        voicing=frames.mean_voiced(each.voicing),
        precision=frames.mean_voiced(each.precision),
        sure_share=frames.mean_voiced(each.voicing * each.precision > 0.8),
        octave_doubt=frames.mean_voiced(each.octave_doubt),
        near_voiced_share=share((length * each.voicing * np.sqrt(loudness))[~voiced].sum()),
        unexplained_share=share((length * loudness**2 * (each.snr > 10))[~voiced].sum()),
        gap_share=share(length[first:last][~voiced[first:last]].sum()),
        faded_share=frames.mean_voiced(loudness < 0.2),
        others_share=share(others_time),
        typical_snr=min(float(snr[len(snr) // 2]), 4.0),
        worst_snr=min(float(snr[len(snr) // 10]), 4.0),
        log_frames=min(float(np.log10(len(numbers))), 2.5),
        breaks_per_frame=np.count_nonzero(breaks) / len(numbers),
    )


def reliability(frames: Frames, others: list[Note], model: Path) -> float:
    """Of the time in which the call sounds or the contour is voiced, the expected share that is within 50 cents."""
    if not frames.voiced.any():
        return 0.0
    return float(load_perceptron(model / "reliability.json")(np.array(predictors_of(frames, others))))
