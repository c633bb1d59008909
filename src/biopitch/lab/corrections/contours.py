"""Changes to a contour, as plain functions. A frame that a person placed or moved has no confidence."""

import math
from dataclasses import replace

import numpy as np

from biopitch.core.arrays import Bools, Floats, runs
from biopitch.core.box import Box
from biopitch.core.contour import Contour
from biopitch.core.span import Span
from biopitch.dsp.regrid import on_grid, unvoiced_contour

_FEWEST_FRAMES = 100  # in a box whose contour is drawn, so that a line keeps its shape


def placed(time_s: Floats, f0_hz: Floats) -> Contour:
    """A contour made by hand, unvoiced where ``f0_hz`` is NaN."""
    return Contour(time_s, f0_hz, np.full(len(time_s), np.nan), np.isfinite(f0_hz))


def voiced_hz(contour: Contour) -> Floats:
    """F0 of each frame, with NaN where it is unvoiced."""
    return np.where(contour.voiced, contour.f0_hz, np.nan)


def notes(contour: Contour) -> list[Span]:
    """The voiced stretches."""
    return [Span(contour.time_s[start], contour.time_s[stop - 1]) for start, stop in runs(contour.voiced)]


def agrees_with(contour: Contour, other: Contour) -> Bools:
    """For each frame of a contour, whether the other has the same frame: at that pitch, or unvoiced too."""
    other_hz = voiced_hz(on_grid(other, contour.time_s))
    return np.isclose(voiced_hz(contour), other_hz, rtol=1e-4, equal_nan=True)


def frame_step_s(contour: Contour, box: Box) -> float:
    """The usual time between a contour's frames, or one that suits the box if it has none."""
    return float(np.median(np.diff(contour.time_s))) if len(contour.time_s) > 1 else box.duration_s / _FEWEST_FRAMES


def take(contour: Contour, frames: Bools | slice) -> Contour:
    return Contour._make(values[frames] for values in contour)


def join(*contours: Contour) -> Contour:
    """The frames of all, in order of time."""
    joined = Contour._make(np.concatenate(values) for values in zip(*contours, strict=True))
    order = np.argsort(joined.time_s, kind="stable")
    return Contour._make(values[order] for values in joined)


def fit_to(contour: Contour, box: Box) -> Contour:
    """Drop the frames outside a box's times, and fill what is left of it with unvoiced ones."""
    step_s = frame_step_s(contour, box)
    inside = take(contour, Span(box.begin_s, box.end_s).holds(contour.time_s))
    if not len(inside.time_s):
        return unvoiced_contour(np.arange(box.begin_s + min(step_s, box.duration_s) / 2, box.end_s, step_s))
    first_s, last_s = inside.time_s[0], inside.time_s[-1]
    before = np.arange(first_s - step_s, box.begin_s, -step_s)
    after = np.arange(last_s + step_s, box.end_s, step_s)
    return join(unvoiced_contour(before), inside, unvoiced_contour(after))


def transpose(contour: Contour, span: Span, octaves: int) -> Contour:
    moved = span.holds(contour.time_s) & contour.voiced
    return contour._replace(
        f0_hz=np.where(moved, contour.f0_hz * 2.0**octaves, contour.f0_hz),
        confidence=np.where(moved, np.nan, contour.confidence),
    )


def unvoice(contour: Contour, frames: Bools) -> Contour:
    return contour._replace(voiced=contour.voiced & ~frames)


def splice(contour: Contour, part: Contour, step_s: float) -> Contour:
    """Put ``part``, whose frames are about ``step_s`` apart, in place of the frames at its times."""
    if not len(part.time_s):
        return contour
    # Two frames much closer than a step would make a steep slope out of a small difference.
    replaced = Span(part.time_s[0] - step_s / 2, part.time_s[-1] + step_s / 2)
    return join(take(contour, ~replaced.holds(contour.time_s)), part)


def line_through(time_s: Floats, f0_hz: Floats, step_s: float) -> Contour:
    """Even frames along points that a hand drew, in either direction."""
    times_s, first_at = np.unique(time_s, return_index=True)
    n_frames = math.floor((times_s[-1] - times_s[0]) / step_s) + 1
    frames_s = times_s[0] + step_s * np.arange(n_frames)
    return placed(frames_s, np.interp(frames_s, times_s, f0_hz[first_at]))


def drawing_step_s(contour: Contour, box: Box) -> float:
    return min(frame_step_s(contour, box), box.duration_s / _FEWEST_FRAMES)


def is_same(one: Contour, other: Contour) -> bool:
    """Whether two contours are voiced at the same times and pitches, to the digits that files hold."""
    one, other = take(one, one.voiced), take(other, other.voiced)
    return (
        len(one.time_s) == len(other.time_s)
        and np.allclose(one.time_s, other.time_s, rtol=0, atol=1e-7)
        and np.allclose(one.f0_hz, other.f0_hz, rtol=1e-6, atol=2e-3)
    )


def box_around(box: Box, contour: Contour) -> Box:
    """The box, made longer if the contour is voiced beyond its ends."""
    voiced_s = contour.time_s[contour.voiced]
    return replace(box, begin_s=float(voiced_s.min(initial=box.begin_s)), end_s=float(voiced_s.max(initial=box.end_s)))


def merge(contour: Contour, other: Contour, box: Box) -> Contour:
    """Both in one box, unvoiced in between. Where both are voiced, the first stands."""
    merged = fit_to(other, box)
    is_free = ~on_grid(other, contour.time_s).voiced | ~Span(*_ends_s(other)).holds(contour.time_s)
    for start, stop in runs(contour.voiced | is_free):
        merged = splice(merged, take(contour, slice(start, stop)), frame_step_s(contour, box))
    return merged


def _ends_s(contour: Contour) -> tuple[float, float]:
    return float(contour.time_s.min(initial=math.inf)), float(contour.time_s.max(initial=-math.inf))
