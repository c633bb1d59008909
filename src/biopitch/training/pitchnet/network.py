"""A small U-Net over time and log frequency, with each bin shown its harmonics."""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import pad, relu

from biopitch.trackers.pitchnet.features import BINS_PER_OCTAVE, N_CHANNELS

# A bin looks for support at its harmonics, and for signs that it is itself a harmonic or a subharmonic.
_PARTIALS = (1 / 3, 1 / 2, 2 / 3, 1, 3 / 2, 2, 5 / 2, 3, 4, 5, 6, 7)
# Later it looks for the voices that would explain it away.
_RIVALS = (1 / 5, 1 / 4, 1 / 3, 1 / 2, 2 / 3, 3 / 2, 2, 3)


class _StackShifts(torch.autograd.Function):
    """Copies of (clip, frame, bin, channel), shifted along the bins and joined as channels.

    Autograd's own gradient scatters a few numbers at a time, and takes a third of a step. This one gathers.
    """

    @staticmethod
    def forward(context: Any, x: Tensor, shifts: list[int]) -> Tensor:
        context.shifts = shifts
        return _stack_shifts(x, shifts)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        clips, frames, n_bins, width = gradient.shape
        shifts = torch.tensor(context.shifts, device=gradient.device)
        n_channels = width // len(shifts)
        readers = torch.arange(n_bins, device=gradient.device)[:, None] - shifts  # the bins that were shown each bin
        index = readers.clamp(0, n_bins - 1) * len(shifts) + torch.arange(len(shifts), device=gradient.device)
        gathered = gradient.reshape(clips * frames, -1, n_channels).index_select(1, index.flatten())
        exists = ((readers >= 0) & (readers < n_bins)).repeat_interleave(n_channels, dim=1)
        adder = torch.eye(n_channels, dtype=gradient.dtype, device=gradient.device).repeat(len(shifts), 1)
        return (gathered.reshape(clips, frames, n_bins, width) * exists.to(gradient.dtype)) @ adder, None


def _stack_shifts(x: Tensor, shifts: list[int]) -> Tensor:
    below, above = -min(shifts), max(shifts)
    index = torch.arange(x.shape[2], device=x.device)[:, None] + torch.tensor(shifts, device=x.device) + below
    stacked = pad(x, (0, 0, below, above)).index_select(2, index.flatten())
    return stacked.reshape(x.shape[0], x.shape[1], x.shape[2], -1)


def _at_ratios(x: Tensor, bins_per_octave: int, ratios: tuple[float, ...]) -> Tensor:
    """For each bin, the channels of the bins at these multiples of its frequency."""
    shifts = [round(bins_per_octave * math.log2(ratio)) for ratio in ratios]
    if x.requires_grad:
        return _StackShifts.apply(x.permute(0, 2, 3, 1), shifts).permute(0, 3, 1, 2)
    # The same, in copies of whole rows. onnxruntime takes five times as long to gather a few channels at a time.
    clips, _, frames, bins = x.shape
    below, above = -min(shifts), max(shifts)
    rows = pad(x, (below, above)).reshape(clips, -1, below + bins + above)
    shifted = torch.cat([rows[..., below + shift : shift - above or None] for shift in shifts], dim=1)
    return shifted.reshape(clips, -1, frames, bins)


def _plus_enlarged(fine: Tensor, coarse: Tensor, *, rectified: bool = False) -> Tensor:
    """Add each cell of ``coarse`` to the four of ``fine`` that it covers. In onnxruntime, resizing is far slower."""
    fine, coarse = fine.permute(0, 2, 3, 1), coarse.permute(0, 2, 3, 1)
    row_size = fine.shape[2] * fine.shape[3]
    total = fine.reshape(-1, 2, row_size) + torch.cat([coarse, coarse], dim=3).reshape(-1, 1, row_size)
    return (relu(total) if rectified else total).reshape_as(fine).permute(0, 3, 1, 2)


def _conv(n_in: int, n_out: int, *, stride: int = 1, dilation: int = 1) -> nn.Conv2d:
    return nn.Conv2d(n_in, n_out, 3, stride, padding=(dilation, 1), dilation=(dilation, 1))


class PitchNet(nn.Module):
    """Maps (clip, channel, frame, bin) to two arrays by (clip, frame, bin).

    They are the log odds that a voice has its F0 in the bin, and that voice's slope in bins per hop.
    """

    def __init__(self) -> None:
        super().__init__()
        self.first = _conv(N_CHANNELS, 16)
        self.partials = nn.Conv2d(16, 8, 1)
        self.comb = nn.Conv2d(8 * len(_PARTIALS), 32, 1)
        self.down_to_half = _conv(32, 32, stride=2)
        self.at_half = _conv(32, 32)
        self.down_to_quarter = _conv(32, 64, stride=2)
        self.at_quarter = nn.ModuleList(_conv(64, 64, dilation=dilation) for dilation in (1, 2, 4))
        self.whole_frame = nn.Conv2d(64, 64, (3, 1), padding=(1, 0))
        self.up_to_half = nn.Conv2d(64, 32, 1)
        self.merge = _conv(32, 32)
        self.claims = nn.Conv2d(32, 8, 1)
        self.rivals = nn.Conv2d(8 * len(_RIVALS), 32, 1)
        self.settle = _conv(32, 32)
        self.up_to_full = nn.Conv2d(32, 32, 1)
        self.narrow = nn.Conv2d(32, 16, 1)
        self.last = _conv(16, 16)
        self.out = nn.Conv2d(16, 2, 1)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        x = relu(self.first(features))
        full = relu(self.comb(_at_ratios(self.partials(x), BINS_PER_OCTAVE, _PARTIALS)))

        half = relu(self.down_to_half(full))
        half = half + relu(self.at_half(half))
        quarter = relu(self.down_to_quarter(half))
        quarter = quarter + relu(self.at_quarter[0](quarter))
        quarter = relu(quarter + self.whole_frame(quarter.amax(3, keepdim=True)))
        for layer in self.at_quarter[1:]:
            quarter = quarter + relu(layer(quarter))

        half = _plus_enlarged(half, self.up_to_half(quarter))
        half = half + relu(self.merge(half))
        half = relu(half + self.rivals(_at_ratios(self.claims(half), BINS_PER_OCTAVE // 2, _RIVALS)))
        half = half + relu(self.settle(half))

        full = relu(self.narrow(_plus_enlarged(full, self.up_to_full(half), rectified=True)))
        full = full + relu(self.last(full))
        out = self.out(full).float()
        return 4 * out[:, 0] - 5, out[:, 1]  # few bins hold a voice, so the odds start low
