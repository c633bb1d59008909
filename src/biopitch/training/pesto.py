"""Train PESTO on a taxon's audio. No annotation is read."""

import logging
import math

import numpy as np
import pandas as pd
import torch
from pesto.model import ConfidenceClassifier, Resnet1d

from biopitch.core.arrays import Floats
from biopitch.trackers.gpu import torch_device
from biopitch.trackers.pesto_format import EncoderParams, Hyperparameters, PestoCheckpoint, TransformParams
from biopitch.trackers.pesto_network import MAX_SHIFT, N_OUTPUTS, ConstantQ, build_encoder, music_checkpoint
from biopitch.trackers.saved import Model
from biopitch.training import pesto_losses as losses
from biopitch.training.pesto_range import N_BINS, calibrate, call_band, transform_for
from biopitch.training.resume import Checkpoint, round_steps
from biopitch.training.settings import PestoTraining, Taxa
from biopitch.training.stream import count_frames, excerpts

log = logging.getLogger(__name__)

# The network of pesto-pitch's mir-1k checkpoint.
ENCODER = EncoderParams(
    n_chan_input=1,
    n_chan_layers=[40, 30, 30, 10, 3],
    n_prefilt_layers=2,
    prefilt_kernel_size=15,
    residual=True,
    n_bins_in=N_BINS - 2 * MAX_SHIFT,
    output_dim=N_OUTPUTS,
    activation_fn="leaky",
    a_lrelu=0.3,
    p_dropout=0.2,
)
COLLAPSED_BELOW = 0.5  # share of calibration tones
_LOSSES = ("invariance", "shifted cross-entropy", "equivariance")
_SURVEY_FRAMES = 200  # to find the calls' band, and the background for the calibration


