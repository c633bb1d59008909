"""A small U-Net over time, in which the spectra of each window enter at their own pace."""

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, relu

from biopitch.analysis.finding.features import N_BANDS, N_CHANNELS


def _conv(width: int, dilation: int = 1) -> nn.Conv2d:
    return nn.Conv2d(width, width, 3, padding=(dilation, 1), dilation=(dilation, 1))


class _AcrossBands(nn.Module):
    """Tells each band what sounds in all the others, which parts a call from a knock and a near animal from a far."""

    def __init__(self, width: int, n_bands: int) -> None:
        super().__init__()
        self.gather = nn.Conv2d(width * n_bands, 64, 1)
        self.spread = nn.Conv2d(64, width, (3, 1), padding=(1, 0))

    def forward(self, x: Tensor) -> Tensor:
        in_a_row = x.permute(0, 2, 3, 1).flatten(2).unsqueeze(2).permute(0, 3, 1, 2)
        return x + self.spread(relu(self.gather(in_a_row)))


class FinderNet(nn.Module):
    """Maps ``Features``, with a first axis of clips, to two arrays.

    The first, by (clip, frame, band), is the log odds that the strongest part of a call lies there. The second, by
    (clip, 2, every fourth frame, band), is the octaves from that band to the lower and upper limits of the call.
    Each value depends on under 640 frames on either side.
    """

    def __init__(self) -> None:
        super().__init__()
        short, middle, long = N_CHANNELS
        self.short_in = nn.Conv2d(short, 16, (3, 8), (1, 6), padding=(1, 1))
        self.down_to_4 = nn.Conv2d(16, 32, (4, 1), (4, 1))
        self.middle_in = nn.Conv2d(middle, 16, (3, 4), (1, 2), padding=(1, 1))
        self.middle_to_bands = nn.Conv2d(16, 32, (3, 5), (1, 3), padding=(1, 1))
        self.at_4 = _conv(32)
        self.across_4 = _AcrossBands(32, N_BANDS)
        self.down_to_16 = nn.Conv2d(32, 64, (4, 2), (4, 2))
        self.long_in = nn.Conv2d(long, 16, (3, 4), (1, 2), padding=(1, 1))
        self.long_to_bands = nn.Conv2d(16, 64, (3, 8), (1, 6), padding=(1, 1))
        self.at_16 = nn.ModuleList([_conv(64), _conv(64, 2)])
        self.across_16 = _AcrossBands(64, N_BANDS // 2)
        self.down_to_64 = nn.Conv2d(64, 64, (4, 1), (4, 1))
        self.at_64 = nn.ModuleList([_conv(64), _conv(64, 2), _conv(64, 3)])
        self.across_64 = _AcrossBands(64, N_BANDS // 2)
        self.merge_16 = _conv(64)
        self.up_to_4 = nn.Conv2d(64, 32, 1)
        self.merge_4 = nn.ModuleList([_conv(32, 2), _conv(32)])
        self.up_to_1 = nn.Conv2d(32, 16, 1)
        self.merge_1 = _conv(16, 2)
        self.out = nn.Conv2d(16, 1, (3, 1), padding=(1, 0))
        self.limits_out = nn.Conv2d(32, 2, 1)

    def forward(self, short: Tensor, middle: Tensor, long: Tensor) -> tuple[Tensor, Tensor]:
        short, middle, long = (x.contiguous(memory_format=torch.channels_last) for x in (short, middle, long))
        by_1 = relu(self.short_in(short))
        by_4 = relu(self.down_to_4(by_1) + self.middle_to_bands(relu(self.middle_in(middle))))
        by_4 = self.across_4(by_4 + relu(self.at_4(by_4)))
        by_16 = relu(self.down_to_16(by_4) + self.long_to_bands(relu(self.long_in(long))))
        by_16 = self.across_16(by_16)
        for layer in self.at_16:
            by_16 = by_16 + relu(layer(by_16))
        by_64 = self.across_64(relu(self.down_to_64(by_16)))
        for layer in self.at_64:
            by_64 = by_64 + relu(layer(by_64))

        by_16 = by_16 + interpolate(by_64, scale_factor=(4.0, 1.0))
        by_16 = by_16 + relu(self.merge_16(by_16))
        by_4 = by_4 + interpolate(self.up_to_4(by_16), scale_factor=(4.0, 2.0))
        for layer in self.merge_4:
            by_4 = by_4 + relu(layer(by_4))
        by_1 = by_1 + interpolate(self.up_to_1(by_4), scale_factor=(4.0, 1.0))
        by_1 = by_1 + relu(self.merge_1(by_1))
        return 2 * self.out(by_1).float()[:, 0] - 3, self.limits_out(by_4).float()  # most cells hold no call
