"""Learn from a few boxed calls where to listen, how to cut notes, and what the calls are like."""

import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from biopitch.analysis.finding.candidates import Candidate, describe_notes
from biopitch.analysis.finding.choosing import is_knock, is_wind
from biopitch.analysis.finding.foreground import Foreground, loudness_db, separate
from biopitch.analysis.finding.imitating import CutExample, corrected, find_pieces
from biopitch.analysis.finding.like import Likeness, adjusted
from biopitch.analysis.finding.notes import Notes, cut_notes
from biopitch.analysis.finding.scales import CHUNK_FRAMES, Scale, Stretch, scales_for, stretches
from biopitch.analysis.finding.settings import DEFAULTS, Settings
from biopitch.core.arrays import Floats
from biopitch.core.box import Box
from biopitch.core.errors import InputError
from biopitch.core.sound import Sound

_CONTEXT_FRAMES = 6 * CHUNK_FRAMES  # on each side of an example, for its background
_LONGEST_CONTEXT_S = 20  # unless the example itself is long
_NEIGHBOUR_FRAMES = 256  # on each side, for the notes that it must not be joined to

_CLEAR_DB = 15  # a lower example may be a rustle that shares its box, so it gets no scale of its own
_SLOWEST_USUAL_HZ = 1000  # at slower scales, wind in a box without frequency limits can outdo the call
_OWN_SCALE_DB = 15  # an example gets a scale of its own if it is this much fainter at the common one
_CORE = replace(DEFAULTS, band_db=15)  # the band that is searched holds the loud part of each example,
_BAND_MARGIN = 2**0.25  # and this much more
_TAIL_FRAMES = 12  # the echo is what is left this soon after an example,
_TAIL_TO_ECHO_DB = 13  # and begins about this much louder
_DRIEST_DB = -23  # even in a dry room, or breaths are joined to their notes

# Every pair is tried on the examples, and weighted by how well it fits and how near it is to the defaults.
_JOININGS, _JOINING_SPREAD = np.arange(-2.0, 5.0), 2.0
_TIGHTENINGS, _TIGHTENING_SPREAD = np.linspace(-0.3, 0.3, 5), 0.2
_FIT_WEIGHT = 8  # log-likelihood for an example that is cut exactly, over one that is missed
_BRIDGE_MARGIN = 1.3  # times the longest gap within an example
_BRIDGE_GAIN = 0.2  # in mean overlap, for which gaps are bridged


class _View(NamedTuple):
    """One example and the sound around it, at one scale."""

    box: Box
    stretch: Stretch
    foreground: Foreground
    begin: float  # fractional frames
    end: float

    @property
    def scale(self) -> Scale:
        return self.stretch.scale

    @property
    def frames(self) -> slice:
        n_frames = len(self.stretch.power)
        first = min(max(0, round(self.begin)), n_frames - 1)
        return slice(first, min(max(first, round(self.end)) + 1, n_frames))

    def describe(self, weights: Floats, settings: Settings) -> Candidate | None:
        """The box as if it had been found; None if it holds only background."""
        if not weights.any():
            return None
        peak_db = loudness_db(self.foreground, weights, settings)[self.frames].max()
        if peak_db == 0:
            return None
        limits = (self.frames.start, self.frames.stop, self.begin, self.end, peak_db)
        note = Notes._make(np.array([limit]) for limit in limits)
        lenient = replace(settings, least_evidence=settings.least_evidence / 4)  # the user has seen it
        calls = describe_notes(note, np.ones((1, len(weights))), self.foreground, self.stretch, weights, lenient)
        return next(calls, None)

    def cut(self, like: Likeness) -> CutExample:
        """Search around the example. Times count from the start of the excerpt."""
        begin_s, end_s = self.scale.time_s(self.stretch.first_frame + np.array([self.begin, self.end]))
        return CutExample(Box(begin_s, end_s), find_pieces([self.stretch], like))


