"""CREPE (Kim et al. 2018) with its convolutions done in the frequency domain.

Each layer is a Fourier transform along time, one matrix product per frequency, and
the inverse transform. The transforms are so short that they too are fastest as matrix
products, which leaves every array in the layout (time, frame, channel) with no copies.
Parameters have torchcrepe's names and shapes, and batch norm uses its stored statistics.
"""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor
from torch.nn.functional import linear, pad

from biopitch.core.arrays import Floats, Ints
from biopitch.trackers.compute import package_file

Weights = Mapping[str, Tensor]

RATE, FRAME = 16_000, 1024
BINS_PER_OCTAVE = 60
BIN_CENTS = 1997.3794084376191 + 20 * np.arange(360)  # above 10 Hz
BIN_HZ = 10 * 2 ** (BIN_CENTS / 1200)

_BATCH_NORM_EPS = 1e-3
# The first layer's 256 outputs are split into 8 interleaved sequences of 32. Each is a
# convolution with 16 taps over blocks of 32 samples, for which a transform of 40 is enough.
_PHASES, _BLOCK, _FIRST_SIZE = 8, 32, 40
_CACHE_CHANNELS = 2048  # first-layer channels, over all frames, that are worked on at once


class Layer(NamedTuple):
    """A layer's kernel spectrum, with bias, ReLU and batch norm folded to come after pooling."""

    spectrum: Tensor
    low: Tensor
    high: Tensor
    shift: Tensor


