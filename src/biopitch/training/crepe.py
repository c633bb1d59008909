"""Fine-tune CREPE from its music weights."""

import logging
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from biopitch.core.arrays import Floats
from biopitch.trackers.compute import torch_device
from biopitch.trackers.crepe import BIN_CENTS, BIN_HZ, FRAME, cut_frames
from biopitch.trackers.crepe_network import Weights, logits, music_weights, prepare
from biopitch.training.resume import Checkpoint, round_steps
from biopitch.training.stream import Taxa, count_frames, excerpts, load_calls

log = logging.getLogger(__name__)

_VALIDATION_FRAMES = 1024


def out_of_range(f0_hz: Floats) -> np.ndarray:
    return (f0_hz < BIN_HZ[0]) | (f0_hz > BIN_HZ[-1])


def targets(f0_hz: Floats) -> Floats:
    """A Gaussian of 25 cents around each F0; all zeros where unvoiced."""
    distance = BIN_CENTS - 1200 * np.log2(f0_hz[:, None] / 10)
    return np.nan_to_num(np.exp(-0.5 * (distance / 25) ** 2)).astype("f4")


def count_labels(calls: pd.DataFrame, taxa: Taxa) -> tuple[int, int]:
    """Voiced frames, and those among them that CREPE cannot represent at the taxon's slow-down."""
    voiced = outside = 0
    for name, call in load_calls(calls, labels=True):
        taxon = taxa[calls.at[name, "taxon"]]
        f0_hz = call.reference(call.grid(taxon["window_ms"], taxon["step"])) / taxon["slowdown"]
        voiced, outside = voiced + int(np.isfinite(f0_hz).sum()), outside + int(out_of_range(f0_hz).sum())
    return voiced, outside


def draw(calls: pd.DataFrame, taxa: Taxa, n_frames: int, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
    """Shuffled frames and their targets, without labels that are out of range."""
    frames, f0_hz = [np.empty((0, FRAME), "f4")], [np.empty(0)]
    for excerpt in excerpts(calls, taxa, n_frames, rng, labels=True):
        usable = np.flatnonzero(~out_of_range(excerpt.f0_hz))
        if len(usable):
            chosen = rng.choice(usable, excerpt.share, replace=len(usable) < excerpt.share)
            frames.append(cut_frames(excerpt.samples, excerpt.centres[chosen]))
            f0_hz.append(excerpt.f0_hz[chosen])
    order = rng.permutation(sum(map(len, frames)))
    order = np.resize(order, n_frames) if len(order) else order
    return torch.from_numpy(np.concatenate(frames)[order]), torch.from_numpy(targets(np.concatenate(f0_hz)[order]))


def loss_of(weights: Weights, frames: Tensor, wanted: Tensor, batch_size: int) -> Tensor:
    layers, device = prepare(weights), weights["classifier.bias"].device
    outputs = torch.cat([logits(weights, layers, batch.to(device)) for batch in frames.split(batch_size)])
    return binary_cross_entropy_with_logits(outputs, wanted.to(device))


def trainable(weights: Weights) -> list[Tensor]:
    """Mark the parameters for training. Batch-norm statistics stay fixed, as in torchcrepe."""
    return [value.requires_grad_() for name, value in weights.items() if name.endswith((".weight", ".bias"))]


def _snapshot(weights: Weights) -> dict[str, Tensor]:
    return {name: value.detach().cpu().clone() for name, value in weights.items()}


def fine_tune(calls: pd.DataFrame, taxa: Taxa, settings: Mapping[str, Any], checkpoint: Checkpoint) -> dict[str, Any]:
    """Train on the calls whose ``role`` is ``train``, and keep the weights that do best on the ``validation`` ones.

    Returns ``state_dict``, ``history`` and ``facts``; or a ``problem`` if there is nothing to learn from.
    """
    train, held_out = (calls[calls["role"] == role] for role in ("train", "validation"))
    voiced, outside = count_labels(calls, taxa)
    facts = {"n_calls": len(calls), "n_labels": voiced, "n_labels_out_of_range": outside}
    if train.empty or held_out.empty or voiced == outside:
        too_few = "fewer than two labelled calls lie outside the scored groups"
        return {"problem": "every label is outside CREPE's range" if len(calls) > 1 else too_few, "facts": facts}
    seed, batch_size = settings["seed"], settings["batch_size"]
    total = min(settings["max_steps"] or 2**62, -(-settings["max_epochs"] * count_frames(train, taxa) // batch_size))
    state = checkpoint.load() or {"weights": music_weights(settings["capacity"]), "step": 0, "history": []}
    weights = {name: value.to(torch_device()) for name, value in state["weights"].items()}
    optimiser = torch.optim.Adam(trainable(weights), lr=settings["learning_rate"], fused=True)
    if state["step"]:
        optimiser.load_state_dict(state["optimiser"])
    validation = draw(held_out, taxa, _VALIDATION_FRAMES, np.random.default_rng([seed, 1]))
    while state["step"] < total and state["step"] - state.get("best_step", 0) < settings["patience_steps"]:
        steps = min(round_steps(total), total - state["step"])
        frames, wanted = draw(train, taxa, steps * batch_size, np.random.default_rng([seed, 0, state["step"]]))
        if not len(frames) or not len(validation[0]):
            return {"problem": "every training or validation label is outside CREPE's range", "facts": facts}
        losses = []
        for batch in zip(frames.split(batch_size), wanted.split(batch_size), strict=True):
            optimiser.zero_grad()
            loss = loss_of(weights, *batch, batch_size)
            loss.backward()
            optimiser.step()
            losses.append(loss.item())
        with torch.no_grad():
            held_out_loss = loss_of(weights, *validation, 32).item()
        state |= {"step": state["step"] + steps, "weights": _snapshot(weights), "optimiser": optimiser.state_dict()}
        state["history"].append({"step": state["step"], "train": float(np.mean(losses)), "validation": held_out_loss})
        log.info("%s", state["history"][-1])
        if held_out_loss < state.get("best_loss", np.inf):
            state |= {"best_loss": held_out_loss, "best_step": state["step"], "best": state["weights"]}
        checkpoint.save(state)
    if "best" not in state:
        return {"problem": "the loss is not a number; lower the learning rate", "facts": facts}
    facts |= {"steps": state["step"], "best_step": state["best_step"]}
    return {"state_dict": state["best"], "history": state["history"], "facts": facts}