class _Curve(NamedTuple):
    """The loudness of one example and its neighbours."""

    level_db: Floats
    scale: Scale
    begin: float  # of the example, in fractional frames
    end: float

    @classmethod
    def of(cls, view: _View, weights: Floats, settings: Settings) -> "_Curve":
        margin = max(_NEIGHBOUR_FRAMES, round(view.end - view.begin))
        start = max(0, view.frames.start - margin)
        level_db = loudness_db(view.foreground, weights, settings)[start : view.frames.stop + margin]
        return cls(level_db, view.scale, view.begin - start, view.end - start)

    def overlap(self, settings: Settings) -> float:
        """Intersection over union of the example's box and the note that fits it best."""
        notes = cut_notes(self.level_db, self.scale, settings)
        shared = np.minimum(notes.end, self.end) - np.maximum(notes.begin, self.begin)
        union = np.maximum(notes.end, self.end) - np.minimum(notes.begin, self.begin)
        return float(np.max(shared / union, initial=0))

    def longest_gap_s(self, settings: Settings) -> float:
        """Between the notes that the example's box holds."""
        notes = cut_notes(self.level_db, self.scale, settings)
        middle = (notes.begin + notes.end) / 2
        notes = notes.where((self.begin < middle) & (middle < self.end))
        notes = notes.where(notes.peak_db > notes.peak_db.max(initial=0) / 2)
        return float(np.max(notes.begin[1:] - notes.end[:-1], initial=0)) * self.scale.step_s


class _Sighting(NamedTuple):
    view: _View
    call: Candidate


def describe_examples(examples: Iterable[tuple[Sound, Box]]) -> Likeness:
    """Describe a few boxed calls, each given with the whole recording that holds it. Frequency limits are optional."""
    sightings = [_sightings(sound, box) for sound, box in examples]
    heard = [by_scale for by_scale in sightings if by_scale]
    if not sightings:
        raise InputError("--like needs at least one example call")
    if not heard:
        raise InputError("--like: nothing rises above the background in any example's box; check the times and files")

    chosen = _at_few_scales(heard)
    low_hz = min(max(call.low_hz / _BAND_MARGIN, _limits(view.box)[0]) for view, call in chosen)
    high_hz = max(min(call.high_hz * _BAND_MARGIN, _limits(view.box)[1]) for view, call in chosen)
    weights = [view.scale.weights(low_hz, high_hz) for view, _ in chosen]
    tail_db = np.median([_tail_db(view, counted) for (view, _), counted in zip(chosen, weights, strict=True)])
    echo_db = float(np.clip(tail_db + _TAIL_TO_ECHO_DB, _DRIEST_DB, DEFAULTS.echo_db))

    settings = replace(DEFAULTS, echo_db=echo_db)
    views = [view._replace(foreground=separate(view.stretch, settings)[1]) for view, _ in chosen]
    calls = [view.describe(weights[index], settings) or chosen[index].call for index, view in enumerate(views)]
    curves = [_Curve.of(view, counted, settings) for view, counted in zip(views, weights, strict=True)]
    bridge_s = _fit_bridge_s(curves, settings)
    joining, tightening = _fit_cutting(curves, replace(settings, bridge_s=bridge_s))
    like = Likeness(
        scales_hz=tuple(sorted({call.scale_hz for call in calls})),
        low_hz=low_hz,
        high_hz=high_hz,
        joining=joining,
        tightening=tightening,
        echo_db=echo_db,
        bridge_s=bridge_s,
        has_wind=any(is_wind(call, settings) for call in calls),
        has_knocks=any(is_knock(call, settings) for call in calls),
        centre_hz=tuple(call.centre_hz for call in calls),
        duration_s=tuple(call.duration_s for call in calls),
        level_db=tuple(call.level_db for call in calls),
        tonality=tuple(call.tonality for call in calls),
        sweep_oct=tuple(call.sweep_oct for call in calls),
        n_unheard=len(sightings) - len(chosen),
    )
    return corrected(like, [view.cut(like) for view in views])


def _limits(box: Box) -> tuple[float, float]:
    return 0 if math.isnan(box.low_hz) else box.low_hz, math.inf if math.isnan(box.high_hz) else box.high_hz


def _sightings(sound: Sound, box: Box) -> dict[float, _Sighting]:
    """The example at each scale that shows it well."""
    start, stop = sound.span(box)
    if start >= stop:
        raise InputError(
            f"--like: the example from {box.begin_s:g} to {box.end_s:g} s holds no samples"
            f" of its recording, which lasts {sound.duration_s:g} s"
        )
    scales = scales_for(sound, *_limits(box))
    scales = [scale for scale in scales if 2 * scale.step_s < box.duration_s] or scales[:1]
    views = [_view(sound, box, scale) for scale in scales]
    calls = [view.describe(view.scale.weights(*_limits(box)), _CORE) for view in views]
    seen = [_Sighting(view, call) for view, call in zip(views, calls, strict=True) if call]
    seen = [sighting for sighting in seen if not _is_rumble(sighting.call)] or seen
    tallest_db = max((call.height_db for _, call in seen), default=0)
    return {call.scale_hz: _Sighting(view, call) for view, call in seen if call.height_db > tallest_db / 2}


