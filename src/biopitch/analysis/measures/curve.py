"""A call's F0 at the call's own resolution, whatever the tracker's hop."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from biopitch.analysis.measures.contour import Stroke, median_of_strokes_hz, percentiles
from biopitch.analysis.measures.fundamental import Fundamental, best_estimate, follow_strokes
from biopitch.analysis.measures.resolution import Pace, find_pace
from biopitch.core.arrays import Floats
from biopitch.core.sound import Sound
from biopitch.dsp.smoothing import running_mean, smoothing_spline

_POINTS_PER_STEP = 12  # more than this many points to one step of the resolution add nothing
_FEWEST_POINTS = 32
_SPECK_STEPS = 2  # a stroke shorter than this many steps of the resolution is a speck,
_SPECK_SHARE = 0.25  # if it is also shorter than this share of the longest


class Piece(NamedTuple):
    """One stroke, smoothed, at evenly spaced times."""

    stroke: Stroke  # with its ends as the audio has them
    time_s: Floats
    octaves: Floats  # log2 of F0

    @property
    def point_s(self) -> Floats:
        """The time that each point stands for."""
        return np.full(len(self.time_s), self.stroke.duration_s / len(self.time_s))


@dataclass(frozen=True)
class Curve:
    pieces: list[Piece]  # in order of time; at least one
    resolution_s: float
    median_hz: float  # of the contour's own frames

    @cached_property
    def solid_pieces(self) -> list[Piece]:
        """All but the specks, which are too brief to give a slope or an extreme; at least one."""
        longest_s = max(piece.stroke.duration_s for piece in self.pieces)
        speck_s = min(_SPECK_SHARE * longest_s, _SPECK_STEPS * self.resolution_s)
        return [piece for piece in self.pieces if piece.stroke.duration_s >= speck_s]

    @cached_property
    def time_s(self) -> Floats:
        return np.concatenate([piece.time_s for piece in self.pieces])

    @cached_property
    def octaves(self) -> Floats:
        return np.concatenate([piece.octaves for piece in self.pieces])

    @cached_property
    def point_s(self) -> Floats:
        return np.concatenate([piece.point_s for piece in self.pieces])

    @cached_property
    def usual_range_hz(self) -> tuple[float, float]:
        """The 5th and 95th percentiles."""
        low, high = percentiles(self.octaves, self.point_s, (5, 95))
        return min(2**low, self.median_hz), max(2**high, self.median_hz)

    @cached_property
    def voiced_s(self) -> float:
        return sum(piece.stroke.duration_s for piece in self.pieces)


def trace_curve(sound: Sound, strokes: list[Stroke], resolution_s: float | None) -> Curve:
    """Refine a contour's strokes by the audio, and smooth them to a given resolution or the call's own."""
    fundamentals = follow_strokes(sound, strokes)
    pace = find_pace(fundamentals)
    if resolution_s is not None:
        pace = pace._replace(resolution_s=resolution_s)
    pieces = [_smooth(fundamental, pace) for fundamental in fundamentals]
    return Curve(pieces, pace.resolution_s, median_of_strokes_hz(strokes))


def _smooth(fundamental: Fundamental, pace: Pace) -> Piece:
    time_s, step_s = fundamental.time_s, fundamental.step_s
    if len(time_s) < 3:
        return Piece(fundamental.stroke, time_s, fundamental.contour_oct)
    cutoff_hz = 1 / (2 * pace.resolution_s)
    octaves = best_estimate(fundamental, cutoff_hz, is_regular=pace.is_regular)

    span_s = time_s[-1] - time_s[0]
    n_points = max(_FEWEST_POINTS, math.ceil(_POINTS_PER_STEP * span_s / pace.resolution_s))
    if n_points < len(time_s) / 2:
        fewer_s = np.linspace(time_s[0], time_s[-1], n_points)
        octaves = np.interp(fewer_s, time_s, running_mean(octaves, len(time_s) / n_points))
        time_s, step_s = fewer_s, span_s / (n_points - 1)
    return Piece(fundamental.stroke, time_s, smoothing_spline(octaves, cutoff_hz * step_s))
