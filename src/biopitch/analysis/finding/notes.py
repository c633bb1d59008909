"""Cut a loudness curve into notes."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from biopitch.analysis.finding.scales import SONGBIRD_HZ, Scale
from biopitch.analysis.finding.settings import Settings
from biopitch.core.arrays import Bools, Floats, Ints


class Notes(NamedTuple):
    """One value for each note."""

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
    """The curve between each pair of cuts. Each cut but the first lies at the bottom of a valley."""

    def __init__(self, level_db: Floats, frames: Ints, cuts: Ints) -> None:
        self.level_db = level_db
        self.frames = frames
        self.cuts = cuts
        self.peak_db = np.maximum.reduceat(level_db, cuts)
        self.valley_db = level_db[cuts[1:]]
        self.depth_db = np.minimum(self.peak_db[:-1], self.peak_db[1:]) - self.valley_db

    def joined(self, at: Bools) -> "_Hills":
        return _Hills(self.level_db, self.frames, np.append(0, self.cuts[1:][~at]))

    def joined_while(self, is_shallow: Callable[["_Hills"], Bools]) -> "_Hills":
        """Of neighbouring shallow valleys the highest goes first, since that changes the others."""
        hills = self
        while (shallow := is_shallow(hills)).any():
            urgency = np.full(len(shallow) + 2, -np.inf)
            urgency[1:-1] = np.where(shallow, hills.valley_db - hills.depth_db / 1000, -np.inf)
            hills = hills.joined(shallow & (urgency[1:-1] > urgency[:-2]) & (urgency[1:-1] >= urgency[2:]))
        return hills

    def spans(self, onset_db: Floats, offset_db: Floats) -> tuple[Ints, Ints]:
        """Each hill's first frame at or above ``onset_db``, and the frame after its last at or above ``offset_db``."""
        lengths = np.diff(self.cuts, append=len(self.level_db))
        begun, going_on = (
            np.flatnonzero(self.level_db >= np.repeat(np.minimum(threshold_db, self.peak_db), lengths))
            for threshold_db in (onset_db, offset_db)
        )
        first = begun[begun.searchsorted(self.cuts)]
        last = going_on[going_on.searchsorted(self.cuts + lengths) - 1]
        return self.frames[first], self.frames[last] + 1

    def gaps_and_lengths(self) -> tuple[Ints, Ints]:
        """In frames, the width of each valley and of each hill, halfway up the valleys."""
        halfway_db = self.valley_db + self.depth_db / 2
        first, stop = self.spans(
            np.append(self.peak_db[0] / 2, halfway_db), np.append(halfway_db, self.peak_db[-1] / 2)
        )
        return np.maximum(first[1:] - stop[:-1], 1), np.maximum(stop - first, 1)


def cut_notes(level_db: Floats, scale: Scale, settings: Settings) -> Notes:
    """Start with a cut in every valley of a curve whose background is 0 dB, and undo the cuts that part no notes."""
    is_sounding = level_db > 0
    frames = np.flatnonzero(is_sounding | np.append(is_sounding[1:], True))  # one frame stands for each silence
    curve = level_db[frames]
    slope = np.diff(curve)
    hills = _Hills(curve, frames, np.append(0, np.flatnonzero((slope[:-1] < 0) & (slope[1:] >= 0)) + 1))
    hills = hills.joined_while(lambda hills: (hills.depth_db < settings.ripple_db) & (hills.valley_db > 0))
    hills = hills.joined(_is_between_pulses(hills, scale, settings))
    hills = hills.joined_while(lambda hills: _is_within_note(hills, scale, settings))

    onset_db = _edge_db(hills.peak_db, np.append(0, hills.valley_db), settings.onset_height, settings)
    offset_db = _edge_db(hills.peak_db, np.append(hills.valley_db, 0), settings.offset_height, settings)
    first, stop = hills.spans(onset_db, offset_db)
    padded = np.pad(level_db, 1)
    begin = first - _crossing(level_db[first], padded[first], onset_db)
    end = stop - 1 + _crossing(level_db[stop - 1], padded[stop + 1], offset_db)
    return Notes(first, stop, begin, end, hills.peak_db).where(end > begin)


def _is_between_pulses(hills: _Hills, scale: Scale, settings: Settings) -> Bools:
    """Valleys in a run of like pulses that come too fast to be heard apart, as in a frog's croak."""
    longest_period_s = settings.pulse_period_s * min(1, SONGBIRD_HZ / scale.centre_hz)
    gap, length = hills.gaps_and_lengths()
    period_s = (gap + (length[:-1] + length[1:]) / 2) * scale.step_s
    return (period_s < longest_period_s) & (np.abs(np.diff(hills.peak_db)) < settings.pulse_likeness_db)


def _is_within_note(hills: _Hills, scale: Scale, settings: Settings) -> Bools:
    """To part two notes, a valley must be the deeper the briefer it is, and the longer they are."""
    usual_gap = settings.valley_gap_s * (SONGBIRD_HZ / scale.centre_hz) ** 0.25 / scale.step_s
    gap, length = hills.gaps_and_lengths()
    shorter = np.minimum(length[:-1], length[1:])
    width = np.where(hills.valley_db > 0, np.minimum(gap / usual_gap, settings.widest_dip), gap / usual_gap)
    needed_db = settings.valley_db - settings.valley_db_per_gap_decade * np.log10(width)
    needed_db += settings.valley_db_per_length_decade * np.log10(shorter / usual_gap)

    # In a trill that echoes, all valleys lie high. One that lies higher than those beside it is a dip within a note.
    beside_db = np.concatenate([[0], hills.valley_db, [0]])
    needed_db += np.maximum(hills.valley_db - (beside_db[:-2] + beside_db[2:]) / 2, 0)

    # A small piece that lies much closer to one neighbour than to the other is that neighbour's hook or grace note.
    gaps = np.concatenate([[np.inf], gap, [np.inf]])
    other_gap = np.where(length[:-1] < length[1:], gaps[:-2], gaps[2:])
    is_small = settings.hook_ratio * shorter < np.maximum(length[:-1], length[1:])
    needed_db += settings.hook_db * (is_small & (settings.hook_ratio * gap < other_gap))
    is_brief = gap < np.maximum(settings.dropout_share * shorter, settings.bridge_s / scale.step_s)
    return (hills.depth_db < needed_db) | is_brief


def _edge_db(peak_db: Floats, valley_db: Floats, height: float, settings: Settings) -> Floats:
    """The level at which a note begins or ends: part of the way from the valley beside it to its peak."""
    drop_db = (1 - height) * (peak_db - valley_db)
    least_db = np.minimum(settings.least_edge_db, peak_db - settings.lowest_edge_db)
    drop_db = np.where(valley_db == 0, np.maximum(drop_db, least_db), drop_db)  # noise hides a faint note's foot
    return peak_db - np.minimum(drop_db, (1 - height) * settings.edge_range_db)


def _crossing(inside_db: Floats, outside_db: Floats, threshold_db: Floats) -> Floats:
    """How far towards the frame outside a note the curve crosses the threshold, from 0 to 1."""
    return np.clip((inside_db - threshold_db) / np.maximum(inside_db - outside_db, 1e-6), 0, 1)
