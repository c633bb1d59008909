"""Part two whistles that overlap in time, where their bands and their timing both show it."""

import numpy as np

from biopitch.analysis.finding.foreground import Foreground
from biopitch.analysis.finding.notes import Notes
from biopitch.analysis.finding.settings import Settings
from biopitch.core.arrays import Floats

_LEAST_OVERLAP_FRAMES = 5  # the window and the smoothing make a jump in pitch overlap itself by less


def part_bands(notes: Notes, foreground: Foreground, weights: Floats, settings: Settings) -> tuple[Notes, Floats]:
    """The notes, some of them now two; and, by note and bin, 1 where each may lie.

    A note is two where it begins in one band and ends in another, with little between the bands, and the second begins
    before the first ends. Harmonics are not parted, as a weak one begins later and ends sooner than a strong one.
    """
    early, middle, late = notes.sum_thirds(foreground.direct) * weights
    spectra = early + middle + late
    index, bins = np.arange(len(spectra)), np.arange(len(weights))
    early_bin, late_bin = early.argmax(axis=1), late.argmax(axis=1)
    is_between = (bins - early_bin[:, None]) * (bins - late_bin[:, None]) < 0
    between = np.where(is_between, spectra, np.inf)
    weaker = np.minimum(spectra[index, early_bin], spectra[index, late_bin])
    is_apart = between.min(axis=1) < weaker * 10 ** (-settings.apart_db / 10)

    parts = []
    for note in np.flatnonzero(is_apart):
        border = between[note].argmin()
        is_early = (bins < border) == (early_bin[note] < border)
        direct = foreground.direct[notes.first[note] : notes.stop[note]]
        spans = _staggered_spans(direct @ (weights * is_early), direct @ (weights * ~is_early), settings)
        parts += [(note, *span, band) for span, band in zip(spans, (is_early, ~is_early), strict=False)]
    if not parts:
        return notes, np.ones_like(spectra)

    parted, first, stop, bands = (np.array(column) for column in zip(*parts, strict=True))
    first, stop = first + notes.first[parted], stop + notes.first[parted]
    halves = Notes(first, stop, first - 0.5, stop - 0.5, notes.peak_db[parted])
    whole = notes.where(~np.isin(index, parted))
    both = Notes._make(np.concatenate(pair) for pair in zip(whole, halves, strict=True))
    return both, np.concatenate([np.ones((len(whole.first), len(bins)), "f4"), bands])


def _staggered_spans(early: Floats, late: Floats, settings: Settings) -> list[tuple[int, int]]:
    """First frame and stop of two bands' power, or nothing if they are not two overlapping notes."""
    share = 10 ** (-settings.apart_db / 10)
    one, two = (np.flatnonzero(power >= share * power.max()) for power in (early, late))
    least_lag = max(settings.stagger * len(early), _LEAST_OVERLAP_FRAMES)
    is_staggered = min(two[0] - one[0], two[-1] - one[-1]) >= least_lag
    if is_staggered and one[-1] - two[0] >= _LEAST_OVERLAP_FRAMES:
        return [(one[0], one[-1] + 1), (two[0], two[-1] + 1)]
    return []
