"""The sounds that stand out at one time scale, each described by a few numbers."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from biopitch.analysis.finding.foreground import Foreground, loudness_db, separate
from biopitch.analysis.finding.notes import Notes, cut_notes
from biopitch.analysis.finding.overlaps import part_bands
from biopitch.analysis.finding.scales import CHUNK_FRAMES, Scale, Stretch
from biopitch.analysis.finding.settings import Settings
from biopitch.analysis.finding.tails import end_before_echo
from biopitch.core.arrays import Bools, Floats, Ints

HARMONIC_GAP = 2.1  # a fundamental lies an octave below the next harmonic, and never further
_TINY = 1e-30
_TONALITY_REACH = 4  # bins on each side: three times the width of a tone in all
_FRAMES_BESIDE = 6
_OWN_RISE = 1.5  # a note's bins are this much louder during it than on one side of it
_LEAST_TONALITY = 0.5  # keeps its logarithm finite
_SURE_FRAMES = 512  # a shorter recording gives a rougher background, which more noise passes
_RUMBLE = 2  # times the background at a call's peak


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
    if not weights.any():
        return
    stretch, foreground = separate(stretch, settings)
    notes = cut_notes(loudness_db(foreground, weights, settings), stretch.scale, settings)
    is_own = (notes.first >= stretch.own.start) & (notes.first < stretch.own.stop)
    notes = notes.where(is_own & (notes.peak_db >= settings.least_height_db))
    if len(notes.first):
        notes = end_before_echo(notes, foreground, weights, settings)
        notes, bins = part_bands(notes, foreground, weights, settings)
        yield from describe_notes(notes, bins, foreground, stretch, weights, settings)


def describe_notes(
    notes: Notes, bins: Floats, foreground: Foreground, stretch: Stretch, weights: Floats, settings: Settings
) -> Iterator[Candidate]:
    """Describe the notes that noise cannot explain. ``bins``, by note and bin, is 1 where the note may lie, else 0."""
    scale = stretch.scale
    n_frames = notes.stop - notes.first
    early, middle, late = notes.sum_thirds(foreground.direct) * bins
    background = foreground.background[notes.first // CHUNK_FRAMES]
    spectra = (early + middle + late) / n_frames[:, None]
    chance_rise = settings.chance_rise * max(1, _SURE_FRAMES / len(stretch.power))
    evidence = ((spectra / background) @ weights - chance_rise * weights.sum()) * n_frames

    weighted = spectra * weights
    level = weighted.sum(axis=1) + _TINY
    is_core = weighted >= weighted.max(axis=1, keepdims=True) / 10
    peak_bin = np.argmax(weighted / np.sqrt(background), axis=1)
    before, after = _beside(notes, foreground.power)
    # What sounds right through a note is another animal.
    is_own = (spectra > _OWN_RISE * np.minimum(before, after)) | is_core
    in_band = _band(spectra * is_own, background, peak_bin, scale, settings)
    is_below = scale.hz <= np.maximum(scale.hz[peak_bin] / 2, scale.hz[0])[:, None]
    below = (spectra * is_below).sum(axis=1) / is_below.sum(axis=1)
    loudest_third = np.maximum.reduce([(third * weighted).sum(axis=1) for third in notes.sum_thirds(foreground.power)])

    columns = {
        "begin_s": scale.time_s(stretch.first_frame + notes.begin),
        "end_s": scale.time_s(stretch.first_frame + notes.end),
        "low_hz": np.where(in_band, scale.hz, np.inf).min(axis=1) - scale.bin_hz / 2,
        "high_hz": np.where(in_band, scale.hz, 0).max(axis=1) + scale.bin_hz / 2,
        "centre_hz": 2 ** _centre_oct(weighted, scale),
        "scale_hz": np.full(len(level), scale.centre_hz),
        "level_db": _decibels(level),
        "above_background_db": _decibels(1 + level / (background * is_core @ weights + _TINY)),
        "height_db": notes.peak_db,
        "tonality": np.maximum(_tonality(notes, foreground.power, in_band * weights), _LEAST_TONALITY),
        "onset_db": _decibels(loudest_third / np.ceil(n_frames / 3)) - _decibels((before * weighted).sum(axis=1)),
        "sweep_oct": _sweep_oct(early * weights, middle * weights, late * weights, scale),
        "from_below_db": _decibels(below) - _decibels(_at(spectra, peak_bin)[:, 0]),
        "outside_db": _decibels(spectra.sum(axis=1) / level),
    }
    table = np.column_stack([columns[name] for name in Candidate._fields])
    yield from map(Candidate._make, table[evidence >= settings.least_evidence].tolist())


def _at(spectra: Floats, peak_bin: Ints) -> Floats:
    """Each note's value at its peak, as a column."""
    return np.take_along_axis(spectra, peak_bin[:, None], axis=1)


def _beside(notes: Notes, power: Floats) -> tuple[Floats, Floats]:
    """The mean spectrum just before each note, and just after it."""
    lags = np.arange(_FRAMES_BESIDE)
    before, after = notes.first[:, None] - 1 - lags, notes.stop[:, None] + 1 + lags
    return power.take(before, axis=0, mode="clip").mean(axis=1), power.take(after, axis=0, mode="clip").mean(axis=1)


def _band(spectra: Floats, background: Floats, peak_bin: Ints, scale: Scale, settings: Settings) -> Bools:
    """By note and bin: loud enough to be part of the note, and clear of the background."""
    rise = spectra / background
    is_loud = spectra >= _at(spectra, peak_bin) * 10 ** (-settings.band_db / 10)
    is_clear = rise >= np.minimum(1, _at(rise, peak_bin) / 4)

    # Rumble swells and fades by itself. There, only a peak in the spectrum can be part of a call.
    is_lower = np.arange(spectra.shape[1]) < peak_bin[:, None]
    is_rumbling = is_lower & (background > _RUMBLE * _at(background, peak_bin))
    total = spectra + background
    is_peak = total > 2 * np.minimum.accumulate(total, axis=1)
    in_band = is_loud & is_clear & (is_peak | ~is_rumbling)

    next_below_hz = np.maximum.accumulate(in_band * scale.hz, axis=1)[:, :-1]
    has_gap_below = (in_band & (scale.hz <= scale.hz[peak_bin, None]))[:, 1:] & (
        scale.hz[1:] > HARMONIC_GAP * next_below_hz
    )
    return in_band & (scale.hz >= (has_gap_below * scale.hz[1:]).max(axis=1, keepdims=True))


def _sweep_oct(early: Floats, middle: Floats, late: Floats, scale: Scale) -> Floats:
    trace = middle / 100  # decides where a third is empty
    return _centre_oct(late + trace, scale) - _centre_oct(early + trace, scale)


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
