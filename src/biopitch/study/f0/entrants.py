"""Turn a study's description of a tracker into something that predicts, keeping labels apart from scores."""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd

from biopitch.core.errors import InputError
from biopitch.io.calls import Call
from biopitch.study.f0.predict import Predictor, with_trackers
from biopitch.trackers import external, registry
from biopitch.trackers.base import Tracker


def _saved_models(
    spec: Mapping[str, Any], paths: Sequence[str], calls: Sequence[Call], folds: pd.DataFrame | None
) -> Any:
    saved = import_module("biopitch.trackers.saved")  # needs PyTorch, unlike the rest of this module
    models = [saved.load_model(path) for path in paths]
    fold_of = {} if folds is None else folds.set_index(["file", "selection"])["fold"].to_dict()

    def fold(call: Call) -> int:
        return int(fold_of.get((call.file, call.selection), 0))

    for number, (path, model) in enumerate(zip(paths, models, strict=True)):
        saved.refuse_if_seen(path, model, [call for call in calls if fold(call) == number])

    @cache
    def build(number: int) -> list[Tracker]:
        if models[number].get("problem"):
            raise InputError(f"no model was trained: {models[number]['problem']}")
        tracker = saved.as_tracker(models[number], **spec["options"])
        return [tracker] if folds is None else [tracker, tracker.decoding("viterbi")]

    return lambda call: build(fold(call))


def predictor(
    spec: Mapping[str, Any],
    taxon: Mapping[str, Any],
    calls: Sequence[Call],
    models: Sequence[str] = (),
    folds: pd.DataFrame | None = None,
) -> Predictor:
    """With ``folds``, ``models`` holds one per fold, and each call goes to the one that never saw it."""
    if spec.get("contours"):

        def stored(call: Call, time_s: Any) -> Any:
            return [external.stored_contour(Path(spec["contours"]), taxon["name"], call.file, time_s + call.origin_s)]

        return stored
    if models:
        return with_trackers(_saved_models(spec, models, calls, folds), taxon)
    tracker = (
        external.Function(spec["function"]) if spec.get("function") else registry.load(spec["use"], **spec["options"])
    )
    return with_trackers(lambda _: [tracker], taxon)