def draw(
    calls: pd.DataFrame, taxa: Taxa, transform: ConstantQ, n_frames: int, rng: np.random.Generator, *, loud: bool = True
) -> Floats:
    """Shuffled constant-Q frames from the loudest third of each clip, or from the quietest."""
    parts = []
    for excerpt in excerpts(calls, taxa, n_frames, rng, labels=False):
        n_candidates = max(64, 4 * excerpt.share)  # enough to tell the call from its background
        frames = transform(excerpt.samples, rng.permutation(excerpt.centres)[:n_candidates])
        # Sound that is always there, such as rumble, does not count as loud.
        power = 10 ** (frames / 10)
        excess = (power - 4 * np.quantile(power, 0.25, axis=0)).max(1)
        kept = np.argsort(-excess if loud else excess)[: max(1, len(frames) // 3)]
        parts.append(frames[rng.choice(kept, excerpt.share, replace=len(kept) < excerpt.share)])
    frames = np.concatenate(parts)
    return frames[rng.permutation(len(frames))[:n_frames]]


def _losses(encoder: Resnet1d, frames: torch.Tensor) -> torch.Tensor:
    """The three losses, in the order of ``_LOSSES``."""
    clean, shifted, shift = losses.views(frames)
    device = encoder.fc.weight.device
    disturbed = [losses.augment(losses.bury_background(view)) for view in (clean, shifted)]
    of_clean, of_disturbed, of_shifted = encoder(torch.cat([clean, *disturbed])[:, None].to(device)).chunk(3)
    shift = shift.to(device)
    return torch.stack(
        [
            losses.invariance(of_clean, of_disturbed),
            losses.shifted_cross_entropy(of_disturbed, of_shifted, shift),
            losses.equivariance(of_disturbed, of_shifted, shift),
        ]
    )


def _in_pesto_format(encoder: Resnet1d, params: TransformParams, offset_semitones: float) -> PestoCheckpoint:
    """What ``pesto.load_model`` reads. The confidence network is pesto's own, unchanged."""
    music = music_checkpoint("mir-1k_g7")["state_dict"]
    state = {f"confidence.{name}": music[f"confidence.{name}"] for name in ConfidenceClassifier().state_dict()}
    state |= {f"encoder.{name}": value.cpu() for name, value in encoder.state_dict().items()}
    state["shift"] = torch.tensor(offset_semitones)
    shifts = {"min_steps": -MAX_SHIFT, "max_steps": MAX_SHIFT}
    hparams = Hyperparameters(encoder=ENCODER, pitch_shift=shifts, reduction="alwa")
    return PestoCheckpoint(state_dict=state, hcqt_params=params, hparams=hparams)


def _train(
    encoder: Resnet1d, transform: ConstantQ, calls: pd.DataFrame, settings: PestoTraining, checkpoint: Checkpoint
) -> list[dict[str, float]]:
    """Train the encoder in place, at a learning rate that falls along a cosine. Returns the history."""
    seed, batch_size = settings.seed, settings.batch_size
    total_steps = settings.max_steps or math.ceil(settings.epochs * count_frames(calls, settings.taxa) / batch_size)
    optimiser = torch.optim.Adam(encoder.parameters())
    progress = checkpoint.load()
    if progress.step:
        encoder.load_state_dict(progress.weights)
        optimiser.load_state_dict(progress.optimiser)

    while progress.step < total_steps:
        # Seeded by the step, so that a resumed run draws what an unbroken one would.
        torch.manual_seed(seed + 1 + progress.step)
        rng = np.random.default_rng([seed, 0, progress.step])
        steps = min(round_steps(total_steps), total_steps - progress.step)
        frames = draw(calls, settings.taxa, transform, steps * batch_size, rng)
        seen = []
        for batch in torch.from_numpy(frames).split(batch_size):
            decay = float(np.cos(np.pi / 2 * progress.step / total_steps)) ** 2
            optimiser.param_groups[0]["lr"] = settings.learning_rate * decay
            parts = _losses(encoder, batch)
            norms = progress.gradient_norms.to(parts.device)
            weights, progress.gradient_norms = losses.balance(parts, encoder.fc.weight, norms)
            optimiser.zero_grad()
            (weights @ parts).backward()
            optimiser.step()
            seen.append(parts.tolist())
            progress.step += 1

        mean_losses = dict(zip(_LOSSES, np.mean(seen, 0).tolist(), strict=True))
        progress.history.append({"step": progress.step, **mean_losses})
        log.info("%s", progress.history[-1])
        progress.weights, progress.optimiser = encoder.state_dict(), optimiser.state_dict()
        checkpoint.save(progress)
    return progress.history


def self_supervise(calls: pd.DataFrame, settings: PestoTraining, checkpoint: Checkpoint) -> Model:
    """Train and calibrate a model for the one taxon in ``settings.taxa``."""
    device = torch_device()
    if calls.empty:
        return Model("pesto", problem="the taxon has no readable audio", facts={"n_calls": 0})
    (scale,) = settings.taxa.values()
    window_s = scale.window_ms / 1000 * scale.slowdown
    rng = np.random.default_rng([settings.seed, 1])
    band = call_band(excerpts(calls, settings.taxa, _SURVEY_FRAMES, rng, labels=False), window_s)
    params = transform_for(band, window_s, nyquist_hz=calls["rate"].median() / 2 / scale.slowdown)
    transform = ConstantQ(params)

    torch.manual_seed(settings.seed)
    encoder = build_encoder(ENCODER).to(device)
    history = _train(encoder, transform, calls, settings, checkpoint)

    rng = np.random.default_rng([settings.seed, 2])
    background = draw(calls, settings.taxa, transform, _SURVEY_FRAMES, rng, loud=False)
    offset_semitones, fit = calibrate(encoder.eval(), transform, band, background, rng)
    if fit < COLLAPSED_BELOW:
        log.warning("the model has collapsed: one offset fits only %.0f%% of the calibration tones", 100 * fit)
    fmin_hz, fmax_hz = (transform.bin_hz[[MAX_SHIFT, -MAX_SHIFT]] * scale.slowdown).tolist()
    facts = {
        "n_calls": len(calls),
        "steps": history[-1]["step"] if history else 0,
        "fmin_hz": fmin_hz,
        "fmax_hz": fmax_hz,
        "calibration_fit": fit,
        "collapsed": fit < COLLAPSED_BELOW,
    }
    trained = _in_pesto_format(encoder, params, offset_semitones)
    return Model("pesto", pesto_checkpoint=trained, facts=facts, history=history)
