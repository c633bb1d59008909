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
from biopitch.core.box import Box
from biopitch.core.errors import InputError
from biopitch.core.sound import Sound
from biopitch.core.span import Span, joined
from biopitch.dsp.scales import AUDIBLE
from biopitch.lab.corrections.records import MERGED
from biopitch.results.folder import Results

VERDICTS_NEED = ("file", "selection", "status", "reason", "review", "begin_s", "end_s", "low_hz", "high_hz", "channel")

_STILL_THE_ANIMAL = (MERGED, "overlapped by another sound", "cut off")  # reasons for rejecting a row
_FEW_WANTED = 5  # calls; fewer show little of an animal's range
_STRETCH_S = 30
_MOST_SEARCHED_S = 1200  # of audible sound, for what is not marked; of more, a random sample of stretches


class Judged(NamedTuple):
    marks: list[Marks]
    source: str  # what was learned from, as the object of a sentence
    notices: list[str]
    unjudged: list[int]  # the rows without a verdict, in recordings that have wanted calls


def is_unwanted(calls: pd.DataFrame) -> "pd.Series[bool]":
    return (calls["status"] == "rejected") & ~calls["reason"].isin(_STILL_THE_ANIMAL)


def judged_calls(results: Results, *, all_marked: bool, label: str | None = None) -> Judged:
    """``results`` have at least the columns ``VERDICTS_NEED``. A call that has a ``label`` is wanted."""
    calls = results.calls
    if results.settings.boxes == "clips":
        raise InputError(f"{results.folder} was tracked with --clips, so it shows no cuts to learn; give --label")
    is_call, unwanted = counts_as_call(calls), is_unwanted(calls)
    is_stated = (calls["review"] != "") | all_marked | (results.settings.boxes == "table")
    is_stated |= calls[label].str.strip() != "" if label else False

    def in_recordings_with(rows: "pd.Series[bool]") -> "pd.Series[bool]":
        return calls["file"].isin(calls.loc[rows, "file"])

    # Someone who accepts next to nothing, and only rejects, means the rest of those recordings to stand.
    only_rejects = ((calls["review"] == "accepted").sum() < _FEW_WANTED) and not label
    is_left = is_call & ~is_stated & in_recordings_with(unwanted) & only_rejects
    wanted = (is_call & is_stated) | is_left
    if not wanted.any():
        raise InputError(
            f"{results.folder} has no call that you want. Accept or reject some in `biopitch review`, or give "
            "--all-marked if its rows are all the calls in its recordings, or --label COLUMN."
        )

    notices = []
    unjudged = calls.index[is_call & ~wanted & in_recordings_with(wanted)].tolist()
    if is_left.any():
        notices.append(
            f"{is_left.sum():,} calls are taken as wanted because you rejected others in their recordings and accepted "
            "next to none. If you have not looked at them all, accept those that you have, and learn again."
        )
    if wanted.sum() < _FEW_WANTED:
        notices.append(f"Warning: only {wanted.sum()} call(s) are wanted, so the model will miss many. Accept more.")
    marks = _marks(results, wanted, unwanted)
    if all_marked:
        marks = _with_everything_else(results, marks, notices)
    where = f"in {len({each.file for each in marks}):,} recording(s)"
    if all_marked:
        return Judged(marks, f"{wanted.sum():,} calls, which were all those {where}", notices, unjudged)
    left = (
        f" ({is_left.sum():,} of them left unrejected, and taken as wanted without a verdict)" if is_left.any() else ""
    )
    return Judged(
        marks, f"{wanted.sum():,} wanted calls{left} and {unwanted.sum():,} rejected sounds {where}", notices, unjudged
    )


def _boxes(results: Results, rows: pd.DataFrame) -> list[Box]:
    return [results.box(row) for row in rows.sort_values("begin_s").index]


def _marks(results: Results, wanted: "pd.Series[bool]", unwanted: "pd.Series[bool]") -> list[Marks]:
    calls = results.calls.assign(wanted=wanted, unwanted=unwanted)
    judged_files = calls.loc[wanted | unwanted, "file"]
    marks = []
    for file, rows in calls[calls["file"].isin(judged_files) & calls["begin_s"].notna()].groupby("file"):
        for channel, own in rows[rows["wanted"] | rows["unwanted"]].groupby("channel"):
            others = rows[~rows["unwanted"]].drop(own.index, errors="ignore")
            marks.append(
                Marks(
                    str(file),
                    partial(_sound, results, str(file), int(channel)),
                    wanted=_boxes(results, own[own["wanted"]]),
                    unwanted=_boxes(results, own[own["unwanted"]]),
                    neither=_boxes(results, others),
                )
            )
    return marks


def _sound(results: Results, file: str, channel: int) -> Sound:
    return results.recording(file).sound(channel)


def _with_everything_else(results: Results, marks: Sequence[Marks], notices: list[str]) -> list[Marks]:
    """Recordings without a call count too. A box speaks for its own channel alone."""
    calls, marked = results.calls, {each.file for each in marks}
    failed = calls[calls["status"] == "failed"]
    incomplete = set(failed.loc[~(failed["end_s"] > failed["begin_s"]) | ~failed["file"].isin(marked), "file"])
    if incomplete:
        notices.append(
            f"In {len(incomplete):,} recording(s), such as {min(incomplete)}, a row failed and its call cannot be "
            "placed, so the other sounds there are not taken as unwanted."
        )
    bare = [each.file for each in results.record.recordings if each.file not in marked | incomplete]
    marks = [*marks, *(Marks(file, partial(_sound, results, file, results.settings.channel or 1), []) for file in bare)]
    complete = _stretches_to_search(results, ["" if each.file in incomplete else each.file for each in marks])
    return [with_the_rest_unwanted(each, spans) if spans else each for each, spans in zip(marks, complete, strict=True)]


class _Stretch(NamedTuple):
    place: int  # of its recording among those given
    span: Span
    cost_s: float  # the audible sound that takes as long to search


def _stretches_to_search(results: Results, files: Sequence[str]) -> list[list[Span]]:
    """For each recording all its time, or its share of a random sample; none for an empty name."""
    stretches = []
    for place, file in enumerate(files):
        if file and (recording := results.recording(file)):
            for begin_s in range(0, math.ceil(recording.duration_s), _STRETCH_S):
                length_s = min(_STRETCH_S, recording.duration_s - begin_s)
                cost_s = length_s * max(1, recording.rate / AUDIBLE.rate)
                stretches.append(_Stretch(place, Span(begin_s, begin_s + _STRETCH_S), cost_s))
    shuffled = [stretches[number] for number in np.random.default_rng(0).permutation(len(stretches))]
    chosen = shuffled[: 1 + np.searchsorted(np.cumsum([each.cost_s for each in shuffled]), _MOST_SEARCHED_S)]
    return [joined(each.span for each in chosen if each.place == place) for place in range(len(files))]
