"""Train the finder on synthetic field scenes."""

from pathlib import Path

import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits

from biopitch.analysis.finding.features import N_CHANNELS, Features
from biopitch.dsp.scales import N_BINS, STRIDES
from biopitch.training import fitting
from biopitch.training.finder.batches import N_FRAMES, Batch, training_batch
from biopitch.training.finder.network import FinderNet

_CLIPS_PER_PASS = 4  # so that a pass stays in the processor's cache
_ANY_BAND_WEIGHT = 2.0  # when a call sounds matters more than in just which bands
_SMALL_LOSS = 0.25  # per frame
_LIMIT_WEIGHT = 1.5
# Limits that cut off part of a call do more harm than ones with room to spare, so the limits are quantiles, not means.
_LIMIT_QUANTILES = (0.2, 0.8)


def calls_loss(network: nn.Module, batch: Batch) -> float:
    """Leave the gradient of the loss per frame in the network."""
    device = next(network.parameters()).device
    quantiles = torch.tensor(_LIMIT_QUANTILES, device=device)[:, None, None]
    total = 0.0
    parts = (torch.from_numpy(array).to(device).split(_CLIPS_PER_PASS) for array in batch)
    for *features, activity, weights, limits, limit_weights in zip(*parts, strict=True):
        with fitting.fast_arithmetic(device):
            log_odds, found_limits = network(*features)
        in_bands = binary_cross_entropy_with_logits(log_odds, activity, weights, reduction="none").sum((1, 2))
        in_any = binary_cross_entropy_with_logits(log_odds.amax(2), activity.amax(2), weights.amax(2), reduction="none")
        error = limits - found_limits
        pinball = (torch.maximum(quantiles * error, (quantiles - 1) * error) * limit_weights).sum((1, 2, 3))
        by_clip = (in_bands + _ANY_BAND_WEIGHT * in_any.sum(1) + _LIMIT_WEIGHT * pinball) / N_FRAMES
        # Under the root, one hopeless clip does not drown what the others teach.
        loss = torch.sqrt(by_clip + _SMALL_LOSS).sum() / len(batch.activity)
        loss.backward()
        total += loss.item()
    return total


def export(network: FinderNet, weights: Path) -> None:
    shapes = [(1, count, N_FRAMES // stride, N_BINS) for count, stride in zip(N_CHANNELS, STRIDES, strict=True)]
    inputs = dict(zip(Features._fields, map(torch.zeros, shapes), strict=True))
    fitting.export(network, weights, inputs, ["log_odds", "limits"], free_axes=[2])


def train(
    weights: Path, checkpoint: Path, schedule: fitting.Schedule, device: str = "cpu", start: Path | None = None
) -> list[float]:
    """Write the ONNX model to ``weights``, and return each step's loss."""
    network, losses = fitting.fit(FinderNet, training_batch, calls_loss, schedule, checkpoint, device, start)
    export(network, weights)
    return losses
