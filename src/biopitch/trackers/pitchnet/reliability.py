"""How much of a call's contour is right, as a small model learnt on synthetic calls predicts it."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from biopitch.core.arrays import Floats
from biopitch.trackers.pitchnet.framing import Frames
from biopitch.trackers.pitchnet.notes import Note

_LEAP_OCTAVES = 0.4


class Signs(NamedTuple):
    """What the model is told about a call. Shares are of its voiced time. How fast it moves is not among them."""

    presence: float
    certainty: float
    sure_share: float
    octave_doubt: float
    half_heard_share: float  # unvoiced frames, by the probability of their best guess
    unexplained_share: float  # unvoiced frames, by their loudness beside the call's
    gap_share: float  # unvoiced time between the first voiced frame and the last
    faded_share: float  # voiced frames far below the call's level, as an echo is
    rival_share: float  # other voices, by their loudness beside the call's
    typical_snr: float  # in bels
    worst_snr: float
    log_frames: float
    breaks_per_frame: float


def signs_of(frames: Frames, rivals: list[Note]) -> Signs:
    """``frames`` must have some that are voiced."""
    voiced, length = frames.voiced, frames.length
    voiced_time = length[voiced].sum()
    level = frames.level
    loudness = np.sqrt(np.minimum(frames.power / level, 1))
    snr = np.sort(np.log10(frames.snr[voiced] + 0.1))
    first, last = np.flatnonzero(voiced)[[0, -1]]
    leaps = np.abs(np.diff(np.log2(frames.f0[voiced]))) > _LEAP_OCTAVES
    breaks = leaps | (np.diff(np.flatnonzero(voiced)) > 1)
    rival_time = sum(note.hop * np.sqrt(np.minimum(note.power / level, 1)).sum() for note in rivals)

    def share(time: float) -> float:
        """From 0 to 1, however much time there is."""
        return float(time / (time + voiced_time))

    return Signs(
        presence=frames.mean_voiced(frames.presence),
        certainty=frames.mean_voiced(frames.certainty),
        sure_share=frames.mean_voiced(1.0 * (frames.presence * frames.certainty > 0.8)),
        octave_doubt=frames.mean_voiced(frames.octave_doubt),
        half_heard_share=share((length * frames.presence * np.sqrt(loudness))[~voiced].sum()),
        unexplained_share=share((length * loudness**2 * (frames.snr > 10))[~voiced].sum()),
        gap_share=share(length[first:last][~voiced[first:last]].sum()),
        faded_share=frames.mean_voiced(1.0 * (loudness < 0.2)),
        rival_share=share(rival_time),
        typical_snr=min(float(snr[len(snr) // 2]), 4.0),
        worst_snr=min(float(snr[len(snr) // 10]), 4.0),
        log_frames=min(float(np.log10(voiced.sum())), 2.5),
        breaks_per_frame=float(breaks.sum() / voiced.sum()),
    )


class Judge(NamedTuple):
    """One hidden layer from ``Signs`` to log odds."""

    hidden_weights: Floats
    hidden_biases: Floats
    output_weights: Floats
    output_bias: Floats

    def __call__(self, signs: Floats) -> Floats:
        hidden = np.tanh(signs @ self.hidden_weights + self.hidden_biases)
        return 1 / (1 + np.exp(-(hidden @ self.output_weights + self.output_bias)))


@cache
def load_judge(model: Path) -> Judge:
    saved = json.loads((model / "reliability.json").read_bytes())
    return Judge(*(np.array(saved[name]) for name in Judge._fields))


def reliability(frames: Frames, rivals: list[Note], model: Path) -> float:
    """Of the time in which the call sounds or the contour is voiced, the expected share that is within 50 cents."""
    return float(load_judge(model)(np.array(signs_of(frames, rivals)))) if frames.voiced.any() else 0.0
