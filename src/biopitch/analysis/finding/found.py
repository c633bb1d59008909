"""A call that the finder has boxed, and what the spectra say of it."""

import math
from dataclasses import dataclass, replace

import numpy as np

from biopitch.analysis.finding.cutting import Cut
from biopitch.core.box import Band, Box
from biopitch.dsp.front_end import Analysis
from biopitch.dsp.scales import Scale

_STRONG = 0.1  # of the strongest bin's power: the bins within 10 dB give a call's level
_BAND_RANGE = 10 ** (-27 / 10)  # likewise, for its band
_PLAIN = 8  # times the background
_MARGIN = 1.12  # for a call's faint ends
_STACK_RATIO = 2.6  # a band this wide holds more than one sweep
_LONG_FRAMES = 12  # a call that lasts this long shows best under the middle window


@dataclass(frozen=True)
class FoundCall:
    box: Box  # with all four limits
    score: float  # the probability that it is a call
    above_background_db: float  # in its strongest frequencies
    level_db: float  # there, for comparison with other calls of the same sound
    core: Band  # where it is strongest
    centre_hz: float  # of its power there
    scale: Scale  # at which it was found


def describe(cut: Cut, analysis: Analysis) -> FoundCall:
    scale = analysis.scale
    window = analysis.window_for(math.sqrt(cut.core.low_hz * cut.core.high_hz))
    excess, steady = analysis.foreground(analysis.frames(cut.box.begin_s, cut.box.end_s), window)
    density = np.maximum(excess.mean(0), steady / 100, dtype=float) * scale.touches(cut.core)
    width_hz = scale.width_hz * (density >= _STRONG * density.max())
    power = density * width_hz
    centre_hz = 2 ** (power @ np.log2(scale.hz) / power.sum())
    above_db = 10 * math.log10(power.sum() / (steady @ width_hz))
    return FoundCall(cut.box, cut.score, above_db, 10 * math.log10(power.sum()), cut.core, float(centre_hz), scale)


def with_plain_band(call: FoundCall, analysis: Analysis) -> FoundCall:
    """Narrow the network's limits to the partials that plainly show, but keep room for a stack's fundamental."""
    scale, box, core = analysis.scale, call.box, call.core
    frames = analysis.frames(box.begin_s, box.end_s)
    window = max(analysis.window_for(core.low_hz), int(len(frames) >= _LONG_FRAMES))
    excess, steady = analysis.foreground(frames, window)
    low_hz, high_hz = limits = Band(min(box.low_hz, core.low_hz), max(box.high_hz, core.high_hz))
    highest = excess.max(0) * scale.touches(limits)
    if len(plain_hz := scale.hz[(highest > _PLAIN * steady) & (highest > _BAND_RANGE * highest.max())]):
        is_stack = plain_hz[-1] > _STACK_RATIO * plain_hz[0]
        low_hz, high_hz = min(plain_hz[0] / _MARGIN, low_hz if is_stack else math.inf), plain_hz[-1] * _MARGIN
    return replace(call, box=replace(box, low_hz=float(low_hz), high_hz=float(high_hz)))
