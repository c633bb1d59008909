"""Train PESTO on a taxon's audio. No annotation is read."""

import logging
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import torch
from pesto.model import ConfidenceClassifier

from biopitch.core.arrays import Floats
from biopitch.trackers.compute import torch_device
from biopitch.trackers.pesto_network import MAX_SHIFT, ConstantQ, build_encoder, music_checkpoint
from biopitch.training import pesto_losses as losses
from biopitch.training.pesto_range import N_BINS, calibrate, call_band, transform_for
from biopitch.training.resume import Checkpoint, round_steps
from biopitch.training.stream import Taxa, count_frames, excerpts

log = logging.getLogger(__name__)

ENCODER = {
    "n_chan_input": 1,
    "n_chan_layers": [40, 30, 30, 10, 3],
    "n_prefilt_layers": 2,
    "prefilt_kernel_size": 15,
    "residual": True,
    "n_bins_in": N_BINS - 2 * MAX_SHIFT,
    "output_dim": 384,
    "activation_fn": "leaky",
    "a_lrelu": 0.3,
    "p_dropout": 0.2,
}
COLLAPSED_BELOW = 0.5  # share of calibration tones
_LOSSES = ("invariance", "shifted cross-entropy", "equivariance")


def draw(
    calls: pd.DataFrame, taxa: Taxa, transform: ConstantQ, n_frames: int, rng: np.random.Generator, *, loud: bool = True
) -> Floats:
    """Shuffled constant-Q frames from the louder part of each clip, or from the quieter."""
    parts = []
    for excerpt in excerpts(calls, taxa, n_frames, rng, labels=False):
        frames = transform(excerpt.samples, rng.permutation(excerpt.centres)[: max(64, 4 * excerpt.share)])
        # Sound that is always there, such as rumble, does not count as loud.
        power = 10 ** (frames / 10)
        excess = (power - 4 * np.quantile(power, 0.25, axis=0)).max(1)
        kept = np.argsort(-excess if loud else excess)[: max(1, len(frames) // 3)]
        parts.append(frames[rng.choice(kept, excerpt.share, replace=len(kept) < excerpt.share)])
    frames = np.concatenate(parts)
    return frames[rng.permutation(len(frames))[:n_frames]]


def _losses(encoder: Any, frames: torch.Tensor) -> torch.Tensor:
    clean, shifted, shift = losses.views(frames)
    device = encoder.fc.weight.device
    disturbed = [losses.augment(losses.bury_background(view)) for view in (clean, shifted)]
    y, u, v = encoder(torch.cat([clean, *disturbed])[:, None].to(device)).chunk(3)
    shift = shift.to(device)
    return torch.stack(
        [losses.invariance(y, u), losses.shifted_cross_entropy(u, v, shift), losses.equivariance(u, v, shift)]
    )


def _in_pesto_format(encoder: Any, params: Mapping[str, Any], shift: float) -> dict[str, Any]:
    """What ``pesto.load_model`` reads. The confidence network is pesto's own, unchanged."""
    confidence = music_checkpoint("mir-1k_g7")["state_dict"]
    state = {f"confidence.{name}": confidence[f"confidence.{name}"] for name in ConfidenceClassifier().state_dict()}
    state |= {f"encoder.{name}": value.cpu() for name, value in encoder.state_dict().items()}
    shifts = {"min_steps": -MAX_SHIFT, "max_steps": MAX_SHIFT}
    return {
        "state_dict": {**state, "shift": torch.tensor(shift)},
        "hcqt_params": dict(params),
        "hparams": {"encoder": ENCODER, "pitch_shift": shifts, "reduction": "alwa"},
    }


def self_supervise(
    calls: pd.DataFrame, taxa: Taxa, settings: Mapping[str, Any], checkpoint: Checkpoint
) -> dict[str, Any]:
    """Train and calibrate a model for the one taxon in ``taxa``."""
    if calls.empty:
        return {"problem": "the taxon has no readable audio", "facts": {"n_calls": 0}}
    (taxon,) = taxa.values()
    seed, batch_size, window_s = settings["seed"], settings["batch_size"], taxon["window_ms"] / 1000 * taxon["slowdown"]
    band = call_band(excerpts(calls, taxa, 200, np.random.default_rng([seed, 1]), labels=False), window_s)
    params = transform_for(band, window_s, calls["rate"].median() / 2 / taxon["slowdown"])
    transform = ConstantQ(params)
    total = settings["max_steps"] or -(-settings["epochs"] * count_frames(calls, taxa) // batch_size)

    torch.manual_seed(seed)
    encoder = build_encoder(ENCODER).to(torch_device())
    optimiser = torch.optim.Adam(encoder.parameters())
    state = checkpoint.load() or {"step": 0, "history": [], "norms": torch.tensor([1.0, 0.0, 1.0])}
    if state["step"]:
        encoder.load_state_dict(state["weights"])
        optimiser.load_state_dict(state["optimiser"])
    while state["step"] < total:
        torch.manual_seed(seed + 1 + state["step"])
        steps = min(round_steps(total), total - state["step"])
        frames = draw(calls, taxa, transform, steps * batch_size, np.random.default_rng([seed, 0, state["step"]]))
        seen = []
        for batch in torch.from_numpy(frames).split(batch_size):
            optimiser.param_groups[0]["lr"] = (
                settings["learning_rate"] * float(np.cos(np.pi / 2 * state["step"] / total)) ** 2
            )
            parts = _losses(encoder, batch)
            weights, state["norms"] = losses.balance(parts, encoder.fc.weight, state["norms"].to(parts.device))
            optimiser.zero_grad()
            (weights @ parts).backward()
            optimiser.step()
            seen.append(parts.tolist())
            state["step"] += 1
        state["history"].append({"step": state["step"], **dict(zip(_LOSSES, np.mean(seen, 0).tolist(), strict=True))})
        log.info("%s", state["history"][-1])
        checkpoint.save(state | {"weights": encoder.state_dict(), "optimiser": optimiser.state_dict()})

    rng = np.random.default_rng([seed, 2])
    shift, fit = calibrate(encoder.eval(), transform, band, draw(calls, taxa, transform, 200, rng, loud=False), rng)
    low, high = transform.bin_hz[[MAX_SHIFT, -MAX_SHIFT]] * taxon["slowdown"]
    facts = {"n_calls": len(calls), "steps": total, "fmin_hz": float(low), "fmax_hz": float(high)}
    facts |= {"calibration_fit": fit, "collapsed": fit < COLLAPSED_BELOW}
    if facts["collapsed"]:
        log.warning("the model has collapsed: one offset fits only %.0f%% of the calibration tones", 100 * fit)
    return {**_in_pesto_format(encoder, params, shift), "history": state["history"], "facts": facts}
