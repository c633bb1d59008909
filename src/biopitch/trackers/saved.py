"""Trained models on disk: tensors and plain data only, so that loading one runs no code."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import Literal, NamedTuple

import torch
from torch import Tensor

from biopitch.core.errors import InputError, is_machine_failure
from biopitch.core.version import __version__
from biopitch.io.calls import Call
from biopitch.io.files import StrPath, atomic_write
from biopitch.trackers.pesto_format import PestoCheckpoint

FORMAT_VERSION = 1


class SeenCall(NamedTuple):
    """A call that a model learnt from."""

    taxon: str
    file: str
    selection: str
    group: str
    role: str  # "train" or "validation"; or "audio", if its labels were not read
    audio_digest: str
    begin_s: float
    end_s: float


@dataclass(frozen=True)
class Model:
    """What a model's file holds. Where training could not succeed, that is a ``problem`` in place of weights."""

    kind: Literal["crepe", "pesto"]
    crepe_weights: dict[str, Tensor] | None = None
    pesto_checkpoint: PestoCheckpoint | None = None
    problem: str = ""
    facts: dict[str, float] = field(default_factory=dict)  # for the report, such as the number of steps
    history: list[dict[str, float]] = field(default_factory=list)  # the step and its losses, after each round
    slowdown: float | None = None  # None if it learnt from taxa at several
    trained_on: list[SeenCall] | None = None  # None if its file does not say


def save_model(path: StrPath, model: Model, settings: Mapping[str, object]) -> None:
    """``settings`` are those of the training, kept for the record."""
    calls = model.trained_on or []
    contents = {
        "format_version": FORMAT_VERSION,
        "biopitch_version": __version__,
        "kind": model.kind,
        "settings": {**settings, "slowdown": model.slowdown},
        "trained_on": {name: [getattr(call, name) for call in calls] for name in SeenCall._fields},
        "facts": model.facts,
        "history": model.history,
        "problem": model.problem,
        # pesto-pitch looks for its own keys at the top.
        **(model.pesto_checkpoint or {"state_dict": model.crepe_weights}),
    }
    save_tensors(path, contents)


def save_tensors(path: StrPath, contents: Mapping[str, object]) -> None:
    # Given a path, torch would write its name into the file.
    with atomic_write(path) as partial, partial.open("wb") as file:
        torch.save(contents, file)


def load_model(path: StrPath) -> Model:
    """A model of ours, or bare CREPE weights such as those that Best et al. published."""
    if not Path(path).is_file():
        raise InputError(f"{path}: no such model file")
    # Read apart from the parsing, which also reports a cut file as an OSError.
    content = BytesIO(Path(path).read_bytes())
    try:
        stored = torch.load(content, map_location="cpu", weights_only=True)
    except Exception as error:
        if is_machine_failure(error) and not isinstance(error, OSError):
            raise
        raise InputError(f"{path}: damaged, or holds more than weights and plain data, so it is not loaded") from None

    if isinstance(stored, dict) and "conv1_BN.running_mean" in stored:
        return Model("crepe", crepe_weights=stored)
    if not isinstance(stored, dict) or "format_version" not in stored:
        raise InputError(f"{path}: neither a biopitch model nor CREPE weights")
    if stored["format_version"] > FORMAT_VERSION:
        raise InputError(f"{path}: model format {stored['format_version']} needs a newer biopitch")

    pesto_checkpoint = None
    if "hcqt_params" in stored:
        pesto_checkpoint = PestoCheckpoint(
            state_dict=stored["state_dict"], hcqt_params=stored["hcqt_params"], hparams=stored["hparams"]
        )
    columns = [stored["trained_on"][name] for name in SeenCall._fields]
    return Model(
        kind=stored["kind"],
        crepe_weights=stored.get("state_dict") if stored["kind"] == "crepe" else None,
        pesto_checkpoint=pesto_checkpoint,
        problem=stored.get("problem", ""),
        facts=stored["facts"],
        history=stored.get("history", []),
        slowdown=stored["settings"].get("slowdown"),
        trained_on=[SeenCall(*row) for row in zip(*columns, strict=True)],
    )


def refuse_if_seen(path: StrPath, model: Model, calls: Iterable[Call]) -> None:
    """Stop a model from being scored on a call whose labels it was trained or stopped on."""
    if model.trained_on is None:
        raise InputError(f"{path} does not list what it was trained on, so it cannot be scored; use biopitch track")
    labelled_in: dict[str, list[SeenCall]] = defaultdict(list)
    for seen in model.trained_on:
        if seen.role != "audio":
            labelled_in[seen.audio_digest].append(seen)
    for call in calls:
        if any(seen.begin_s < call.end_s and call.begin_s < seen.end_s for seen in labelled_in[call.audio_digest]):
            raise InputError(f"{path} was trained on the labels of {call.file}, so it cannot be scored on that call")
