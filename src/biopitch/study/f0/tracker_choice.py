"""Choose the tracker for each call of a study, keeping the labels that a model learnt apart from its scores."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from biopitch.io.calls import Call
from biopitch.study.f0.settings import Tracking
from biopitch.trackers import registry
from biopitch.trackers.base import Tracker
from biopitch.trackers.external import Function, StoredContour


class CallTracker(NamedTuple):
    tracker: Tracker
    viterbi: Tracker | None = None  # the paper also scores crepe-consp with Viterbi decoding


ChooseTracker = Callable[[Call], CallTracker]


def choose_trackers(
    job: Tracking, calls: Sequence[Call], models: Sequence[str] = (), folds: pd.DataFrame | None = None
) -> ChooseTracker:
    """``models`` are those that the study trained. With ``folds`` there is one per fold, which never saw its calls."""
    if job.contours:
        folder = Path(job.contours)
        return lambda call: CallTracker(StoredContour.find(folder, job.taxon, call.file, call.origin_s))
    if job.model or models:
        return _saved_models(job, [job.model] if job.model else models, calls, folds)
    tracker = Function(job.function) if job.function else registry.load(str(job.use), **job.options)
    return lambda _: CallTracker(tracker)


def _saved_models(
    job: Tracking, paths: Sequence[str], calls: Sequence[Call], folds: pd.DataFrame | None
) -> ChooseTracker:
    # These need PyTorch, unlike the rest of this module.
    from biopitch.trackers.crepe import Crepe
    from biopitch.trackers.saved import load_model, refuse_if_seen

    models = [load_model(path) for path in paths]
    fold_by_call = {} if folds is None else folds.set_index(["file", "selection"])["fold"].to_dict()

    def fold_of(call: Call) -> int:
        return int(fold_by_call.get((call.file, call.selection), 0))

    for fold, (path, model) in enumerate(zip(paths, models, strict=True)):
        refuse_if_seen(path, model, [call for call in calls if fold_of(call) == fold])

    @cache
    def tracker_of_fold(fold: int) -> CallTracker:
        tracker = registry.from_model(models[fold], **job.options)
        if folds is not None and isinstance(tracker, Crepe):
            return CallTracker(tracker, tracker.decoding("viterbi"))
        return CallTracker(tracker)

    return lambda call: tracker_of_fold(fold_of(call))
