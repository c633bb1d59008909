"""Lay one voice's notes on frames that cover all the time that was asked about."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from biopitch.core.arrays import Bools, Floats, frame_lengths
from biopitch.core.box import Band, Box
from biopitch.core.contour import Contour
from biopitch.trackers.pitchnet.notes import VOICING_THRESHOLD, Note, level_of

_MOST_EVEN_FRAMES = 50_000  # a longer stretch has fine frames only where something sounds
_SPARSE_HOP_S = 0.02  # between frames elsewhere
_OTHERS_CONFIDENCE = 0.96 * VOICING_THRESHOLD  # under that of any voiced frame


@dataclass(frozen=True)
class Frames:
    """Where the voice is silent, the frames describe the best guess, or have no F0."""

    each: Note
    voiced: Bools

    @cached_property
    def level(self) -> float:
        return level_of(self.each.power[self.voiced])

    @cached_property
    def _shares(self) -> Floats:
        """Of the voiced time."""
        voiced_s = self.each.hop_s * self.voiced
        return voiced_s / (voiced_s.sum() or 1)

    def mean_voiced(self, values: Floats | Bools) -> float:
        """0 if no frame is voiced."""
        return float(self._shares @ values)

    def contour(self) -> Contour:
        voicing = self.each.voicing
        # Outside the voice, a sure guess is another animal's.
        confidence = np.where(self.voiced, np.maximum(voicing, VOICING_THRESHOLD), voicing * _OTHERS_CONFIDENCE)
        return Contour(self.each.time_s, self.each.f0_hz, confidence.astype("f4"), self.voiced)


def _times(notes: list[Note], guesses: list[Note], box: Box) -> Floats:
    """Even frames at the finest hop that the voice was read at; of a long recording, each part's own frames."""
    hop_s = min((note.hop_s[0] for note in notes or guesses[:1]), default=min(_SPARSE_HOP_S, box.duration_s))
    if box.duration_s / hop_s <= _MOST_EVEN_FRAMES:
        time_s = np.arange(math.ceil(box.begin_s / hop_s), math.ceil(box.end_s / hop_s)) * hop_s
        return time_s if len(time_s) else np.array([box.begin_s])
    sparse_s = np.arange(box.begin_s, box.end_s, _SPARSE_HOP_S)
    is_kept, parts = np.ones(len(sparse_s), bool), []
    for note in notes:
        edged_s = np.concatenate([[note.time_s[0] - note.hop_s[0]], note.time_s, [note.time_s[-1] + note.hop_s[0]]])
        is_kept[slice(*np.searchsorted(sparse_s, edged_s[[0, -1]]))] = False
        parts.append(edged_s)
    return np.unique(np.concatenate([sparse_s[is_kept], *parts]).clip(box.begin_s, box.end_s).round(10))


def frames_of(notes: list[Note], guesses: list[Note], box: Box, band: Band) -> Frames:
    """``guesses`` cover all that was read, the most prominent stretch first."""
    time_s = _times(notes, guesses, box)
    table = np.zeros((len(Note._fields), len(time_s)))
    each, voiced = Note(*table), np.zeros(len(time_s), bool)
    each.f0_hz[:] = np.nan

    def covered_by(note: Note) -> tuple[slice, Floats]:
        """The frames that a note covers, and the values of its own nearest frame to each."""
        first_s, last_s, hop_s = float(note.time_s[0]), float(note.time_s[-1]), float(note.hop_s[0])
        frames = slice(*time_s.searchsorted([first_s - hop_s / 2, last_s + hop_s / 2]))
        nearest = np.rint((time_s[frames] - first_s) / hop_s).astype(int)
        return frames, np.array(note).take(nearest, axis=1, mode="clip")

    for guess in reversed(guesses):
        frames, nearest = covered_by(guess)
        table[:, frames] = nearest
    each.f0_hz.clip(*band, out=each.f0_hz)
    for note in reversed(notes):
        frames, nearest = covered_by(note)
        table[:, frames], voiced[frames] = nearest, True
        each.f0_hz[frames] = np.exp(np.interp(time_s[frames], note.time_s, np.log(note.f0_hz)))
    each.time_s[:], each.hop_s[:] = time_s, frame_lengths(time_s)
    return Frames(each, voiced)
