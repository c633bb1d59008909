"""Fine-tune CREPE from its music weights."""

import logging
import math
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from biopitch.core.arrays import Bools, Floats
from biopitch.trackers import crepe_network as network
from biopitch.trackers.crepe_network import BIN_CENTS, BIN_HZ, Weights
from biopitch.trackers.gpu import torch_device
from biopitch.trackers.saved import Model
from biopitch.training.resume import Checkpoint, round_steps
from biopitch.training.settings import CrepeTraining, Taxa
from biopitch.training.stream import count_frames, excerpts, load_calls

log = logging.getLogger(__name__)

_TARGET_WIDTH_CENTS = 25  # as in Kim et al. 2018
_VALIDATION_FRAMES = 1024
_VALIDATION_BATCH = 32


class Examples(NamedTuple):
    frames: Tensor
    targets: Tensor


def out_of_range(f0_hz: Floats) -> Bools:
    return (f0_hz < BIN_HZ[0]) | (f0_hz > BIN_HZ[-1])


def targets(f0_hz: Floats) -> Floats:
    """A Gaussian around each F0; all zeros where unvoiced."""
    distance_cents = BIN_CENTS - 1200 * np.log2(f0_hz[:, None] / 10)
    return np.nan_to_num(np.exp(-0.5 * (distance_cents / _TARGET_WIDTH_CENTS) ** 2)).astype("f4")


def count_labels(calls: pd.DataFrame, taxa: Taxa) -> tuple[int, int]:
    """Voiced frames, and those among them that CREPE cannot represent at the taxon's slow-down."""
    n_voiced = n_outside = 0
    for taxon, call in load_calls(calls, labels=True):
        scale = taxa[taxon]
        f0_hz = call.reference(call.grid(scale.window_ms, scale.step)) / scale.slowdown
        n_voiced += int(np.isfinite(f0_hz).sum())
        n_outside += int(out_of_range(f0_hz).sum())
    return n_voiced, n_outside


def draw(calls: pd.DataFrame, taxa: Taxa, n_frames: int, rng: np.random.Generator) -> Examples:
    """Shuffled frames and their targets, without labels that are out of range. Empty if all are."""
    frames, f0_hz = [np.empty((0, network.FRAME), "f4")], [np.empty(0)]
    for excerpt in excerpts(calls, taxa, n_frames, rng, labels=True):
        usable = np.flatnonzero(~out_of_range(excerpt.f0_hz))
        if len(usable):
            chosen = rng.choice(usable, excerpt.share, replace=len(usable) < excerpt.share)
            frames.append(network.cut_frames(excerpt.samples, excerpt.centres[chosen]))
            f0_hz.append(excerpt.f0_hz[chosen])
    order = rng.permutation(sum(map(len, frames)))
    order = np.resize(order, n_frames) if len(order) else order
    return Examples(
        frames=torch.from_numpy(np.concatenate(frames)[order]),
        targets=torch.from_numpy(targets(np.concatenate(f0_hz)[order])),
    )


def loss_of(weights: Weights, frames: Tensor, wanted: Tensor, batch_size: int) -> Tensor:
    layers, device = network.prepare(weights), weights["classifier.bias"].device
    outputs = torch.cat([network.logits(weights, layers, batch.to(device)) for batch in frames.split(batch_size)])
    return binary_cross_entropy_with_logits(outputs, wanted.to(device))


def trainable(weights: Weights) -> list[Tensor]:
    """Mark the parameters for training. Batch-norm statistics stay fixed, as in torchcrepe."""
    return [value.requires_grad_() for name, value in weights.items() if name.endswith((".weight", ".bias"))]


def _train_round(weights: Weights, optimiser: torch.optim.Optimizer, examples: Examples, batch_size: int) -> float:
    """Take a step for each batch of the examples, and give the mean loss."""
    losses = []
    for frames, wanted in zip(examples.frames.split(batch_size), examples.targets.split(batch_size), strict=True):
        optimiser.zero_grad()
        loss = loss_of(weights, frames, wanted, batch_size)
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    return float(np.mean(losses))


def fine_tune(calls: pd.DataFrame, settings: CrepeTraining, checkpoint: Checkpoint) -> Model:
    """Train on the calls whose ``role`` is ``train``, and keep the weights that do best on the ``validation`` ones."""
    device, taxa, batch_size = torch_device(), settings.taxa, settings.batch_size
    train, held_out = calls[calls["role"] == "train"], calls[calls["role"] == "validation"]
    n_voiced, n_outside = count_labels(calls, taxa)
    facts: dict[str, float] = {"n_calls": len(calls), "n_labels": n_voiced, "n_labels_out_of_range": n_outside}
    if train.empty or held_out.empty:
        return Model("crepe", problem="fewer than two labelled calls lie outside the scored groups", facts=facts)
    if n_voiced == n_outside:
        return Model("crepe", problem="every label is outside CREPE's range", facts=facts)
    total_steps = math.ceil(settings.max_epochs * count_frames(train, taxa) / batch_size)
    total_steps = min(total_steps, settings.max_steps or total_steps)

    progress = checkpoint.load()
    start = progress.weights or network.music_weights(settings.capacity)
    weights = {name: value.to(device) for name, value in start.items()}
    optimiser = torch.optim.Adam(trainable(weights), lr=settings.learning_rate, fused=True)
    if progress.step:
        optimiser.load_state_dict(progress.optimiser)
    n_validation = min(_VALIDATION_FRAMES, max(1, count_frames(held_out, taxa)))  # more would only be repeats
    validation = draw(held_out, taxa, n_validation, np.random.default_rng([settings.seed, 1]))

    while progress.step < total_steps and progress.step - progress.best_step < settings.patience_steps:
        steps = min(round_steps(total_steps), total_steps - progress.step)
        # Seeded by the step, so that a resumed run draws what an unbroken one would.
        examples = draw(train, taxa, steps * batch_size, np.random.default_rng([settings.seed, 0, progress.step]))
        if not len(examples.frames) or not len(validation.frames):
            return Model("crepe", problem="every training or validation label is outside CREPE's range", facts=facts)
        train_loss = _train_round(weights, optimiser, examples, batch_size)
        with torch.no_grad():
            validation_loss = loss_of(weights, *validation, _VALIDATION_BATCH).item()

        progress.step += steps
        progress.weights = {name: value.detach().cpu().clone() for name, value in weights.items()}
        progress.optimiser = optimiser.state_dict()
        progress.history.append({"step": progress.step, "train": train_loss, "validation": validation_loss})
        log.info("%s", progress.history[-1])
        if validation_loss < progress.best_loss:
            progress.best_loss, progress.best_step = validation_loss, progress.step
            progress.best_weights = progress.weights
        checkpoint.save(progress)

    if progress.best_weights is None:
        return Model("crepe", problem="the loss is not a number; lower the learning rate", facts=facts)
    facts |= {"steps": progress.step, "best_step": progress.best_step}
    return Model("crepe", crepe_weights=progress.best_weights, facts=facts, history=progress.history)
