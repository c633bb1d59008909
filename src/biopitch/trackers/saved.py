"""Trained models on disk: tensors and plain data only, so that loading one runs no code."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd
import torch

from biopitch.core.errors import InputError
from biopitch.core.version import __version__
from biopitch.io.calls import Call
from biopitch.io.files import StrPath, atomic_write

FORMAT_VERSION = 1
_PROVENANCE = ["taxon", "file", "selection", "group", "role", "audio_digest", "begin_s", "end_s"]


def save_model(
    path: StrPath, kind: str, settings: Mapping[str, Any], calls: pd.DataFrame, contents: Mapping[str, Any]
) -> None:
    """``calls`` are those it learnt from; ``role`` says whether as ``train``, ``validation`` or ``audio`` alone."""
    model = {
        "format_version": FORMAT_VERSION,
        "biopitch_version": __version__,
        "kind": kind,
        "settings": dict(settings),
        "trained_on": {name: calls[name].tolist() for name in _PROVENANCE},
        **contents,
    }
    save_tensors(path, model)


def save_tensors(path: StrPath, contents: Mapping[str, Any]) -> None:
    # Given a path, torch would write its name into the file.
    with atomic_write(path) as partial, partial.open("wb") as file:
        torch.save(contents, file)


def load_model(path: StrPath) -> dict[str, Any]:
    """A model of ours, or bare CREPE weights such as those that Best et al. published."""
    if not Path(path).is_file():
        raise InputError(f"{path}: no such model file")
    try:
        model = torch.load(path, map_location="cpu", weights_only=True)
    except Exception:
        raise InputError(f"{path}: damaged, or holds more than weights and plain data, so it is not loaded") from None
    if isinstance(model, dict) and "conv1_BN.running_mean" in model:
        return {"kind": "crepe", "settings": {}, "trained_on": None, "state_dict": model}
    if not isinstance(model, dict) or "format_version" not in model:
        raise InputError(f"{path}: neither a biopitch model nor CREPE weights")
    if model["format_version"] > FORMAT_VERSION:
        raise InputError(f"{path}: model format {model['format_version']} needs a newer biopitch")
    return model


def as_tracker(model: Mapping[str, Any], **options: Any) -> Any:
    if model.get("problem"):
        raise InputError(f"this file holds no model: {model['problem']}")
    if model["kind"] == "crepe":
        tracker = import_module("biopitch.trackers.crepe").Crepe(weights=model["state_dict"], **options)
    else:
        tracker = import_module("biopitch.trackers.pesto").Pesto(model)
    tracker.slowdown = model["settings"].get("slowdown")
    return tracker


def refuse_if_seen(path: StrPath, model: Mapping[str, Any], calls: Iterable[Call]) -> None:
    """Stop a model from being scored on a call whose labels it was trained or stopped on."""
    seen = model["trained_on"]
    if seen is None:
        raise InputError(f"{path} does not list what it was trained on, so it cannot be scored; use biopitch track")
    spans = defaultdict(list)
    for role, audio, begin, end in zip(*(seen[name] for name in _PROVENANCE[4:]), strict=True):
        if role != "audio":
            spans[audio].append((begin, end))
    for call in calls:
        if any(begin < call.end_s and call.begin_s < end for begin, end in spans.get(call.audio_digest, ())):
            raise InputError(f"{path} was trained on the labels of {call.file}, so it cannot be scored on that call")
