"""Cut a loudness curve into notes."""

from typing import NamedTuple

import numpy as np

from biopitch.analysis.finding.scales import SONGBIRD_HZ, Scale
from biopitch.analysis.finding.settings import Settings
from biopitch.core.arrays import Bools, Floats, Ints


class Notes(NamedTuple):
    """One value for each note, in order of time."""

    first: Ints  # frame
    stop: Ints  # exclusive
    begin: Floats  # fractional frames, where the curve crosses the note's threshold
    end: Floats
    peak_db: Floats

    def where(self, chosen: Bools | Ints) -> "Notes":
        return Notes(self.first[chosen], self.stop[chosen], self.begin[chosen], self.end[chosen], self.peak_db[chosen])

    def rows(self) -> tuple[Ints, Ints]:
        """The frames of all notes one after another, and where each note starts among them."""
        lengths = self.stop - self.first
        starts = np.cumsum(lengths) - lengths
        return np.arange(lengths.sum()) + np.repeat(self.first - starts, lengths), starts

    def sum_thirds(self, power: Floats) -> Floats:
        """By third, note and bin: the sum over each note's first, middle and last frames."""
        rows, starts = self.rows()
        lengths = self.stop - self.first
        third = lengths // 3
        edges = np.column_stack([starts, starts + third, starts + lengths - third])
        padded = power[np.append(rows, 0)]
        padded[-1] = 0
        sums = np.add.reduceat(padded, edges.ravel(), axis=0).reshape(len(starts), 3, -1).swapaxes(0, 1)
        sums[0::2, third == 0] = 0  # a note of one or two frames has only a middle
        return sums


class _Hills:
    """The curve between each pair of cuts. Each cut lies at the bottom of a valley."""

    def __init__(self, level_db: Floats, frames: Ints, cuts: Ints) -> None:
        self.level_db = level_db
        self.frames = frames
        self.cuts = cuts
        self.lengths = np.diff(cuts, append=len(level_db))
        self.peak_db = np.maximum.reduceat(level_db, cuts)
        self.valley_db = np.concatenate([[0], level_db[cuts[1:]], [0]])  # before and after each hill

    def first_above(self, threshold_db: Floats) -> Ints:
        return np.minimum.reduceat(np.where(self._above(threshold_db), self.frames, self.frames[-1]), self.cuts)

    def stop_above(self, threshold_db: Floats) -> Ints:
        return np.maximum.reduceat(np.where(self._above(threshold_db), self.frames, 0), self.cuts) + 1

    def _above(self, threshold_db: Floats) -> Bools:
        return self.level_db >= np.repeat(np.minimum(threshold_db, self.peak_db), self.lengths)


def cut_notes(level_db: Floats, scale: Scale, settings: Settings) -> Notes:
    """Start with a cut in every valley of a curve whose background is 0 dB, and undo the cuts that part no notes."""
    usual_gap_frames = settings.valley_gap_s * (SONGBIRD_HZ / scale.centre_hz) ** 0.25 / scale.step_s
    is_sounding = level_db > 0
    frames = np.flatnonzero(is_sounding | np.append(is_sounding[1:], True))  # one frame stands for each silence
    curve = level_db[frames]
    slope = np.diff(curve)
    hills = _Hills(curve, frames, np.append(0, np.flatnonzero((slope[:-1] < 0) & (slope[1:] >= 0)) + 1))
    while len(hills.cuts) > 1:
        undone = _cuts_to_undo(hills, usual_gap_frames, settings)
        if not undone.any():
            break
        hills = _Hills(curve, frames, np.append(0, hills.cuts[1:][~undone]))

    peak, before, after = hills.peak_db, hills.valley_db[:-1], hills.valley_db[1:]
    onset_db = np.maximum(peak - settings.onset_db, before + settings.onset_height * (peak - before))
    offset_db = np.maximum(peak - settings.offset_db, after + settings.offset_height * (peak - after))
    first, stop = hills.first_above(onset_db), hills.stop_above(offset_db)
    padded = np.pad(level_db, 1)
    begin = first - _crossing(level_db[first], padded[first], onset_db)
    end = stop - 1 + _crossing(level_db[stop - 1], padded[stop + 1], offset_db)
    return Notes(first, stop, begin, end, peak).where(stop > first)


def _cuts_to_undo(hills: _Hills, usual_gap_frames: float, settings: Settings) -> Bools:
    """Valleys that are too shallow. Of neighbouring ones only the highest goes now, as that changes the others."""
    valley_db = hills.valley_db[1:-1]
    depth_db = np.minimum(hills.peak_db[:-1], hills.peak_db[1:]) - valley_db
    halfway_db = valley_db + depth_db / 2
    first = hills.first_above(np.append(hills.peak_db[0] / 2, halfway_db))
    stop = hills.stop_above(np.append(halfway_db, hills.peak_db[-1] / 2))
    gap = np.maximum(first[1:] - stop[:-1], 1)
    length = np.maximum(stop - first, 1)
    shorter = np.minimum(length[:-1], length[1:])

    needed_db = settings.valley_db - settings.valley_db_per_gap_decade * np.log10(gap / usual_gap_frames)
    needed_db += settings.valley_db_per_length_decade * np.log10(shorter / usual_gap_frames)
    # In a trill that echoes, all valleys are shallow. One that is shallower than those beside it lies inside a note.
    needed_db += np.maximum(valley_db - (hills.valley_db[:-2] + hills.valley_db[2:]) / 2, 0)
    needed_db = np.where(valley_db > 0, np.maximum(needed_db, settings.shallowest_valley_db), needed_db)

    is_shallow = depth_db < needed_db
    urgency = np.pad(np.where(is_shallow, valley_db - depth_db / 1000, -np.inf), 1, constant_values=-np.inf)
    return is_shallow & (urgency[1:-1] > urgency[:-2]) & (urgency[1:-1] >= urgency[2:])


def _crossing(inside_db: Floats, outside_db: Floats, threshold_db: Floats) -> Floats:
    """How far towards the frame outside a note the curve crosses the threshold, from 0 to 1."""
    return np.clip((inside_db - threshold_db) / np.maximum(inside_db - outside_db, 1e-6), 0, 1)