def cut_frames(samples: Floats, centres: Ints) -> Floats:
    """Frames around the given samples, with zero mean and unit variance."""
    frames = sliding_window_view(np.pad(samples, FRAME), FRAME)[centres + FRAME // 2]
    frames = frames - frames.mean(1, keepdims=True)
    return frames / np.maximum(frames.std(1, ddof=1, keepdims=True), 1e-10)


def music_weights(capacity: str) -> dict[str, Tensor]:
    """The weights that torchcrepe ships: ``full`` or ``tiny``."""
    weights: dict[str, Tensor] = torch.load(
        package_file("torchcrepe", f"assets/{capacity}.pth"), map_location="cpu", weights_only=True
    )
    return weights


@cache
def _fourier(size: int, first: int, count: int, device: torch.device, *, inverse: bool = False) -> Tensor:
    """Rows of cosine and sine, in turn for each frequency, at ``count`` positions from ``first``."""
    frequency = torch.arange(size // 2 + 1, dtype=torch.float64)[:, None]
    angle = 2 * torch.pi * frequency * torch.arange(first, first + count) / size
    basis = torch.stack([angle.cos(), angle.sin()], dim=1)
    if inverse:
        basis = basis * torch.where(frequency % (size // 2) == 0, 1, 2)[..., None] / size
    basis = basis.flatten(0, 1).float().to(device)
    return basis.T.contiguous() if inverse else basis


def _transform_size(length: int) -> int:
    return length + min(32, length)


def prepare(weights: Weights) -> list[Layer]:
    """Transform the kernels: once for tracking, at every step for training."""
    layers = []
    for number in range(1, 7):
        conv, norm = f"conv{number}", f"conv{number}_BN"
        scale = weights[f"{norm}.weight"] * torch.rsqrt(weights[f"{norm}.running_var"] + _BATCH_NORM_EPS)
        kernel = weights[f"{conv}.weight"][..., 0] * scale[:, None, None]
        channels, device = len(kernel), kernel.device
        if number == 1:
            taps = kernel.reshape(channels, -1, _BLOCK).permute(1, 2, 0)
            size, first = _FIRST_SIZE, 0
        else:
            length = 512 >> number
            first = max(-31, 1 - length)  # taps further out meet only padding
            taps, size = kernel[..., 31 + first : 31 + length].permute(2, 1, 0), _transform_size(length)
        spectrum = _fourier(size, first, len(taps), device) @ taps.reshape(len(taps), -1)
        # scale * relu(z + bias) is scale * z clamped on one side, plus a constant.
        bias = scale * weights[f"{conv}.bias"]
        layers.append(
            Layer(
                spectrum.view(size // 2 + 1, 2, -1, channels),
                low=torch.where(scale > 0, -bias, -torch.inf),
                high=torch.where(scale > 0, torch.inf, -bias),
                shift=bias + weights[f"{norm}.bias"] - scale * weights[f"{norm}.running_mean"],
            )
        )
    return layers


def _finish(layer: Layer, convolved: Tensor, length: int) -> Tensor:
    earlier, later = convolved.view(length // 2, 2, -1, len(layer.shift)).unbind(1)
    if convolved.requires_grad:  # the same, in operations whose gradients are cheap
        sign = torch.where(layer.high == torch.inf, 1.0, -1.0)
        limit = torch.where(sign > 0, layer.low, layer.high)
        pooled = earlier + (later - earlier).relu_()
        return torch.addcmul(layer.shift + limit, torch.addcmul(-sign * limit, pooled, sign).relu_(), sign)
    return torch.maximum(earlier, later).clamp_(layer.low, layer.high).add_(layer.shift)


def _forward_transform(x: Tensor) -> Tensor:
    length, frames, channels = x.shape
    return (_fourier(_transform_size(length), 0, length, x.device) @ x.flatten(1)).view(-1, 2, frames, channels)


def _first_layer(layer: Layer, frames: Tensor) -> Tensor:
    padded = pad(frames, (254, 254))
    blocks = padded.as_strided((_FIRST_SIZE, _PHASES, len(frames), _BLOCK), (_BLOCK, 4, padded.stride(0), 1))
    spectrum = _fourier(_FIRST_SIZE, 0, _FIRST_SIZE, frames.device) @ blocks.flatten(1)
    cos, sin = spectrum.view(-1, 2, _PHASES * len(frames), _BLOCK).unbind(1)
    rows = torch.cat([torch.cat([cos, sin], 2), torch.cat([sin, -cos], 2)], 1)
    product = torch.bmm(rows, layer.spectrum.flatten(1, 2))
    inverse = _fourier(_FIRST_SIZE, 0, 256 // _PHASES, frames.device, inverse=True)
    return _finish(layer, inverse @ product.view(inverse.shape[1], -1), 256)


def _convolve(layer: Layer, spectrum: Tensor, length: int) -> Tensor:
    rows = spectrum.flatten(1, 2)
    (cc, sc), (cs, ss) = (torch.bmm(rows, kernel).chunk(2, dim=1) for kernel in layer.spectrum.unbind(1))
    product = torch.stack([cc + ss, sc - cs], dim=1)
    inverse = _fourier(_transform_size(length), 0, length, spectrum.device, inverse=True)
    return _finish(layer, inverse @ product.view(inverse.shape[1], -1), length)


def scratch_for(layers: list[Layer], frames: int) -> Tensor:
    """Room for the largest intermediate array. Reusing it saves a quarter of the time on a CPU."""
    return layers[0].shift.new_empty((_transform_size(128) + 2) * frames * len(layers[0].shift))


def logits(weights: Weights, layers: list[Layer], frames: Tensor, scratch: Tensor | None = None) -> Tensor:
    """Log odds of the 360 pitch bins for normalised frames of 1,024 samples."""
    if scratch is None:
        spectrum = _forward_transform(_first_layer(layers[0], frames))
    else:
        channels = len(layers[0].shift)
        spectrum = scratch[: (_transform_size(128) + 2) * len(frames) * channels].view(-1, 2, len(frames), channels)
        step = _CACHE_CHANNELS // channels
        for chunk, place in zip(frames.split(step), spectrum.split(step, dim=2), strict=True):
            place.copy_(_forward_transform(_first_layer(layers[0], chunk)))
    x = _convolve(layers[1], spectrum, 128)
    for layer in layers[2:]:
        x = _convolve(layer, _forward_transform(x), len(x))
    return linear(x.transpose(0, 1).flatten(1), weights["classifier.weight"], weights["classifier.bias"])
