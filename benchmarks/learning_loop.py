"""Review, learn and track in a loop, with verdicts taken from labels: python benchmarks/learning_loop.py FOLDER

FOLDER holds NAME.flac beside NAME.csv, which has the columns begin_s and end_s. Every other recording is reviewed,
twenty random rows at a time. F1 is that on the rest.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from biopitch.analysis.finding.finder import find_calls
from biopitch.analysis.finding.matching import match_boxes
from biopitch.analysis.learning.fit_detector import learn_detector
from biopitch.analysis.learning.marks import Marks
from biopitch.core.box import Box
from biopitch.io.audio import Recording

VERDICTS_AT_ONCE, N_ROUNDS, N_SEEDS = 20, 5, 3

paths = sorted(Path(sys.argv[1]).glob("*.flac"))
sounds = {path: Recording(path, None).sound(1) for path in paths}
labels = {
    path: [Box(*span) for span in pd.read_csv(path.with_suffix(".csv"))[["begin_s", "end_s"]].to_numpy()]
    for path in paths
}
reviewed, scored = paths[::2], paths[1::2]


def meeting(box: Box, others: list[Box]) -> list[Box]:
    return [other for other in others if other.begin_s < (box.begin_s + box.end_s) / 2 < other.end_s]


def f1_by_round(seed: int) -> list[float]:
    rng, find, scores = np.random.default_rng(seed), find_calls, []
    wanted, unwanted = ({path: [] for path in reviewed} for _ in range(2))
    while True:
        found = {path: [call.box for call in find(sounds[path])] for path in paths}
        n_right = sum(np.sum(match_boxes(labels[path], found[path], 0.5) >= 0) for path in scored)
        scores.append(2 * n_right / sum(len(labels[path]) + len(found[path]) for path in scored))
        if len(scores) > N_ROUNDS:
            return scores
        waiting = [
            (path, box) for path in reviewed for box in found[path] if not meeting(box, wanted[path] + unwanted[path])
        ]
        for number in rng.permutation(len(waiting))[:VERDICTS_AT_ONCE]:
            path, box = waiting[number]
            own = meeting(box, labels[path])[:1]  # the row is accepted, or cut as its label is
            (wanted if own else unwanted)[path] += own or [box]
        in_order = partial(sorted, key=lambda box: box.begin_s)
        marks = [
            Marks(path.name, partial(sounds.get, path), in_order(set(wanted[path])), in_order(unwanted[path]))
            for path in reviewed
        ]
        find = learn_detector(marks).find


table = pd.DataFrame(map(f1_by_round, range(N_SEEDS)), columns=VERDICTS_AT_ONCE * np.arange(N_ROUNDS + 1))
print(table.agg(["mean", "min", "max"]).round(2).rename_axis(columns="verdicts").to_string())
