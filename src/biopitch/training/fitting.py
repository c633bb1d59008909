"""Fit one of our networks to synthetic scenes, resumably, and export it to ONNX."""

import copy
import logging
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from biopitch.io.files import atomic_write
from biopitch.trackers.gpu import flushing_denormals

log = logging.getLogger(__name__)

_SAVE_EVERY = 250  # steps
_WARM_UP = 60  # steps
_COOLING_SHARE = 0.7  # of the steps, over which the learning rate falls to nearly nothing
_MOMENTUM = 0.93
_WEIGHT_DECAY = 0.02
_AVERAGED_STEPS = 200  # the exported weights are a moving average over about this many


@dataclass(frozen=True)
class Schedule:
    steps: int
    clips: int  # in each step
    learning_rate: float
    seed: int

    def rate_at(self, step: int) -> float:
        cooling = 0.01 + (1 - step / self.steps) / _COOLING_SHARE
        return self.learning_rate * min((step + 1) / _WARM_UP, 1.0, cooling)


Network = TypeVar("Network", bound=nn.Module)
Batch = TypeVar("Batch")
Loss = Callable[[nn.Module, int], float]  # of one step's batch; it leaves the gradient in the network


def fast_arithmetic(device: torch.device) -> torch.autocast:
    """Processors with bfloat16 instructions train twice as fast with them; others would be far slower."""
    has_bfloat16 = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16)


def _orthogonalise(update: Tensor) -> Tensor:
    """Muon's Newton-Schulz iteration (Jordan et al. 2024), which evens out the singular values of an update."""
    x = update.reshape(len(update), -1)
    x = x / (x.norm() + 1e-12)
    with fast_arithmetic(x.device):
        for _ in range(5):
            gram = x @ x.T
            x = 3.4445 * x + (2.0315 * gram @ gram - 4.775 * gram) @ x
    return x.reshape(update.shape)


class _Run:
    """A network in training, with Muon on its inner layers, and Adam on its biases and the layers named ``*out``."""

    def __init__(self, network: nn.Module, schedule: Schedule) -> None:
        self.schedule = schedule
        self.network = network
        self.average = copy.deepcopy(network).requires_grad_(False)
        is_inner = {p: p.ndim > 1 and not name.endswith("out.weight") for name, p in network.named_parameters()}
        self.momenta = {p: torch.zeros_like(p) for p, inner in is_inner.items() if inner}
        self.adam = torch.optim.Adam([p for p, inner in is_inner.items() if not inner], betas=(0.9, 0.98))
        self.losses: list[float] = []

    def step(self, loss: Loss) -> None:
        number = len(self.losses)
        rate = self.schedule.rate_at(number)
        self.network.zero_grad()
        self.losses.append(loss(self.network, number))
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 2.0, error_if_nonfinite=True)
        self.adam.param_groups[0]["lr"] = rate / 6
        self.adam.step()
        with torch.no_grad():
            for parameter, momentum in self.momenta.items():
                assert parameter.grad is not None
                momentum.lerp_(parameter.grad, 1 - _MOMENTUM)
                update = _orthogonalise(parameter.grad.lerp(momentum, _MOMENTUM))
                parameter.mul_(1 - _WEIGHT_DECAY * rate).sub_(update, alpha=rate)
            for mean, parameter in zip(self.average.parameters(), self.network.parameters(), strict=True):
                mean.lerp_(parameter, 1 / min(1 + number / 10, _AVERAGED_STEPS))

    def save(self, path: Path) -> None:
        state = {
            "schedule": asdict(self.schedule),
            "network": self.network.state_dict(),
            "average": self.average.state_dict(),
            "momenta": list(self.momenta.values()),
            "adam": self.adam.state_dict(),
            "losses": self.losses,
        }
        with atomic_write(path) as partial:
            torch.save(state, partial)

    def resume(self, path: Path) -> None:
        """Take up a saved run, unless it had another schedule."""
        state = torch.load(path, weights_only=True)
        if state["schedule"] != asdict(self.schedule):
            return
        self.network.load_state_dict(state["network"])
        self.average.load_state_dict(state["average"])
        self.momenta = dict(zip(self.momenta, state["momenta"], strict=True))
        self.adam.load_state_dict(state["adam"])
        self.losses = state["losses"]


@flushing_denormals()
def fit(
    new_network: Callable[[], Network],
    training_batch: Callable[[int, int, int], Batch],  # from the seed, the step and the number of clips
    batch_loss: Callable[[nn.Module, Batch], float],
    schedule: Schedule,
    checkpoint: Path,
    device: str,
    start: Path | None,
) -> tuple[Network, list[float]]:
    """The trained network, and each step's loss. A killed run resumes from ``checkpoint``.

    Training begins from the exported model ``start``, if there is one.
    """
    torch.manual_seed(schedule.seed)
    network = new_network().to(device)
    if start:
        start_from(network, start)

    def loss(network: nn.Module, step: int) -> float:
        return batch_loss(network, training_batch(schedule.seed, step, schedule.clips))

    run = _Run(network.to(memory_format=torch.channels_last), schedule)
    if checkpoint.exists():
        run.resume(checkpoint)
    while len(run.losses) < schedule.steps:
        run.step(loss)
        if len(run.losses) % _SAVE_EVERY == 0:
            run.save(checkpoint)
            log.info("step %d, loss %.4f", len(run.losses), sum(run.losses[-_SAVE_EVERY:]) / _SAVE_EVERY)
    network.load_state_dict(run.average.state_dict())
    return network, run.losses


def start_from(network: nn.Module, weights: Path) -> None:
    """Take from an exported network, rounded or not, each layer that has the same name and shape."""
    saved = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in onnx.load(weights).graph.initializer}
    for name, parameter in network.state_dict().items():
        values = saved.get(name)
        if (rounded := saved.get(f"{name}_quantized")) is not None:
            scale = saved.get(f"{name}_scale", saved.get(f"{name}_quantized_scale"))
            values = (rounded.T * np.asarray(scale)).T
        if values is not None and values.shape == parameter.shape:
            parameter.copy_(torch.tensor(values))


def export(network: nn.Module, path: Path, inputs: dict[str, Tensor], outputs: list[str], free_axes: list[int]) -> None:
    """Write the network as ONNX. ``inputs`` are examples, whose ``free_axes`` may have any length."""
    device = next(network.parameters()).device
    with atomic_write(path) as partial:
        torch.onnx.export(
            network,
            tuple(example.to(device) for example in inputs.values()),
            partial,
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes={name: {axis: f"{name}_{axis}" for axis in free_axes} for name in inputs},
            dynamo=False,
        )
        onnx.checker.check_model(partial)
