"""Decide which candidates are calls."""

import bisect
import math
from collections import defaultdict

import numpy as np

from biopitch.analysis.finding.candidates import HARMONIC_GAP, Candidate
from biopitch.analysis.finding.settings import Settings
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


def distinct(candidates: list[Candidate], settings: Settings) -> list[Candidate]:
    """One candidate for each sound, in order of time."""
    candidates = [candidate for candidate in candidates if not _is_splatter(candidate, settings)]
    return _without_echoes(_one_per_sound(candidates, settings), settings)


def _is_splatter(candidate: Candidate, settings: Settings) -> bool:
    """What leaks from a far louder sound outside the band that is searched, most of all at its ends."""
    is_brief = candidate.duration_s * candidate.scale_hz < settings.knock_cycles
    return candidate.outside_db > settings.band_db and (is_brief or candidate.tonality < settings.knock_tonality)


def _one_per_sound(candidates: list[Candidate], settings: Settings) -> list[Candidate]:
    """Several scales see one sound, its harmonics or its splatter: keep the loudest view, with the others' bands."""
    kept: dict[float, list[Candidate]] = defaultdict(list)  # by scale, in order of time
    for candidate in sorted(candidates, key=lambda candidate: -candidate.level_db):
        rivals = [
            (calls, index)
            for scale_hz, calls in kept.items()
            if scale_hz != candidate.scale_hz
            for index in _overlapping(calls, candidate)
            if _may_explain(calls[index], candidate, settings)
        ]
        shared_s = [_shared_s(calls[index], candidate) for calls, index in rivals]
        swallows = any(
            shared > calls[index].duration_s / 2 for shared, (calls, index) in zip(shared_s, rivals, strict=True)
        )
        if sum(shared_s) < settings.covered * candidate.duration_s and not swallows:
            bisect.insort(kept[candidate.scale_hz], candidate)
        elif len(rivals) == 1:
            calls, index = rivals[0]
            calls[index] = _widened(calls[index], candidate, settings)
    return sorted(call for calls in kept.values() for call in calls)


def _overlapping(calls: list[Candidate], candidate: Candidate) -> list[int]:
    start = bisect.bisect(calls, candidate.begin_s, key=lambda call: call.begin_s)
    stop = bisect.bisect(calls, candidate.end_s, key=lambda call: call.begin_s)
    # At one scale no more than two calls sound at once.
    return [index for index in range(max(0, start - 2), stop) if _shared_s(calls[index], candidate) > 0]


def _shared_s(one: Candidate, other: Candidate) -> float:
    return min(one.end_s, other.end_s) - max(one.begin_s, other.begin_s)


def _is_in_step(one: Candidate, other: Candidate) -> bool:
    return _shared_s(one, other) >= max(one.duration_s, other.duration_s) / 2


def _may_explain(louder: Candidate, fainter: Candidate, settings: Settings) -> bool:
    """False for another animal: one that is clear in a band of its own, and keeps its own time."""
    octaves_apart = math.log2(max(fainter.low_hz / louder.high_hz, louder.low_hz / fainter.high_hz))
    faintest_db = settings.second_animal_db + settings.second_animal_db_per_octave * max(octaves_apart - 1, 0)
    is_faint = fainter.level_db < louder.level_db - faintest_db
    is_harmonic = _is_in_step(louder, fainter) and octaves_apart < 2
    is_rival = (
        fainter.level_db > louder.level_db - settings.rival_db
        and fainter.tonality > settings.pitched_tonality
        and abs(math.log2(fainter.centre_hz / louder.centre_hz)) > 1.5
    )
    return (octaves_apart < 0.5 and not is_rival) or is_faint or is_harmonic


def _widened(call: Candidate, view: Candidate, settings: Settings) -> Candidate:
    """Take in a fundamental, or harmonics, that lie beyond the reach of the call's own scale."""
    if not _is_in_step(call, view) or view.level_db < call.level_db - settings.band_db:
        return call
    if view.scale_hz < call.scale_hz:
        is_adjacent = view.high_hz * HARMONIC_GAP > call.low_hz
        return call._replace(low_hz=min(call.low_hz, view.low_hz)) if is_adjacent else call
    return call._replace(high_hz=max(call.high_hz, view.high_hz))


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

    The typical call is a median in which high calls count for more. ``calls`` are in order of time.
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
    joined: list[Candidate] = []
    for index, call in enumerate(calls):
        gap_before_s = joined[-1].begin_s - joined[-2].end_s if len(joined) > 1 else math.inf
        gap_after_s = calls[index + 1].begin_s - call.end_s if index + 1 < len(calls) else math.inf
        if joined and _is_hooked(joined[-1], call, min(gap_before_s, gap_after_s), settings):
            first = joined.pop()
            band = {"low_hz": min(first.low_hz, call.low_hz), "high_hz": max(first.high_hz, call.high_hz)}
            note = max(first, call, key=lambda piece: piece.duration_s)
            joined.append(note._replace(begin_s=first.begin_s, end_s=call.end_s, **band))
        else:
            joined.append(call)
    return joined


def _is_hooked(first: Candidate, second: Candidate, outer_gap_s: float, settings: Settings) -> bool:
    hook, note = sorted((first, second), key=lambda piece: piece.duration_s)
    gap_s = second.begin_s - first.end_s
    is_close = 0 <= gap_s < min(outer_gap_s / settings.hook_isolation, note.duration_s * settings.hook_share)
    is_small = hook.duration_s < note.duration_s * settings.hook_share
    return is_close and is_small and note.low_hz < hook.centre_hz < note.high_hz


def _weighted_median(values: Floats, weight: Floats) -> Floats:
    """Of each column."""
    order = values.argsort(axis=0)
    middle = (weight[order].cumsum(axis=0) >= weight.sum() / 2).argmax(axis=0)
    columns = np.arange(values.shape[1])
    return values[order[middle, columns], columns]
