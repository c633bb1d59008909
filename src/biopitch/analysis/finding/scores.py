"""The probability that a sound is a call, from the network's view of it and of the sounds around it.

Animals repeat themselves, so a doubtful sound gains from sure ones like it. The weights come from synthetic scenes.
"""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from biopitch.analysis.finding.found import FoundCall
from biopitch.core.arrays import Floats
from biopitch.dsp.scales import INFRASOUND, ULTRASOUND
from biopitch.trackers.perceptron import load_perceptron

CONTEXT_FRAMES = 1500  # on each side: 3 s of audible sound
_ALIKE_PITCH, _ALIKE_LENGTH = 0.35, 0.7  # octaves within which two sounds are alike


class Evidence(NamedTuple):
    log_odds: float  # the network's own
    log_frames: float
    above_background_db: float
    support: float  # how sure the network is of the like sounds nearby, from -1 to 1
    log_alike: float  # how many of them it takes for calls
    fainter_db: float  # than those,
    unlike_fainter_db: float  # and than the calls nearby that are not like it
    is_ultrasound: float
    is_infrasound: float


class _Traits(NamedTuple):
    frame: float
    log_hz: float
    log_frames: float
    score: float
    level_db: float


def _traits(call: FoundCall) -> _Traits:
    begin, length = (time_s / call.scale.hop_s for time_s in (call.box.begin_s, call.box.duration_s))
    return _Traits(begin, math.log2(call.centre_hz), math.log2(length), call.score, call.level_db)


def _evidence(call: FoundCall, others: Floats) -> Evidence:
    """``others`` holds a row of ``_Traits`` for each sound nearby."""
    frame, log_hz, log_frames, score, level_db = _traits(call)
    frames, logs_hz, logs_frames, scores, levels_db = others.T
    nearness = np.maximum(0, 1 - np.abs(frames - frame) / CONTEXT_FRAMES)
    likeness = np.exp(-(((logs_hz - log_hz) / _ALIKE_PITCH) ** 2) - ((logs_frames - log_frames) / _ALIKE_LENGTH) ** 2)
    alike = nearness * likeness
    unlike = nearness * (1 - likeness) * scores**2 * 2 ** (logs_frames / 2 - 2)  # long and sure calls count most
    return Evidence(
        log_odds=math.log((score + 0.003) / (1.003 - score)),
        log_frames=min(log_frames, 10),
        above_background_db=min(max(call.above_background_db, -5), 35),
        support=float(alike @ (2 * scores - 1) / (alike.sum() + 0.3)),
        log_alike=math.log1p(alike @ scores),
        fainter_db=float(alike @ (levels_db - level_db).clip(-30, 30) / (alike.sum() + 0.3)),
        unlike_fainter_db=float(unlike @ (levels_db - level_db).clip(0, 40) / (unlike.sum() + 0.3)),
        is_ultrasound=call.scale is ULTRASOUND,
        is_infrasound=call.scale is INFRASOUND,
    )


def with_evidence(calls: Iterable[FoundCall]) -> Iterator[tuple[FoundCall, Evidence]]:
    """``calls`` are of one scale, in order of time. Each is held back until all those near it are known."""
    rows: deque[_Traits] = deque()  # of the recent calls, and then of those that wait
    waiting: deque[FoundCall] = deque()

    def release() -> tuple[FoundCall, Evidence]:
        while rows[0].frame < rows[-len(waiting)].frame - CONTEXT_FRAMES:
            rows.popleft()
        others = np.delete(np.array(rows), -len(waiting), axis=0)
        call = waiting.popleft()
        return call, _evidence(call, others)

    for call in calls:
        while waiting and rows[-len(waiting)].frame + CONTEXT_FRAMES < _traits(call).frame:
            yield release()
        rows.append(_traits(call))
        waiting.append(call)
    while waiting:
        yield release()


def rescored(calls: Iterable[FoundCall], model: Path, n_frames: int) -> Iterator[FoundCall]:
    """The less room that a sound of ``n_frames`` has for other calls, the more the network's own score stands."""
    perceptron = load_perceptron(model / "scores.json")
    room = min(1, n_frames / CONTEXT_FRAMES)
    for call, evidence in with_evidence(calls):
        yield replace(call, score=room * float(perceptron(np.array(evidence))) + (1 - room) * call.score)
