"""Which calls of an output folder the user wants, and which sounds not."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from biopitch.analysis.bouts.grouping import counts_as_call
from biopitch.analysis.learning.fit_detector import with_the_rest_unwanted
from biopitch.analysis.learning.marks import Marks
from biopitch.core.errors import InputError
from biopitch.core.sound import Sound
from biopitch.core.span import Span, joined
from biopitch.dsp.scales import AUDIBLE
from biopitch.lab.corrections.records import MERGED
from biopitch.results.folder import Results

VERDICTS_NEED = ("file", "selection", "status", "reason", "review", "begin_s", "end_s", "low_hz", "high_hz", "channel")

_STILL_THE_ANIMAL = (MERGED, "overlapped by another sound", "cut off")  # reasons for rejecting a row
_STRETCH_S = 30
_MOST_SEARCHED_S = 1200  # of audible sound, for what is not marked; of more, a random sample of stretches


class Judged(NamedTuple):
    marks: list[Marks]
    source: str  # what was learned from, as the object of a sentence
    notices: list[str]


def has_unwanted(calls: pd.DataFrame) -> bool:
    return bool(_is_unwanted(calls).any())


def _is_unwanted(calls: pd.DataFrame) -> "pd.Series[bool]":
    return (calls["status"] == "rejected") & ~calls["reason"].isin(_STILL_THE_ANIMAL)


def judged_calls(results: Results, *, all_marked: bool) -> Judged:
    """``results`` have at least the columns ``VERDICTS_NEED``."""
    calls, notices = results.calls, []
    if results.settings.boxes == "clips":
        raise InputError(
            f"{results.folder} was tracked with --clips, so it shows no cuts to learn; give --label COLUMN"
        )
    is_call, is_unwanted = counts_as_call(calls), _is_unwanted(calls)
    is_beside_a_verdict = (
        is_call & (calls["review"] == "") & calls["file"].isin(calls.loc[calls["review"] != "", "file"])
    )
    is_wanted = is_call & (calls["review"] != "")
    if all_marked or results.settings.boxes == "table":
        is_wanted = is_call
    elif is_unwanted.any() and not (calls["review"] == "accepted").any():
        is_wanted |= is_beside_a_verdict
        notices.append(
            f"No call was accepted, so the {is_beside_a_verdict.sum():,} that you left in the recordings that you "
            "reviewed are taken as wanted."
        )
    elif is_beside_a_verdict.any():
        notices.append(f"{is_beside_a_verdict.sum():,} calls without a verdict, in recordings with some, are not used.")
    if not is_wanted.any():
        raise InputError(
            f"{results.folder} has no call that you want. Accept or reject some in `biopitch review`, or give "
            "--all-marked if its rows are all the calls in its recordings, or --label COLUMN."
        )

    marks = []
    for (file, channel), own in calls[is_wanted | is_unwanted].sort_values("begin_s").groupby(["file", "channel"]):
        wanted, unwanted = (
            [results.box(row) for row in own.index[side[own.index]]] for side in (is_wanted, is_unwanted)
        )
        marks.append(Marks(str(file), partial(_sound, results, str(file), int(channel)), wanted, unwanted))
    n_files = len({each.file for each in marks})
    source = f"{is_wanted.sum():,} wanted calls and {is_unwanted.sum():,} rejected sounds in {n_files:,} recording(s)"
    if all_marked:
        marks = _with_everything_else(results, marks)
        source = (
            f"{is_wanted.sum():,} calls, which were all those in {len({each.file for each in marks}):,} recording(s)"
        )
    return Judged(marks, source, notices)


def _sound(results: Results, file: str, channel: int) -> Sound:
    return results.recording(file).sound(channel)


def _with_everything_else(results: Results, marks: Sequence[Marks]) -> list[Marks]:
    """Recordings without a call count too. A box speaks for its own channel alone."""
    marked = {each.file for each in marks}
    failed = set(results.calls.loc[results.calls["status"] == "failed", "file"])  # a call there may lack its row
    bare = [each.file for each in results.record.recordings if each.file not in marked | failed and not each.problem]
    marks = [*marks, *(Marks(file, partial(_sound, results, file, results.settings.channel or 1), []) for file in bare)]
    recordings = {file: results.recording(file) for file in marked | set(bare)}
    stretches = [
        (number, Span(begin_s, begin_s + _STRETCH_S))
        for number, each in enumerate(marks)
        if each.file not in failed
        for begin_s in range(0, math.ceil(recordings[each.file].duration_s), _STRETCH_S)
    ]
    shuffled = [stretches[place] for place in np.random.default_rng(0).permutation(len(stretches))]
    costs_s = []
    for number, span in shuffled:
        recording = recordings[marks[number].file]
        costs_s.append((min(span.end_s, recording.duration_s) - span.begin_s) * max(1, recording.rate / AUDIBLE.rate))
    chosen = shuffled[: 1 + np.searchsorted(np.cumsum(costs_s), _MOST_SEARCHED_S)]
    complete = [joined(span for owner, span in chosen if owner == number) for number in range(len(marks))]
    return [with_the_rest_unwanted(each, spans) if spans else each for each, spans in zip(marks, complete, strict=True)]
