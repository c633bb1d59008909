"""Where in frequency, and at which time scale, to look for calls like those that a user has marked."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np

from biopitch.analysis.finding.activity import read_activity
from biopitch.analysis.finding.finder import searched
from biopitch.analysis.learning.cutter import N_INPUTS, Cutter
from biopitch.analysis.learning.marks import Marks
from biopitch.core.arrays import evenly_spread
from biopitch.core.box import Band, Box
from biopitch.core.errors import InputError
from biopitch.core.sound import Sound
from biopitch.dsp.front_end import Analysis
from biopitch.io.audio import Recording

_SAMPLE = 40  # calls that settle the band and the scales
_CLEAR = 4  # times the noise floor, which a call's mean power must reach in some bin
_BAND_RANGE = 10 ** (-22 / 10)  # a call's band holds its bins down to this share of the strongest,
_BAND_MARGIN = 2**0.5  # and this much more
_FEWEST_FRAMES = 6  # of a call, for a scale to be tried where a faster one shows it
_RECOGNISED = 0.3  # the mean probability in its box at which the network has taken a sound for a call
_ODD_PERCENT = 5  # of many calls; their bands and scales are left out


class _Clear(NamedTuple):
    analysis: Analysis
    band: Band
    own_power: float  # in the frequencies that suit the scale


def _clear_views(sound: Sound, box: Box) -> list[_Clear]:
    """The scales at which something in the box rises above the noise."""
    views: list[_Clear] = []
    for analysis in searched(sound, box.band):
        scale, frames = analysis.scale, analysis.frames(box.begin_s, box.end_s)
        window = analysis.window_for(np.sqrt(max(box.band.low_hz, scale.hz[0]) * min(box.band.high_hz, scale.hz[-1])))
        density = analysis.spectra(frames, window).mean.mean(0) * scale.touches(box.band)
        floor = analysis.background_at((frames.start + frames.stop) / 2).floor[window]
        power = density * scale.width_hz * (density > _CLEAR * floor)
        if power.any() and (len(frames) >= _FEWEST_FRAMES or not views):
            low_hz, high_hz = scale.hz[np.flatnonzero(power > _BAND_RANGE * power.max())[[0, -1]]].tolist()
            band = Band(low_hz / _BAND_MARGIN, high_hz * _BAND_MARGIN).within(box.band)
            views.append(_Clear(analysis, band, power[scale.touches(Band(scale.low_hz, scale.high_hz))].sum()))
    return views


def as_examples(file: str, recording: Recording, boxes: Sequence[Box]) -> list[Marks]:
    """A few boxes as wanted calls, less any in which nothing rises above the noise."""
    channels = {box: recording.channel_for(box) for box in sorted(boxes, key=lambda box: box.begin_s)}
    marks = []
    for channel in sorted(set(channels.values())):
        sound = recording.sound(channel)
        wanted = [box for box in channels if channels[box] == channel and _clear_views(sound, box)]
        marks.append(Marks(file, partial(recording.sound, channel), wanted))
    return marks


def untrained_cutter(marks: Sequence[Marks]) -> Cutter:
    """One that cuts as the finder does, in the band of the wanted calls and at their scales."""
    wanted = [(each, box) for each in marks for box in each.wanted]
    scales: Counter[str] = Counter()
    bands = []
    for each, pairs in groupby(evenly_spread(wanted, _SAMPLE), key=lambda pair: pair[0]):
        sound = each.open()
        for _, box in pairs:
            if views := _clear_views(sound, box):
                best = max(views, key=lambda view: (_probability(view, box), view.own_power)) if views[1:] else views[0]
                scales[best.analysis.scale.name] += 1
                bands.append(best.band)
    if not bands:
        raise InputError("nothing rises above the background in the box of any wanted call; check the times and files")
    lows_hz, highs_hz = np.transpose(bands)
    return Cutter(
        scales=tuple(sorted(name for name, count in scales.items() if 100 * count > 2 * _ODD_PERCENT * len(bands))),
        band=(
            np.percentile(lows_hz, _ODD_PERCENT, method="lower"),
            np.percentile(highs_hz, 100 - _ODD_PERCENT, method="higher"),
        ),
        length_s=float(np.median([box.duration_s for _, box in wanted])),
        coefficients=np.zeros(N_INPUTS),
    )


def _probability(view: _Clear, box: Box) -> float:
    activity = read_activity(view.analysis, view.analysis.frames(box.begin_s, box.end_s), box.band)
    return max(float(activity.probability.max(1).mean()), _RECOGNISED)
