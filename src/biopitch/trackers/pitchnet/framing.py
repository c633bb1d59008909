"""Lay one voice's notes on frames that cover all the time that was asked about."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from biopitch.core.arrays import Bools, Floats, frame_lengths
from biopitch.core.contour import Contour
from biopitch.trackers.pitchnet.notes import Note, level_of
from biopitch.trackers.pitchnet.salience import Band

_MOST_EVEN_FRAMES = 50_000  # a longer stretch has fine frames only where something sounds
_OTHERS_CONFIDENCE = 0.24  # under that of any voiced frame
_BETTER_GUESS = 0.3  # in probability: how much surer a less prominent source must be to give the best guess
_SPARSE_HOP = 1024  # samples between frames elsewhere


@dataclass(frozen=True)
class Frames:
    """The fields of a ``Note``. Where the voice is silent they describe the best guess, if there is one."""

    sample: Floats
    voiced: Bools
    f0: Floats
    presence: Floats
    certainty: Floats
    octave_doubt: Floats
    power: Floats
    snr: Floats
    rate: float

    @cached_property
    def length(self) -> Floats:
        """The samples that each frame stands for."""
        return frame_lengths(self.sample)

    @cached_property
    def level(self) -> float:
        return level_of(self.power[self.voiced])

    def mean_voiced(self, values: Floats) -> float:
        weights = self.length * self.voiced
        return float(weights @ values / weights.sum()) if self.voiced.any() else 0.0

    def contour(self) -> Contour:
        # Outside the voice, a sure guess is another animal's.
        confidence = np.where(self.voiced, self.presence, _OTHERS_CONFIDENCE * self.presence)
        return Contour(self.sample / self.rate, self.f0 * self.rate, confidence.astype("f4"), self.voiced)


def _grid(notes: list[Note], guesses: list[Note], span: tuple[int, int]) -> Floats:
    """Even frames at the finest hop that the voice was read at; of a long recording, each part's own frames."""
    start, stop = span
    hop = min((note.hop for note in notes or guesses[:1]), default=min(_SPARSE_HOP, stop - start))
    if (stop - start) / hop <= _MOST_EVEN_FRAMES:
        on_the_readings_grid = np.arange(hop * math.ceil(start / hop), stop, hop, dtype=float)
        return on_the_readings_grid if len(on_the_readings_grid) else np.array([float(start)])
    sparse = np.arange(start, stop, _SPARSE_HOP, dtype=float)
    keep = np.ones(len(sparse), bool)
    parts = []
    for note in notes:
        edged = np.concatenate([[note.sample[0] - note.hop], note.sample, [note.sample[-1] + note.hop]])
        keep[slice(*np.searchsorted(sparse, edged[[0, -1]]))] = False
        parts.append(edged)
    return np.unique(np.concatenate([sparse[keep], *parts]).clip(start, stop - 1))


def frames_of(notes: list[Note], guesses: list[Note], span: tuple[int, int], band: Band, rate: float) -> Frames:
    sample = _grid(notes, guesses, span)
    voiced = np.zeros(len(sample), bool)
    f0 = np.full(len(sample), np.nan)
    presence, certainty, octave_doubt, power, snr = np.zeros((5, len(sample)))

    def lay(note: Note, *, is_voiced: bool) -> None:
        reach = (note.sample[0] - note.hop / 2, note.sample[-1] + note.hop / 2)
        frames = np.arange(*np.searchsorted(sample, reach))
        if is_voiced:
            f0[frames] = np.exp(np.interp(sample[frames], note.sample, np.log(note.f0)))
        nearest = np.rint((sample[frames] - note.sample[0]) / note.hop).astype(int).clip(0, len(note.sample) - 1)
        if not is_voiced:
            better = np.isnan(f0[frames]) | (note.presence[nearest] > presence[frames] + _BETTER_GUESS)
            frames, nearest = frames[better], nearest[better]
            f0[frames] = note.f0[nearest].clip(*band)
        voiced[frames] = is_voiced
        presence[frames], certainty[frames] = note.presence[nearest], note.certainty[nearest]
        octave_doubt[frames] = note.octave_doubt[nearest]
        power[frames], snr[frames] = note.power[nearest], note.snr[nearest]

    for guess in guesses:
        lay(guess, is_voiced=False)
    for note in reversed(notes):
        lay(note, is_voiced=True)
    return Frames(sample, voiced, f0, presence, certainty, octave_doubt, power, snr, rate)
