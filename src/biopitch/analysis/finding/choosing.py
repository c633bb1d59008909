"""Decide which candidates are calls."""

import math
from collections.abc import Callable, Iterable

import numpy as np

from biopitch.analysis.finding.candidates import Candidate
from biopitch.analysis.finding.settings import Settings
from biopitch.analysis.finding.views import one_per_sound
from biopitch.core.arrays import Bools, Floats

_ECHO_SOURCES = 4  # earlier calls whose tail a call may lie in


def is_wind(candidate: Candidate, settings: Settings) -> bool:
    """Noise that is very low, or that grows on towards lower frequencies: wind, traffic, handling."""
    is_low = candidate.centre_hz < settings.wind_hz or candidate.from_below_db > 0
    return is_low and candidate.tonality < settings.pitched_tonality


def is_knock(candidate: Candidate, settings: Settings) -> bool:
    """Audible, brief and without a peak in its spectrum: a twig, a raindrop, a foot on a perch."""
    is_brief = candidate.duration_s * candidate.scale_hz < settings.knock_cycles
    return is_brief and candidate.tonality < settings.knock_tonality and candidate.scale_hz < settings.ultrasound_hz


def distinct(candidates: Iterable[Candidate], settings: Settings) -> list[Candidate]:
    """One candidate for each sound, in order of time."""
    sounds = (candidate for candidate in candidates if not _is_splatter(candidate, settings))
    return _without_echoes(one_per_sound(sounds, settings), settings)


def _is_splatter(candidate: Candidate, settings: Settings) -> bool:
    """What leaks from a far louder sound outside the band that is searched, most of all at its ends."""
    is_brief = candidate.duration_s * candidate.scale_hz < settings.knock_cycles
    return candidate.outside_db > settings.band_db and (is_brief or candidate.tonality < settings.knock_tonality)


def _without_echoes(calls: list[Candidate], settings: Settings) -> list[Candidate]:
    """Leave out swells in the tail of a louder call: they lie in its band, and hardly rise out of it."""
    kept = []
    for index, call in enumerate(calls):
        earlier = calls[max(0, index - _ECHO_SOURCES) : index]
        if call.onset_db >= settings.echo_onset_db or not any(_may_echo(source, call, settings) for source in earlier):
            kept.append(call)
    return kept


def _may_echo(source: Candidate, call: Candidate, settings: Settings) -> bool:
    is_soon = (call.begin_s - source.end_s) * source.scale_hz < settings.echo_cycles
    is_fainter = call.level_db < source.level_db - settings.echo_fainter_db
    return is_soon and is_fainter and source.low_hz < call.centre_hz < source.high_hz


def is_prominent(calls: list[Candidate], settings: Settings) -> Bools:
    """False for what is faint beside the calls around it: breaths, rustles and the distant chorus.

    The typical call is a median in which those that stand higher count for more. ``calls`` are in order of time.
    """
    begin_s = np.array([call.begin_s for call in calls])
    height_db = np.array([call.height_db for call in calls])
    traits = np.array([(call.level_db, math.log2(call.centre_hz), math.log2(call.duration_s)) for call in calls])
    starts = np.searchsorted(begin_s, begin_s - settings.context_s)
    stops = np.searchsorted(begin_s, begin_s + settings.context_s)
    around = [slice(start, stop) for start, stop in zip(starts, stops, strict=True)]
    typical = np.array([_weighted_median(traits[near], height_db[near] ** 2) for near in around])

    fainter_db, octaves, halvings = (typical - traits).reshape(-1, 3).T
    fainter_db += settings.fainter_db_per_octave * np.minimum(np.abs(octaves), 2)
    fainter_db += settings.fainter_db_per_halving * np.clip(halvings, 0, 3)
    return fainter_db < np.maximum(settings.fainter_db, height_db)


def with_hooks_joined(calls: list[Candidate], settings: Settings) -> list[Candidate]:
    """Join to a note a small piece in its band, where the two lie far closer to each other than to any other call."""
    return joined_where(calls, lambda first, second, outer_gap_s: is_hooked(first, second, outer_gap_s, settings))


def joined_where(
    calls: list[Candidate], are_one_call: Callable[[Candidate, Candidate, float], bool]
) -> list[Candidate]:
    """``are_one_call`` is given two neighbours, and the briefer of the gaps before and after the pair."""
    joined: list[Candidate] = []
    for index, call in enumerate(calls):
        gap_before_s = joined[-1].begin_s - joined[-2].end_s if len(joined) > 1 else math.inf
        gap_after_s = calls[index + 1].begin_s - call.end_s if index + 1 < len(calls) else math.inf
        if joined and are_one_call(joined[-1], call, min(gap_before_s, gap_after_s)):
            first = joined.pop()
            band = {"low_hz": min(first.low_hz, call.low_hz), "high_hz": max(first.high_hz, call.high_hz)}
            note = max(first, call, key=lambda piece: piece.duration_s)
            joined.append(note._replace(begin_s=first.begin_s, end_s=call.end_s, **band))
        else:
            joined.append(call)
    return joined


def is_hooked(first: Candidate, second: Candidate, outer_gap_s: float, settings: Settings) -> bool:
    hook, note = sorted((first, second), key=lambda piece: piece.duration_s)
    gap_s = second.begin_s - first.end_s
    is_close = 0 <= gap_s < min(outer_gap_s / settings.hook_isolation, note.duration_s * settings.hook_gap_share)
    is_small = hook.duration_s < note.duration_s * settings.hook_share
    return is_close and is_small and note.low_hz < hook.centre_hz < note.high_hz


def _weighted_median(values: Floats, weight: Floats) -> Floats:
    """Of each column."""
    order = values.argsort(axis=0)
    middle = (weight[order].cumsum(axis=0) >= weight.sum() / 2).argmax(axis=0)
    columns = np.arange(values.shape[1])
    return values[order[middle, columns], columns]
