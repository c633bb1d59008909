"""Learn a detector from the calls that a user wants and the sounds that the user does not."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from biopitch.analysis.finding.finder import find_calls
from biopitch.analysis.learning.classifier import MOST_KEPT, learn_classifier
from biopitch.analysis.learning.detector import Detector, described_box, observe
from biopitch.analysis.learning.examples import untrained_cutter
from biopitch.analysis.learning.fit_cutter import excerpt_of, fit_cutter
from biopitch.analysis.learning.marks import Marks
from biopitch.core.arrays import evenly_spread
from biopitch.core.box import Box
from biopitch.core.span import Span


class _Judged(NamedTuple):
    number: int  # of its ``Marks``
    box: Box
    is_wanted: bool


def with_the_rest_unwanted(marks: Marks, complete: Sequence[Span]) -> Marks:
    """In the ``complete`` spans, whatever the finder takes for a call is unwanted, unless it meets a marked one."""
    found = (call.box for call in find_calls(marks.open(), spans=complete))
    rest = [
        box
        for box in found
        if any(span.begin_s <= box.begin_s <= span.end_s for span in complete) and not marks.is_a_call(box)
    ]
    return replace(marks, unwanted=sorted([*marks.unwanted, *rest], key=lambda box: box.begin_s), complete=complete)


def learn_detector(marks: Sequence[Marks]) -> Detector:
    """From as few as one wanted call. Of many, some hundreds of the wanted and of the unwanted are used."""
    cutter = untrained_cutter(marks)
    wanted = [_Judged(number, box, True) for number, each in enumerate(marks) for box in each.wanted]
    unwanted = [_Judged(number, box, False) for number, each in enumerate(marks) for box in each.unwanted]
    judged = [*evenly_spread(wanted, MOST_KEPT), *evenly_spread(unwanted, MOST_KEPT)]
    judged.sort(key=lambda one: (one.number, one.box.begin_s))
    excerpts, sounds, is_wanted, centres_hz = [], [], [], []
    for number, own in groupby(judged, key=lambda one: one.number):
        sound = marks[number].open()
        for _, box, is_this_wanted in own:
            if not (described := described_box(cutter, sound, box)):
                continue  # no search will come upon it
            analysis, call = described
            sounds.append(observe(sound, analysis, call, cutter))
            is_wanted.append(is_this_wanted)
            if is_this_wanted:
                excerpts.append(excerpt_of(cutter, analysis, box, marks[number].wanted))
                centres_hz.append(call.centre_hz)
    pairs = [pair for each in marks for pair in pairwise(each.wanted)]
    return Detector(
        cutter=fit_cutter(cutter, excerpts, evenly_spread(pairs, len(excerpts))),
        classifier=learn_classifier(sounds, np.array(is_wanted), all_marked=any(each.complete for each in marks)),
        centres_hz=(min(centres_hz), max(centres_hz)),
    )
