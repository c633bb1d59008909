"""PESTO's self-supervised objective (Riou et al. 2023). Outputs are probabilities over 384 bins."""

import torch
from torch import Tensor
from torch.nn.functional import huber_loss, interpolate, pad

from biopitch.trackers.pesto_network import BINS_PER_OCTAVE, MAX_SHIFT

_ALPHA = 2 ** (1 / BINS_PER_OCTAVE)
_HUBER = 2 ** (1 / 6) - 1
_AUGMENT_CHANCE = 0.3
_BURY_CHANCE = 0.8
_NEPERS = 0.2302585  # natural-log units of power per decibel


def views(frames: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Each frame cropped; the same raised by a random number of bins; and that number."""
    shift = torch.randint(-MAX_SHIFT, MAX_SHIFT + 1, (len(frames),))
    index = torch.arange(MAX_SHIFT, frames.shape[1] - MAX_SHIFT) - shift[:, None]
    return frames[:, MAX_SHIFT:-MAX_SHIFT], frames.gather(1, index), shift


def augment(frames: Tensor) -> Tensor:
    """Sometimes add noise to the decibel values, and sometimes scale them."""

    def sometimes(low: float, high: float, otherwise: float) -> Tensor:
        drawn = torch.empty(len(frames), 1).uniform_(low, high)
        return torch.where(torch.rand(len(frames), 1) < _AUGMENT_CHANCE, drawn, otherwise)

    noisy = frames + sometimes(0.1, 2, 0) * frames.std(1, keepdim=True) * torch.randn_like(frames)
    return noisy * sometimes(0.5, 1.5, 1)


def bury_background(frames: Tensor) -> Tensor:
    """Usually add a noise floor, with a random slope, some way below each frame's peak.

    A recorder's band edge or a steady noise colour moves with an artificial shift just as
    pitch does, and following it satisfies every loss. That is how PESTO collapses on field
    recordings. With the background buried in the shifted views, only the call is left to follow.
    """
    count, bins = frames.shape
    slope = torch.empty(count, 1).uniform_(-6, 6) * torch.linspace(-1, 1, bins)
    peak = frames.amax(1, keepdim=True)
    depth = torch.empty(count, 1).uniform_(0.3, 1) * (peak - frames.quantile(0.6, dim=1, keepdim=True)).clamp(10, 40)
    ripple = interpolate(torch.randn(count, 1, bins // 4), bins, mode="linear")[:, 0]
    floor = peak - depth.clamp(min=9) + slope / 2 + 2 * ripple
    buried = torch.logaddexp(frames * _NEPERS, floor * _NEPERS) / _NEPERS
    return torch.where(torch.rand(count, 1) < _BURY_CHANCE, buried, frames)


def invariance(p: Tensor, q: Tensor) -> Tensor:
    """Symmetric cross-entropy. As in PESTO, softmax is applied again to what are already probabilities."""
    return -0.5 * (q.detach() * p.log_softmax(1) + p.detach() * q.log_softmax(1)).sum(1).mean()


def shifted_cross_entropy(original: Tensor, shifted: Tensor, shift: Tensor) -> Tensor:
    """``invariance`` once the shift is undone, with zeros beyond the ends."""
    index = torch.arange(original.shape[1] + 2 * MAX_SHIFT, device=shift.device) + MAX_SHIFT + shift[:, None]
    return invariance(pad(original, (MAX_SHIFT, MAX_SHIFT)), pad(shifted, (2 * MAX_SHIFT,) * 2).gather(1, index))


def equivariance(original: Tensor, shifted: Tensor, shift: Tensor) -> Tensor:
    """Huber loss between the ratio of the expected frequencies and the ratio that the shift implies."""
    bins = original.shape[1]
    frequency = _ALPHA ** (torch.arange(bins, device=original.device) - (bins - 1.0))
    ratio, wanted = (shifted @ frequency) / (original @ frequency), _ALPHA ** shift.float()
    return 0.5 * (huber_loss(ratio, wanted, delta=_HUBER) + huber_loss(1 / ratio, 1 / wanted, delta=_HUBER))


def balance(losses: Tensor, last_layer: Tensor, norms: Tensor) -> tuple[Tensor, Tensor]:
    """Weights that favour the losses with the smaller gradients, and the updated running gradient norms."""
    now = torch.stack([torch.autograd.grad(loss, last_layer, retain_graph=True)[0].norm() for loss in losses])
    norms = 0.999 * norms + 0.001 * now
    return 1 - norms / norms.sum(), norms
