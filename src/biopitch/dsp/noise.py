"""The front end's background at one moment, as one spectrum across its scales."""

from typing import NamedTuple

import numpy as np

from biopitch.core.arrays import Floats
from biopitch.core.box import Band, Box
from biopitch.core.sound import Sound
from biopitch.dsp.front_end import analyse
from biopitch.dsp.scales import AUDIBLE, BINS_PER_OCTAVE, FEWEST_FRAMES, INFRASOUND, ULTRASOUND, Scale

_RECORDED = 0.97  # of the Nyquist frequency; a bin that reaches beyond it reads too low
_BIN_SHARE = 2 ** (1 / BINS_PER_OCTAVE) - 1  # of its frequency: the width of a bin
_BAND_STEPS = np.linspace(0, 1, 257)  # over which a band is summed: finer than the bins of eight octaves
_HUM = 2  # times the floor; a lower peak is the estimate's own ripple


class Noise(NamedTuple):
    """Power per hertz, at rising frequencies."""

    hz: Floats
    floor: Floats  # without any tones
    steady: Floats  # with hum and drones

    def at(self, hz: Floats, power: Floats) -> Floats:
        """One of the spectra at other frequencies."""
        return np.exp(np.interp(hz, self.hz, np.log(power)))

    def steady_power(self, low_hz: float, high_hz: float) -> float:
        """The mean square of all that is steady in a band."""
        low_hz = max(low_hz, min(self.hz[0], high_hz / 2))
        edges_hz = low_hz * (high_hz / low_hz) ** _BAND_STEPS
        return float(self.at(np.sqrt(edges_hz[1:] * edges_hz[:-1]), self.steady) @ (edges_hz[1:] - edges_hz[:-1]))

    def hum_near(self, hz: Floats, bandwidth_hz: float) -> Floats:
        """The steady tones over the floor, as a filter of this bandwidth sees them at each of some frequencies."""
        tones = (self.steady > self.floor).nonzero()[0]
        width_hz = ((self.steady / self.floor - 1) * self.hz * _BIN_SHARE)[tones]
        return np.exp(-np.pi * ((hz[:, None] - self.hz[tones]) / bandwidth_hz) ** 2) @ width_hz / bandwidth_hz


def _scales_for(sound: Sound, box: Box) -> list[Scale]:
    """From slow to fast, as few as cover the box's band."""
    low_hz, high_hz = box.band.within(Band(0, sound.rate / 2))
    if high_hz > AUDIBLE.high_hz or AUDIBLE.n_frames(sound) < FEWEST_FRAMES:
        main = ULTRASOUND
    else:
        main = INFRASOUND if high_hz < 2 * INFRASOUND.high_hz else AUDIBLE
    slower = {ULTRASOUND: AUDIBLE, AUDIBLE: INFRASOUND}.get(main)
    needs_slower = slower is not None and low_hz < main.hz[0] / 2 and slower.n_frames(sound) >= FEWEST_FRAMES
    return [slower, main] if slower and needs_slower else [main]


def noise_in(sound: Sound, box: Box, *, hum_may_be_call: bool = True) -> Noise:
    """The background at the middle of a box, over its band and beyond.

    A tone that never stops is part of it, unless ``hum_may_be_call`` and nothing else sounds.
    """
    scales = _scales_for(sound, box)
    parts, top_hz = [], max(_RECORDED * sound.rate / 2, 1.1 * scales[0].hz[0])
    for scale in reversed(scales):
        analysis = analyse(sound, scale)
        frames, window = analysis.frames(box.begin_s, box.end_s), analysis.longest_window
        middle = (frames.start + frames.stop) / 2
        floor, steady = analysis.noise_at(middle, window, hum_may_be_call=hum_may_be_call)
        hum = (steady - floor) * (steady > _HUM * floor)
        # A long window shows hum best, and a shorter one finds the noise in briefer pauses.
        floor = np.minimum(floor, analysis.background_at(middle).floor[min(window, 1)])
        parts.append(np.array([scale.hz, floor, floor + hum])[:, scale.hz < top_hz])
        top_hz = min(top_hz, scale.hz[0])
    return Noise(*np.concatenate(parts[::-1], axis=1))


def peak_in(sound: Sound, box: Box) -> float:
    """The most power per hertz that a box holds."""
    peaks = [0.0]
    for scale in _scales_for(sound, box):
        analysis = analyse(sound, scale)
        in_band = scale.touches(box.band)
        peaks.append(analysis.spectra(analysis.frames(box.begin_s, box.end_s), 1).mean[:, in_band].max(initial=0))
    return float(max(peaks))
