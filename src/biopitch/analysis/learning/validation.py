"""What a model gets wrong, on labels that it was not shown. Each fold learns from the start, with nothing shared."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd

from biopitch.analysis.finding.matching import match_boxes
from biopitch.analysis.learning.detector import Detector
from biopitch.analysis.learning.fit_detector import learn_detector
from biopitch.analysis.learning.fit_labeller import learn_labeller
from biopitch.analysis.learning.folds import assign_folds
from biopitch.analysis.learning.labeller import in_order
from biopitch.analysis.learning.marks import Marks
from biopitch.analysis.learning.stored import Stored
from biopitch.core.arrays import evenly_spread
from biopitch.core.box import Box
from biopitch.core.span import Span

FEWEST_WANTED = 20  # with fewer, even a faultless score is no proof of 0.85
FEWEST_UNWANTED = 5  # verdicts, to tell how many wrong rows remain
FEWEST_OF_A_LABEL = 5

_DETECTOR_FOLDS, _LABELLER_FOLDS = 3, 5
_LEAST_OVERLAP = 0.5  # of their union, for a row to be the call that was marked
_MOST_TESTED = 500  # wanted calls, and unwanted ones, in each fold


class DetectorScore(Stored):
    """Counts over the held-out calls."""

    are_recordings: bool  # whether whole recordings were held out
    n_wanted: int
    n_right: int
    n_wrong: int | None  # rows that are unwanted or badly cut; None if too little was rejected to tell


class LabellerScore(Stored):
    are_recordings: bool
    confusion: dict[str, dict[str, int]]  # by the user's label, and then by the model's, which may be empty

    @property
    def balanced_accuracy(self) -> float:
        return float(np.mean([row.get(label, 0) / sum(row.values()) for label, row in self.confusion.items()]))


def validate_detector(marks: Sequence[Marks]) -> DetectorScore | None:
    """None if there are too few wanted calls to tell."""
    if sum(len(each.wanted) for each in marks) < FEWEST_WANTED:
        return None
    are_recordings = len({each.file for each in marks if each.wanted}) >= _DETECTOR_FOLDS
    counts: Counter[str] = Counter()
    for fold in range(_DETECTOR_FOLDS):
        held_out = _recordings_of(fold, marks) if are_recordings else [_stretch_of(fold, each) for each in marks]
        detector = learn_detector([_without(each, span) for each, span in zip(marks, held_out, strict=True)])
        tests = [_within(each, span) for each, span in zip(marks, held_out, strict=True)]
        share = _MOST_TESTED / max(1, sum(len(test.wanted) + len(test.unwanted) for test in tests))
        for test in tests:
            counts += _count(detector, test, share)
    if counts["wanted"] < FEWEST_WANTED:
        return None
    can_tell = any(each.complete for each in marks) or sum(len(each.unwanted) for each in marks) >= FEWEST_UNWANTED
    return DetectorScore(
        are_recordings=are_recordings,
        n_wanted=counts["wanted"],
        n_right=counts["right"],
        n_wrong=counts["wrong"] if can_tell else None,
    )


def _recordings_of(fold: int, marks: Sequence[Marks]) -> list[Span]:
    """For each of the marks, all its time or none. Recordings with wanted calls are dealt out first."""
    files = list(dict.fromkeys(each.file for each in sorted(marks, key=lambda each: -len(each.wanted))))
    return [Span(0, math.inf if each.file in files[fold::_DETECTOR_FOLDS] else 0) for each in marks]


def _stretch_of(fold: int, marks: Marks) -> Span:
    """A part of the recording that holds its share of the marks, and ends between two."""
    boxes = marks.wanted or marks.unwanted
    firsts = [len(boxes) * number // _DETECTOR_FOLDS for number in range(1, _DETECTOR_FOLDS)]
    limits_s = [0, *((boxes[n - 1].end_s + boxes[n].begin_s) / 2 if n else 0 for n in firsts), math.inf]
    return Span(limits_s[fold], limits_s[fold + 1])


def _holds(span: Span, box: Box) -> bool:
    return span.begin_s <= (box.begin_s + box.end_s) / 2 < span.end_s


def _without(marks: Marks, span: Span) -> Marks:
    wanted, unwanted = ([box for box in boxes if not _holds(span, box)] for boxes in (marks.wanted, marks.unwanted))
    return replace(marks, wanted=wanted, unwanted=unwanted)


def _within(marks: Marks, span: Span) -> Marks:
    wanted, unwanted = ([box for box in boxes if _holds(span, box)] for boxes in (marks.wanted, marks.unwanted))
    shared = (Span(max(span.begin_s, each.begin_s), min(span.end_s, each.end_s)) for each in marks.complete)
    complete = [each for each in shared if each.duration_s > 0]
    if marks.complete:  # elsewhere a wrong row would not count, so neither may a right one
        wanted, unwanted = [box for box in wanted if any(_holds(each, box) for each in complete)], []
    return replace(marks, wanted=wanted, unwanted=unwanted, complete=complete)


def _count(detector: Detector, test: Marks, share: float) -> Counter[str]:
    """Search as ``biopitch track`` would. Of scattered verdicts, only this share is tested."""
    wanted, unwanted = test.wanted, test.unwanted
    if not test.complete:
        wanted, unwanted = (evenly_spread(boxes, math.ceil(share * len(boxes))) for boxes in (wanted, unwanted))
    spans = test.complete or [Span(box.begin_s, box.end_s) for box in (*wanted, *unwanted)]
    if not spans:
        return Counter()
    found = [call.box for call in detector.find(test.open(), spans=spans)]
    is_right = np.isin(np.arange(len(found)), match_boxes(wanted, found, _LEAST_OVERLAP))
    n_wrong = sum(_is_judged(box, test, [*wanted, *unwanted]) for box in compress(found, ~is_right))
    return Counter(wanted=len(wanted), right=int(is_right.sum()), wrong=n_wrong)


def _is_judged(row: Box, test: Marks, judged: Sequence[Box]) -> bool:
    if any(_is_about(mark, row) for mark in judged):
        return True
    return any(_holds(span, row) for span in test.complete) and not any(_is_about(mark, row) for mark in test.neither)


def _is_about(mark: Box, row: Box) -> bool:
    """Whether a row is the marked sound or a piece of it, and not a neighbour that nobody has judged."""
    shared = mark.band.within(row.band)
    return shared.low_hz < shared.high_hz and _holds(Span(mark.begin_s, mark.end_s), row)


def validate_labeller(calls: pd.DataFrame, labels: "pd.Series[str]") -> LabellerScore | None:
    """As for ``learn_labeller``. None if most labels have too few calls to tell."""
    calls = in_order(calls)
    given = labels.loc[calls.index].loc[lambda label: label != ""]
    if given.value_counts().median() < FEWEST_OF_A_LABEL:
        return None
    folds = assign_folds(calls.loc[given.index, "file"], given, _LABELLER_FOLDS)
    predicted = pd.Series("", given.index)
    for fold in np.unique(folds.of_call):
        tested = given.index[folds.of_call == fold]
        labeller = learn_labeller(calls, labels.mask(labels.index.isin(tested), ""))
        predicted[tested] = labeller.label(calls[calls["file"].isin(calls.loc[tested, "file"])]).loc[tested, "label"]
    confusion = {str(label): Counter(own.tolist()) for label, own in predicted.groupby(given)}
    return LabellerScore(are_recordings=folds.are_recordings, confusion=confusion)
