"""Choose the channel that holds a call. Channels are never mixed, since those out of phase would cancel."""

import math
from collections.abc import Iterable

import numpy as np

from biopitch.core.arrays import Floats

_WIND_HZ = 300.0  # wind, handling noise and hum have most of their power below this
_CLEARLY_MORE = 2.0  # a ratio of powers that two microphones of one kind do not show for background alone
_FADED_SHARE = 0.05  # of each end, so that loud sound outside the band does not leak into it


def channel_powers(blocks: Iterable[Floats], rate: float, low_hz: float, high_hz: float) -> Floats:
    """Each channel's power between two frequencies, from blocks shaped (channels, samples).

    Where both limits are NaN, sound above the wind decides, unless the channels are alike there.
    """
    has_limits = not (math.isnan(low_hz) and math.isnan(high_hz))
    low_hz = low_hz if low_hz > 0 else 0.0
    high_hz = high_hz if high_hz > low_hz else math.inf
    in_band, above_wind = [], []
    for block in blocks:
        n_samples = block.shape[1]
        centred = block - block.mean(axis=1, keepdims=True)
        n_fft = 2 ** math.ceil(math.log2(n_samples))
        power = np.abs(np.fft.rfft(centred * _fade(n_samples), n_fft)) ** 2 / n_fft
        frequency_hz = np.fft.rfftfreq(n_fft, 1 / rate)
        half_bin_hz = rate / n_fft / 2
        inside = (frequency_hz >= low_hz - half_bin_hz) & (frequency_hz <= high_hz + half_bin_hz)
        in_band.append(power[:, inside].sum(axis=1, dtype=float))
        above_wind.append(power[:, frequency_hz > _WIND_HZ].sum(axis=1, dtype=float))
    total, clear = np.sum(in_band, axis=0), np.sum(above_wind, axis=0)
    if not has_limits and clear.max() > _CLEARLY_MORE * clear[total.argmax()]:
        return clear
    return total


def _fade(n_samples: int) -> Floats:
    from_edge = np.minimum(np.arange(n_samples), np.arange(n_samples)[::-1]) + 0.5
    rise = np.minimum(1, from_edge / (_FADED_SHARE * n_samples))
    return (np.sin(np.pi / 2 * rise) ** 2).astype("f4")