def _is_rumble(call: Candidate) -> bool:
    return call.scale_hz < _SLOWEST_USUAL_HZ and is_wind(call, DEFAULTS)


def _view(sound: Sound, box: Box, scale: Scale) -> _View:
    context_s = max(min(_CONTEXT_FRAMES * scale.step_s, _LONGEST_CONTEXT_S), 2 * box.duration_s)
    start, stop = sound.span(Box(box.begin_s - context_s, box.end_s + context_s))
    excerpt = Sound(lambda first, last: sound.read(start + first, start + last), stop - start, sound.rate)
    stretch, foreground = separate(next(stretches(excerpt, [scale])), DEFAULTS)
    begin, end = (scale.frame(time_s - start / sound.rate) for time_s in (box.begin_s, box.end_s))
    return _View(box, stretch, foreground, begin, end)


def _at_few_scales(examples: list[dict[float, _Sighting]]) -> list[_Sighting]:
    """Each example at the scale that suits most of them, unless it belongs elsewhere."""
    loudest = [max(by_scale.values(), key=lambda sighting: sighting.call.level_db) for by_scale in examples]

    def losses_db(scale_hz: float) -> Floats:
        levels_db = [by_scale[scale_hz].call.level_db if scale_hz in by_scale else -math.inf for by_scale in examples]
        return np.minimum(np.array([call.level_db for _, call in loudest]) - levels_db, _OWN_SCALE_DB)

    common_hz = min(sorted(set().union(*examples)), key=lambda scale_hz: losses_db(scale_hz).sum())
    is_common = losses_db(common_hz) < _OWN_SCALE_DB
    common = [by_scale[common_hz] for by_scale in compress(examples, is_common)]
    return common + [own for own in compress(loudest, ~is_common) if own.call.height_db > _CLEAR_DB]


def _tail_db(view: _View, weights: Floats) -> float:
    """How low the sound falls just after an example, relative to its peak."""
    frames = view.frames
    background = view.foreground.background[frames.start // CHUNK_FRAMES]
    excess = np.maximum(view.foreground.power[frames.start : frames.stop + _TAIL_FRAMES] - background, 0) @ weights
    within, after = np.split(excess, [frames.stop - frames.start])
    return 10 * math.log10(after.min(initial=within.max()) / within.max() + 1e-9)


def _fit_bridge_s(curves: list[_Curve], settings: Settings) -> float:
    """The gap to bridge where the user boxed whole trills or phrases; else 0."""
    gaps_s = sorted(_BRIDGE_MARGIN * curve.longest_gap_s(settings) for curve in curves)
    bridges_s = [0.0, *gaps_s]
    overlaps = [np.mean([curve.overlap(replace(settings, bridge_s=gap)) for curve in curves]) for gap in bridges_s]
    best = int(np.argmax(overlaps))
    return bridges_s[best] if overlaps[best] > overlaps[0] + _BRIDGE_GAIN else 0.0


def _fit_cutting(curves: list[_Curve], settings: Settings) -> tuple[float, float]:
    """The mean joining and tightening of those that cut the examples as the user did.

    A few examples fit a wide range equally well, and its middle is safer than the best fit.
    """
    joining, tightening = (grid.ravel() for grid in np.meshgrid(_JOININGS, _TIGHTENINGS))
    trials = [adjusted(settings, *pair) for pair in zip(joining, tightening, strict=True)]
    overlaps = np.array([sum(curve.overlap(trial) for curve in curves) for trial in trials])
    log_prior = -((joining / _JOINING_SPREAD) ** 2 + (tightening / _TIGHTENING_SPREAD) ** 2) / 2
    log_posterior = log_prior + _FIT_WEIGHT * overlaps
    posterior = np.exp(log_posterior - log_posterior.max())
    return float(np.average(joining, weights=posterior)), float(np.average(tightening, weights=posterior))
