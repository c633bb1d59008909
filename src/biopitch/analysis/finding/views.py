"""Several time scales see one sound, its harmonics or its splatter. Keep one view of each sound."""

import bisect
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from biopitch.analysis.finding.candidates import HARMONIC_GAP, Candidate
from biopitch.analysis.finding.settings import Settings

_BLUR_CYCLES = 24  # how far a scale's window and smoothing can move an edge
_ADJOINING_OCTAVES = 0.5  # between two bands: any closer, and the fainter may be the louder one's splatter
_HARMONIC_OCTAVES = 2  # between two bands: any further, and keeping time does not make the fainter a harmonic
_RIVAL_OCTAVES = 1.5  # between two centres: any further, and a whistle is no second view of the same partial
_BEGIN = attrgetter("begin_s")


def one_per_sound(candidates: Iterable[Candidate], settings: Settings) -> list[Candidate]:
    """The loudest view of each sound, grown by what the others add, in order of time."""
    kept: dict[float, list[Candidate]] = defaultdict(list)  # by scale, in order of time
    for candidate in _loudest_first(candidates):
        louder = [
            (calls, index)
            for calls in kept.values()
            for index in _overlapping(calls, candidate)
            if _may_explain(calls[index], candidate, settings)
        ]
        shared_s = [_shared_s(calls[index], candidate) for calls, index in louder]
        swallows = any(
            shared > calls[index].duration_s / 2 for shared, (calls, index) in zip(shared_s, louder, strict=True)
        )
        if sum(shared_s) < settings.covered * candidate.duration_s and not swallows:
            bisect.insort(kept[candidate.scale_hz], candidate)
        elif len(louder) == 1:
            calls, index = louder[0]
            calls[index] = _widened(_lengthened(calls[index], candidate, settings), candidate, settings)
    return sorted(call for calls in kept.values() for call in calls)


def _loudest_first(candidates: Iterable[Candidate]) -> Iterator[Candidate]:
    """Most candidates will be dropped, so they wait as bare numbers, in a fifth of the memory."""
    table: NDArray[Any] = np.fromiter(candidates, dtype=np.dtype((float, len(Candidate._fields))))
    for row in np.argsort(-table[:, Candidate._fields.index("level_db")], kind="stable"):
        yield Candidate._make(table[row].tolist())


def _overlapping(calls: list[Candidate], candidate: Candidate) -> list[int]:
    start = bisect.bisect(calls, candidate.begin_s, key=_BEGIN)
    stop = bisect.bisect(calls, candidate.end_s, key=_BEGIN)
    # At one scale no more than two calls sound at once.
    return [index for index in range(max(0, start - 2), stop) if _shared_s(calls[index], candidate) > 0]


def _shared_s(one: Candidate, other: Candidate) -> float:
    return min(one.end_s, other.end_s) - max(one.begin_s, other.begin_s)


def _is_in_step(one: Candidate, other: Candidate) -> bool:
    return _shared_s(one, other) >= max(one.duration_s, other.duration_s) / 2


def _may_explain(louder: Candidate, fainter: Candidate, settings: Settings) -> bool:
    """False for another animal: one that is clear in a band of its own, and keeps its own time."""
    if louder.scale_hz == fainter.scale_hz:  # they overlap if they were parted by band, or if one was lengthened
        is_within = _shared_s(louder, fainter) > fainter.duration_s / 2
        return is_within and louder.low_hz < fainter.centre_hz < louder.high_hz
    octaves_apart = math.log2(max(fainter.low_hz / louder.high_hz, louder.low_hz / fainter.high_hz))
    faintest_db = settings.second_animal_db + settings.second_animal_db_per_octave * max(octaves_apart - 1, 0)
    is_faint = fainter.level_db < louder.level_db - faintest_db
    is_harmonic = _is_in_step(louder, fainter) and octaves_apart < _HARMONIC_OCTAVES
    is_rival = (
        (fainter.centre_hz < louder.centre_hz or fainter.level_db > louder.level_db - settings.rival_db)
        and fainter.tonality > settings.pitched_tonality
        and abs(math.log2(fainter.centre_hz / louder.centre_hz)) > _RIVAL_OCTAVES
    )
    return (octaves_apart < _ADJOINING_OCTAVES and not is_rival) or is_faint or is_harmonic


def _lengthened(call: Candidate, view: Candidate, settings: Settings) -> Candidate:
    """Follow a whistle that sweeps out of its own scale into the next."""
    is_same_whistle = (
        view.tonality > settings.pitched_tonality
        and view.level_db > call.level_db - settings.rival_db
        and view.low_hz < call.centre_hz < view.high_hz
        and _is_in_step(call, view)
    )
    if not is_same_whistle:
        return call
    blur_s = _BLUR_CYCLES / min(call.scale_hz, view.scale_hz)
    return call._replace(begin_s=min(call.begin_s, view.begin_s + blur_s), end_s=max(call.end_s, view.end_s - blur_s))


def _widened(call: Candidate, view: Candidate, settings: Settings) -> Candidate:
    """Take in a fundamental, or harmonics, that lie beyond the reach of the call's own scale."""
    if not _is_in_step(call, view) or view.level_db < call.level_db - settings.band_db:
        return call
    if view.scale_hz < call.scale_hz:
        is_adjacent = view.high_hz * HARMONIC_GAP > call.low_hz
        return call._replace(low_hz=min(call.low_hz, view.low_hz)) if is_adjacent else call
    return call._replace(high_hz=max(call.high_hz, view.high_hz))
