"""Train the network on synthetic scenes and export it to ONNX."""

import logging
from collections.abc import Iterator
from pathlib import Path

import onnx
import pandas as pd
import torch
from torch import Tensor
from torch.nn.functional import softplus

from biopitch.trackers.pitchnet.features import CHANNELS
from biopitch.training.pitchnet.network import PitchNet
from biopitch.training.pitchnet.scenes import FRAMES, training_batch

log = logging.getLogger(__name__)


def pitch_loss(logits: Tensor, true_bin: Tensor, weight: Tensor) -> Tensor:
    """Cross-entropy of voicing, plus that of the bin against a Gaussian of 25 cents."""
    voiced = true_bin.isfinite()
    distance = torch.arange(logits.shape[-1], device=logits.device) - true_bin.nan_to_num()[..., None]
    target = torch.softmax(-2 * distance**2, dim=-1)
    pitch = -(target * logits.log_softmax(-1)).sum(-1)
    odds = logits.logsumexp(-1)
    return (weight * torch.where(voiced, pitch + softplus(-odds), 0.7 * softplus(odds))).mean()


def _orthogonalise(update: Tensor) -> Tensor:
    """Muon's Newton-Schulz step, which evens out the singular values of a layer's update."""
    x = update.reshape(len(update), -1)
    x = x / (x.norm() + 1e-12)
    for _ in range(5):
        gram = x @ x.T
        x = 3.4445 * x + (2.0315 * gram @ gram - 4.775 * gram) @ x
    return x.reshape(update.shape)


def fit(network: PitchNet, *, steps: int, clips: int, learning_rate: float, seed: int) -> Iterator[float]:
    """Train in place, with Muon on the inner layers and Adam on the rest; yield each loss."""
    device = next(network.parameters()).device
    inner = [p for p in network.parameters() if p.ndim > 1 and len(p) > 1]
    adam = torch.optim.Adam([p for p in network.parameters() if p.ndim == 1 or len(p) == 1], betas=(0.9, 0.98))
    momenta = [torch.zeros_like(p) for p in inner]
    for step in range(steps):
        rate = learning_rate * min((step + 1) / 50, 1.0, 0.01 + 1.4 * (1 - step / steps))
        features, bins, weight = (torch.from_numpy(x).to(device) for x in training_batch(seed, step, clips))
        loss = pitch_loss(network(features.contiguous(memory_format=torch.channels_last)), bins, weight)
        network.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        adam.param_groups[0]["lr"] = rate / 6
        adam.step()
        with torch.no_grad():
            for parameter, momentum in zip(inner, momenta, strict=True):
                assert parameter.grad is not None
                momentum.lerp_(parameter.grad, 0.07)
                update = _orthogonalise(parameter.grad.lerp(momentum, 0.93))
                parameter.mul_(1 - 0.03 * rate).sub_(rate * update)
        yield loss.item()


def export(network: PitchNet, path: Path) -> None:
    """Write the network as ONNX, for any number of clips, frames and bins."""
    axes = {"features": {0: "clip", 2: "frame", 3: "bin"}, "logits": {0: "clip", 1: "frame", 2: "bin"}}
    example = torch.zeros(1, CHANNELS, FRAMES, 96, device=next(network.parameters()).device)
    torch.onnx.export(
        network, (example,), path, input_names=["features"], output_names=["logits"], dynamic_axes=axes, dynamo=False
    )
    onnx.checker.check_model(path)


def train(path: Path, *, steps: int, clips: int, learning_rate: float, seed: int) -> pd.DataFrame:
    """Train from scratch, write the ONNX model to ``path``, and return the loss curve."""
    torch.manual_seed(seed)
    torch.set_flush_denormal(True)
    network = PitchNet().to("cuda" if torch.cuda.is_available() else "cpu")
    network.to(memory_format=torch.channels_last)
    losses = []
    for loss in fit(network, steps=steps, clips=clips, learning_rate=learning_rate, seed=seed):
        losses.append(loss)
        if len(losses) % 200 == 0:
            log.info("step %d, loss %.3f", len(losses), sum(losses[-200:]) / 200)
    export(network, path)
    return pd.DataFrame({"step": range(1, steps + 1), "loss": losses})
