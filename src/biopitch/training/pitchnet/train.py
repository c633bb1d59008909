"""Train the network on synthetic scenes, resumably, and export it to ONNX."""

import copy
import logging
from dataclasses import asdict, dataclass
from pathlib import Path

import onnx
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, smooth_l1_loss

from biopitch.io.files import atomic_write
from biopitch.trackers.pitchnet.features import N_CHANNELS
from biopitch.training.pitchnet.batches import N_FRAMES, Batch, training_batch
from biopitch.training.pitchnet.network import PitchNet

log = logging.getLogger(__name__)

_SAVE_EVERY = 500  # steps
_WARM_UP = 60  # steps
_COOLING_SHARE = 0.7  # of the steps, over which the learning rate falls to nearly nothing
_CLIPS_PER_PASS = 2  # so that a pass stays in the processor's cache
_SLOPE_WEIGHT = 0.25  # the slope only has to be good enough to link peaks
_MOMENTUM = 0.93
_WEIGHT_DECAY = 0.02
_AVERAGED_STEPS = 200  # the exported weights are a moving average over about this many


@dataclass(frozen=True)
class Schedule:
    steps: int
    clips: int
    learning_rate: float
    seed: int
    polishing: bool = False

    def rate_at(self, step: int) -> float:
        cooling = 0.01 + (1 - step / self.steps) / _COOLING_SHARE
        return self.learning_rate * min((step + 1) / _WARM_UP, 1.0, cooling)


def voices_loss(network: PitchNet, batch: Batch) -> float:
    """Leave the gradient of the loss per frame in the network. Each bin is a yes-or-no question of its own."""
    device = next(network.parameters()).device
    n_frames = batch.voices.shape[0] * batch.voices.shape[1]
    # Processors with bfloat16 instructions train twice as fast with them; others would be far slower.
    has_bfloat16 = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    total = 0.0
    parts = (torch.from_numpy(array).to(device).split(_CLIPS_PER_PASS) for array in batch)
    for features, voices, slopes, weights in zip(*parts, strict=True):
        with torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16):
            log_odds, found_slopes = network(features)
        presence = binary_cross_entropy_with_logits(log_odds, voices, weights, reduction="sum")
        slope = (smooth_l1_loss(found_slopes, slopes, reduction="none", beta=0.3) * voices * weights).sum()
        loss = (presence + _SLOPE_WEIGHT * slope) / n_frames
        loss.backward()
        total += loss.item()
    return total


def _orthogonalise(update: Tensor) -> Tensor:
    """Muon's Newton-Schulz iteration (Jordan et al. 2024), which evens out the singular values of an update."""
    x = update.reshape(len(update), -1)
    x = x / (x.norm() + 1e-12)
    for _ in range(5):
        gram = x @ x.T
        x = 3.4445 * x + (2.0315 * gram @ gram - 4.775 * gram) @ x
    return x.reshape(update.shape)


class _Run:
    """A network in training, with Muon on its inner layers and Adam on the rest."""

    def __init__(self, schedule: Schedule, device: str) -> None:
        torch.manual_seed(schedule.seed)
        self.schedule = schedule
        self.network = PitchNet().to(device)
        self.network.to(memory_format=torch.channels_last)
        self.average = copy.deepcopy(self.network).requires_grad_(False)
        is_inner = {p: p.ndim > 1 and p is not self.network.out.weight for p in self.network.parameters()}
        self.momenta = {p: torch.zeros_like(p) for p, inner in is_inner.items() if inner}
        self.adam = torch.optim.Adam([p for p, inner in is_inner.items() if not inner], betas=(0.9, 0.98))
        self.losses: list[float] = []

    def start_from(self, weights: Path) -> None:
        """Take the weights of an exported network."""
        saved = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in onnx.load(weights).graph.initializer}
        for network in (self.network, self.average):
            network.load_state_dict({name: torch.tensor(saved[name]) for name in network.state_dict()})

    def step(self) -> None:
        number = len(self.losses)
        rate = self.schedule.rate_at(number)
        batch = training_batch(self.schedule.seed, number, self.schedule.clips, polishing=self.schedule.polishing)
        self.network.zero_grad()
        loss = voices_loss(self.network, batch)
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 2.0, error_if_nonfinite=True)
        self.adam.param_groups[0]["lr"] = rate / 6
        self.adam.step()
        with torch.no_grad():
            for parameter, momentum in self.momenta.items():
                assert parameter.grad is not None
                momentum.lerp_(parameter.grad, 1 - _MOMENTUM)
                update = _orthogonalise(parameter.grad.lerp(momentum, _MOMENTUM))
                parameter.mul_(1 - _WEIGHT_DECAY * rate).sub_(rate * update)
            for mean, parameter in zip(self.average.parameters(), self.network.parameters(), strict=True):
                mean.lerp_(parameter, 1 / min(1 + number / 10, _AVERAGED_STEPS))
        self.losses.append(loss)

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


def export(network: PitchNet, path: Path) -> None:
    """Write the network as ONNX, for any number of frames and bins."""
    names = ["features", "log_odds", "slopes"]
    example = torch.zeros(1, N_FRAMES, 96, N_CHANNELS, device=next(network.parameters()).device)
    with atomic_write(path) as partial:
        torch.onnx.export(
            network,
            (example,),
            partial,
            input_names=names[:1],
            output_names=names[1:],
            dynamic_axes={name: {1: "frame", 2: "bin"} for name in names},
            dynamo=False,
        )
        onnx.checker.check_model(partial)


def train(
    weights: Path, checkpoint: Path, schedule: Schedule, device: str = "cpu", start: Path | None = None
) -> list[float]:
    """Write the ONNX model to ``weights``, and return each step's loss. A killed run resumes from ``checkpoint``.

    Training begins from the exported model ``start``, if there is one.
    """
    torch.set_flush_denormal(True)
    run = _Run(schedule, device)
    if start:
        run.start_from(start)
    if checkpoint.exists():
        run.resume(checkpoint)
    while len(run.losses) < schedule.steps:
        run.step()
        if len(run.losses) % _SAVE_EVERY == 0:
            run.save(checkpoint)
            log.info("step %d, loss %.3f", len(run.losses), sum(run.losses[-_SAVE_EVERY:]) / _SAVE_EVERY)
    export(run.average, weights)
    return run.losses
