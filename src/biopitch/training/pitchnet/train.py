"""Train the tracker's network on synthetic scenes."""

from pathlib import Path

import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits, smooth_l1_loss

from biopitch.trackers.pitchnet.features import N_CHANNELS
from biopitch.training import fitting
from biopitch.training.pitchnet.batches import Batch, training_batch
from biopitch.training.pitchnet.network import PitchNet
from biopitch.training.quantise import quantise

_CLIPS_PER_PASS = 4  # so that a pass stays in the processor's cache
_EXAMPLES = 40  # clips, for rounding
_SLOPE_WEIGHT = 0.25  # the slope only has to be good enough to link peaks
_GUESS_WEIGHT = 0.15  # a guess matters less than a voice that can be heard


def voices_loss(network: nn.Module, batch: Batch) -> float:
    """Leave the gradient of the loss per frame in the network. Each bin is a yes-or-no question of its own.

    Where no voice can be heard, the bins are also ranked, which leaves their odds low and makes the best a good guess.
    """
    device = next(network.parameters()).device
    n_frames = batch.voices.shape[0] * batch.voices.shape[1]
    total = 0.0
    parts = (torch.from_numpy(array).to(device).split(_CLIPS_PER_PASS) for array in batch)
    for features, voices, slopes, weights, guesses in zip(*parts, strict=True):
        with fitting.fast_arithmetic(device):
            log_odds, found_slopes = network(features.contiguous(memory_format=torch.channels_last))
        voicing = binary_cross_entropy_with_logits(log_odds, voices, weights, reduction="sum")
        slope = (smooth_l1_loss(found_slopes, slopes, reduction="none", beta=0.3) * voices * weights).sum()
        guess = -(guesses * log_odds.log_softmax(-1)).sum()
        loss = (voicing + _SLOPE_WEIGHT * slope + _GUESS_WEIGHT * guess) / n_frames
        loss.backward()
        total += loss.item()
    return total


def export(network: PitchNet, weights: Path) -> None:
    inputs = {"features": torch.zeros(1, N_CHANNELS, 80, 96)}
    fitting.export(network, weights, inputs, ["log_odds", "slopes"], free_axes=[2, 3])


def round_weights(weights: Path, rounded: Path, seed: int) -> None:
    quantise(weights, rounded, ({"features": training_batch(seed, step, 1).features} for step in range(_EXAMPLES)))


def train(
    weights: Path, checkpoint: Path, schedule: fitting.Schedule, device: str = "cpu", start: Path | None = None
) -> list[float]:
    """Write the ONNX model to ``weights``, and return each step's loss."""
    network, losses = fitting.fit(PitchNet, training_batch, voices_loss, schedule, checkpoint, device, start)
    export(network, weights)
    return losses
