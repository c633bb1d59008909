"""A small U-Net over time and log frequency, with each bin shown its harmonics."""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, pad, relu

from biopitch.trackers.pitchnet.features import BINS_PER_OCTAVE, CHANNELS

_RATIOS = (1 / 3, 1 / 2, 2 / 3, 1, 3 / 2, 2, 5 / 2, 3, 4, 5, 6, 7)


def _stack_harmonics(x: Tensor, bins_per_octave: int, ratios: tuple[float, ...]) -> Tensor:
    shifts = [round(bins_per_octave * math.log2(ratio)) for ratio in ratios]
    below, above = -min(shifts), max(shifts)
    index = torch.arange(x.shape[3])[:, None] + torch.tensor(shifts) + below
    padded = pad(x.permute(0, 2, 3, 1), (0, 0, below, above))
    stacked = padded.index_select(2, index.flatten().to(x.device))
    return stacked.reshape(x.shape[0], x.shape[2], x.shape[3], -1).permute(0, 3, 1, 2)


def _conv(n_in: int, n_out: int, *, stride: int = 1, dilation: int = 1) -> nn.Conv2d:
    return nn.Conv2d(n_in, n_out, 3, stride, padding=(dilation, 1), dilation=(dilation, 1))


class PitchNet(nn.Module):
    """Maps (clip, channel, frame, bin) to (clip, frame, bin) log odds against "unvoiced".

    Both frame and bin counts must be multiples of 4.
    """

    def __init__(self) -> None:
        super().__init__()
        self.first = _conv(CHANNELS, 16)
        self.second = _conv(16, 16)
        self.partials = nn.Conv2d(16, 8, 1)
        self.comb = nn.Conv2d(8 * len(_RATIOS), 24, 1)
        self.down1 = _conv(24, 32, stride=2)
        self.middle = _conv(32, 32)
        self.down2 = _conv(32, 48, stride=2)
        self.deep = nn.ModuleList(_conv(48, 48, dilation=dilation) for dilation in (1, 2, 4))
        self.rivals = nn.Conv2d(48 * 5, 48, 1)
        self.whole = nn.Conv2d(48, 48, (3, 1), padding=(1, 0))
        self.up2 = nn.Conv2d(48, 32, 1)
        self.merge = _conv(32, 32)
        self.up1 = nn.Conv2d(32, 24, 1)
        self.last = _conv(24, 16)
        self.out = _conv(16, 1)

    def forward(self, x: Tensor) -> Tensor:
        x = relu(self.first(x))
        x = x + relu(self.second(x))
        fine = relu(self.comb(_stack_harmonics(self.partials(x), BINS_PER_OCTAVE, _RATIOS)))
        half = relu(self.down1(fine))
        half = half + relu(self.middle(half))
        deep = relu(self.down2(half))
        deep = deep + relu(self.deep[0](deep))
        rivals = _stack_harmonics(deep, BINS_PER_OCTAVE // 4, (1 / 3, 1 / 2, 1, 2, 3))
        deep = relu(deep + self.rivals(rivals) + self.whole(deep.amax(3, keepdim=True)))
        for layer in self.deep[1:]:
            deep = deep + relu(layer(deep))
        half = half + interpolate(self.up2(deep), scale_factor=2.0)
        half = half + relu(self.merge(half))
        fine = fine + interpolate(self.up1(half), scale_factor=2.0)
        return 4 * self.out(relu(self.last(fine)))[:, 0] - 5
