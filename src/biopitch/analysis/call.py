"""Track and measure one selection, or one whole recording."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from biopitch.analysis.characterise import frame_measures, snr_db
from biopitch.analysis.measures import contour as measures
from biopitch.core.arrays import Floats
from biopitch.core.contour import Contour
from biopitch.core.errors import InputError
from biopitch.core.hints import Hints
from biopitch.io.audio import Recording
from biopitch.trackers.base import Tracker
from biopitch.trackers.driver import on_grid
from biopitch.trackers.pitchnet.contour import LOWEST_HZ, band_pass
from biopitch.trackers.runner import Tracked, track_span

SPECTRAL = ["snr_db", "salience", "ofr", "shr", "window_ms"]
_BOX_SLACK = 1.1  # hand-drawn limits clip the extremes
_BACKGROUND_POWER = 10 ** (-25 / 10)
_HOPELESS = 0.15  # reliability under which a box is taken to hold no pitched sound
_SPECTRAL_SAMPLES = 2**21
_LONGEST_CONTEXT = 2**19

Read = Callable[[int, int], Floats]


def _within(hints: Hints, box: Mapping[str, Any], rate: float) -> Hints:
    low = max(hints.fmin or 0, np.nan_to_num(box["low_hz"]) / _BOX_SLACK)
    high = min(hints.fmax or np.inf, box["high_hz"] * _BOX_SLACK if box["high_hz"] > 0 else np.inf)
    if low >= high:
        raise InputError("the selection lies outside --fmin and --fmax")
    return replace(hints, fmin=low if low > 0 else None, fmax=high if high < rate / 2 else None)


def _foreground(tracked: Tracked) -> Contour:
    """Unvoice scraps: specks, and distant sounds that a looser box would let into the measurements."""
    estimate, guide = tracked.estimate, tracked.guide
    power, voiced = np.interp(estimate.time_s, guide.time_s, guide.power), estimate.voiced.copy()
    parts = measures.strokes(estimate.f0_hz, voiced)
    voiced &= tracked.guide.reliability >= _HOPELESS
    loudest = max((power[part].max() for part in parts), default=0)
    for part in parts:
        is_speck = part.stop - part.start < 3 and power[part].max() < loudest
        voiced[part] &= not is_speck and power[part].max() >= _BACKGROUND_POWER * loudest
    return estimate._replace(voiced=voiced)


def _track_box(
    tracker: Tracker, read: Read, size: int, rate: float, span: tuple[int, int], hints: Hints, limits: Hints
) -> tuple[Tracked, Hints]:
    """A box around a stack whose fundamental cannot be seen has its F0 below it; ``hints`` stay binding."""
    tracked = track_span(tracker, read, size, rate, span, limits)
    if (low := limits.fmin) and low > (hints.fmin or 0) and tracked.reliability < 0.6:
        wider = replace(limits, fmin=max(hints.fmin or 0, low / 3.2))
        below = track_span(tracker, lambda a, b: band_pass(read(a, b), low / rate), size, rate, span, wider)
        if below.reliability > max(0.6, tracked.reliability + 0.2):
            return below, wider
    return tracked, limits


def _spectral(
    read: Read, size: int, rate: float, estimate: Contour, found: dict[str, float], busy: Floats
) -> dict[str, float]:
    """The F0 paper's measures. ``busy`` holds the spans, in seconds, of other selections, which are no background."""
    window_s, heard = measures.window_for(found), estimate.time_s[estimate.voiced]
    centre = heard[len(heard) // 2] * rate
    start = int(np.clip(centre - _SPECTRAL_SAMPLES // 2, 0, max(0, size - _SPECTRAL_SAMPLES)))
    # As much background on each side as the call is long, wherever the box was drawn.
    reach = (heard[-1] - heard[0] + 4 * window_s) * rate
    stop = int(min(size, start + _SPECTRAL_SAMPLES, heard[-1] * rate + reach))
    start = int(max(start, heard[0] * rate - reach))
    samples, time = read(start, stop), np.arange(start, stop) / rate
    voiced = np.interp(time, estimate.time_s, estimate.voiced * 1.0, left=0, right=0) > 0.5
    background = ~voiced
    for begin, end in busy:
        background[slice(*np.searchsorted(time, [begin, end]))] = False
    frames = np.arange(0, len(samples), max(1, round(window_s * rate / 4)))
    f0_hz = np.where(voiced[frames], on_grid(estimate, time[frames]).f0_hz, np.nan)
    ratios = frame_measures(samples, rate, frames / rate, f0_hz, window_s, background[frames]).mean()
    values = (snr_db(samples, rate, voiced, found["f0_min_hz"], background), *ratios, 1000 * window_s)
    return {name: float(f"{value:.4g}") for name, value in zip(SPECTRAL, values, strict=True)}


def _doubts(tracked: Tracked, row: Mapping[str, float], limits: Hints, rate: float) -> list[str]:
    guide, f0 = tracked.guide, tracked.estimate.f0_hz
    low, high = limits.fmin or LOWEST_HZ, min(limits.fmax or np.inf, 0.48 * rate)
    at_edge = row["f0_05pc_hz"] < 1.04 * low or row["f0_95pc_hz"] > high / 1.04
    steps = np.abs(np.diff(np.log2(np.where(tracked.estimate.voiced, f0, np.nan))))
    doubts = {
        "faint": guide.mean_over_call(guide.voicing) < 0.75 or (row["snr_db"] < -3 and row["salience"] < 0.5),
        "octave in doubt": guide.mean_over_call(guide.octave_doubt) > 0.1 or (np.abs(steps - 1) < 0.08).any(),
        "at the range's edge": at_edge,
    }
    named = [name for name, applies in doubts.items() if applies]
    return named or (["unclear contour"] if tracked.reliability < 0.6 else [])


def measure_call(
    tracker: Tracker, recording: Recording, box: Mapping[str, Any] | None, busy: Floats, hints: Hints
) -> tuple[dict[str, Any], Contour]:
    """A row of calls.csv and the contour, for a box or the whole recording. Only the box and its context are read."""
    rate, total = recording.rate, recording.n_samples
    if box is None:
        origin, size, span, channel = 0, total, (0, total), recording.loudest_channel()
        if total < 32:
            raise InputError(f"too short: {total} samples")
    else:
        first, last = max(0, round(box["begin_s"] * rate)), min(total, round(box["end_s"] * rate))
        # Starting on a round number keeps the frames in place when a box is redrawn.
        context = min(_LONGEST_CONTEXT, 2 ** max(12, (last - first).bit_length()))
        origin = max(0, (first - context) // (context // 4) * (context // 4))
        size, span = min(total, last + context) - origin, (first - origin, last - origin)
        channel = recording.read(first, min(last, first + _SPECTRAL_SAMPLES), box["channel"])[1]

    def read(start: int, stop: int) -> Floats:
        return recording.read(origin + start, origin + stop, channel, even_if_silent=True)[0]

    if box is None:
        tracked, limits = track_span(tracker, read, size, rate, span, hints), hints
    else:
        tracked, limits = _track_box(tracker, read, size, rate, span, hints, _within(hints, box, rate))
        tracked.estimate = _foreground(tracked)
    found = measures.measure_contour(tracked.estimate)
    row: dict[str, Any] = {"channel": channel, "reliability": round(tracked.reliability, 3), **found}
    row |= {"status": "unvoiced", "reason": "no pitched sound found"} | (
        {} if box else {"begin_s": 0, "end_s": total / rate}
    )
    if found:
        row |= _spectral(read, size, rate, tracked.estimate, found, busy - origin / rate)
        doubts = _doubts(tracked, row, limits, rate)
        if box and found["f0_median_hz"] < box["low_hz"] / _BOX_SLACK:
            doubts.append("F0 below the box")
        if box and found["duration_s"] < (box["end_s"] - box["begin_s"]) / 3:
            doubts.append("fills little of the box")
        row |= {"status": "ok", "reason": "; ".join(doubts)}
    return row, tracked.estimate._replace(time_s=tracked.estimate.time_s + origin / rate)
