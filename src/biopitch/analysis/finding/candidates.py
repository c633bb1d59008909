"""The sounds that stand out at one time scale, each described by a few numbers."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from biopitch.analysis.finding.foreground import CHUNK_FRAMES, Foreground, loudness_db, separate
from biopitch.analysis.finding.notes import Notes, cut_notes
from biopitch.analysis.finding.overlaps import part_bands
from biopitch.analysis.finding.scales import Scale, Stretch
from biopitch.analysis.finding.settings import Settings
from biopitch.core.arrays import Floats

_TINY = 1e-30
_TONALITY_REACH = 4  # bins on each side: three times the width of a tone in all
_FRAMES_BEFORE = 6


class Candidate(NamedTuple):
    """A sound that may be a call."""

    begin_s: float
    end_s: float
    low_hz: float
    high_hz: float
    centre_hz: float  # of its power, on a log scale
    scale_hz: float  # the centre of the scale that found it
    level_db: float  # mean square in the scale's band, relative to full scale
    above_background_db: float  # in the bins within 10 dB of its loudest
    height_db: float  # the peak of the loudness curve
    tonality: float  # a loud bin over those around it: about 1 for a click, 1.5 for noise and 4 for a tone
    onset_db: float  # its rise over what sounded in its bins just before; an echo hardly rises
    sweep_oct: float  # how far its centre rises from the first third to the last
    from_below_db: float  # what lies over an octave below its peak, relative to the peak
    outside_db: float  # all that the scale sees, relative to the part in the band that is searched

    @property
    def duration_s(self) -> float:
        return self.end_s - self.begin_s


def find_candidates(stretch: Stretch, weights: Floats, settings: Settings) -> Iterator[Candidate]:
    """The notes that begin in a stretch's own frames. ``weights`` says how much each bin counts."""
    foreground = separate(stretch, settings)
    notes = cut_notes(loudness_db(foreground, weights, settings), stretch.scale, settings)
    is_own = (notes.first >= stretch.own.start) & (notes.first < stretch.own.stop)
    notes = notes.where(is_own & (notes.peak_db >= settings.least_height_db))
    if len(notes.first):
        notes, bins = part_bands(notes, foreground, weights, settings)
        yield from describe_notes(notes, bins, foreground, stretch, weights, settings)


def describe_notes(
    notes: Notes, bins: Floats, foreground: Foreground, stretch: Stretch, weights: Floats, settings: Settings
) -> Iterator[Candidate]:
    """Describe the notes that noise cannot explain. ``bins``, by note and bin, is 1 where the note may lie, else 0."""
    scale = stretch.scale
    n_frames = notes.stop - notes.first
    early, middle, late = (third * bins for third in notes.sum_thirds(foreground.direct))
    spectra = (early + middle + late) / n_frames[:, None]
    background = foreground.background[notes.first // CHUNK_FRAMES]
    rise = spectra / background
    weighted = spectra * weights
    level = weighted.sum(axis=1) + _TINY

    note = np.arange(len(spectra))
    peak_bin = np.argmax(weighted / np.sqrt(background), axis=1)
    peak = spectra[note, peak_bin] + _TINY
    is_loud = spectra >= peak[:, None] * 10 ** (-settings.band_db / 10)
    in_band = is_loud & (rise >= np.minimum(1, rise[note, peak_bin] / 4)[:, None])
    is_core = weighted >= weighted.max(axis=1, keepdims=True) / 10
    is_below = scale.hz <= np.maximum(scale.hz[peak_bin] / 2, scale.hz[0])[:, None]
    below = (spectra * is_below).sum(axis=1) / is_below.sum(axis=1)

    centre_oct = _centre_oct(weighted, scale)
    table = Candidate(
        begin_s=scale.time_s(stretch.first_frame + notes.begin),
        end_s=scale.time_s(stretch.first_frame + notes.end),
        low_hz=np.where(in_band, scale.hz, np.inf).min(axis=1) - scale.bin_hz / 2,
        high_hz=np.where(in_band, scale.hz, 0).max(axis=1) + scale.bin_hz / 2,
        centre_hz=2**centre_oct,
        scale_hz=np.full(len(note), scale.centre_hz),
        level_db=_decibels(level),
        above_background_db=_decibels(1 + level / ((background * weights * is_core).sum(axis=1) + _TINY)),
        height_db=notes.peak_db,
        tonality=_tonality(notes, foreground.power, in_band * weights),
        onset_db=_onset_db(notes, foreground.power, weighted / level[:, None]),
        sweep_oct=_centre_oct((late + middle / 100) * weights, scale)
        - _centre_oct((early + middle / 100) * weights, scale),
        from_below_db=_decibels(below / peak),
        outside_db=_decibels(spectra.sum(axis=1) / level),
    )
    evidence = (rise @ weights - settings.chance_rise * weights.sum()) * n_frames
    for row in np.column_stack(table)[evidence >= settings.least_evidence].tolist():
        yield Candidate(*row)


def _decibels(ratio: Floats) -> Floats:
    return 10 * np.log10(ratio + _TINY)


def _centre_oct(spectra: Floats, scale: Scale) -> Floats:
    return (spectra + _TINY) @ np.log2(scale.hz) / (spectra + _TINY).sum(axis=1)


def _tonality(notes: Notes, power: Floats, counted: Floats) -> Floats:
    """The power-weighted mean of each bin over its neighbours, in the bins that are ``counted`` for each note."""
    rows, starts = notes.rows()
    power = power[rows]
    bins = np.arange(power.shape[1])
    reach = np.minimum(np.minimum(bins, bins[::-1]), _TONALITY_REACH)  # the same on both sides, so a slope is no peak
    neighbours = np.abs(bins - bins[:, None]) <= reach
    around = power @ (neighbours / neighbours.sum(axis=0)).astype("f4") + _TINY
    contrast = np.add.reduceat(power / around * power, starts) * counted
    return contrast.sum(axis=1) / ((np.add.reduceat(power, starts) * counted).sum(axis=1) + _TINY)


def _onset_db(notes: Notes, power: Floats, spectra: Floats) -> Floats:
    """How much louder each note's bins are in its loudest third than just before it."""
    before = np.maximum(notes.first[:, None] - np.arange(1, _FRAMES_BEFORE + 1), 0)
    lead_in = np.einsum("nfb,nb->n", power[before], spectra) / _FRAMES_BEFORE
    thirds = np.einsum("tnb,nb->tn", notes.sum_thirds(power), spectra)
    return _decibels(thirds.max(axis=0) / np.ceil((notes.stop - notes.first) / 3) / (lead_in + _TINY))
