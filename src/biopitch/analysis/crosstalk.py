"""On which other channels a call is heard about as well as on its own."""

import math
from collections.abc import Mapping

from biopitch.core.arrays import Floats
from biopitch.core.box import Box
from biopitch.core.sound import Sound
from biopitch.dsp.front_end import analyse
from biopitch.dsp.scales import AUDIBLE, FEWEST_FRAMES, SCALES

_AS_CLEAR = 10 ** (-6 / 10)  # within 6 dB: a stereo pair is, and the next cage's microphone is not
_STRONG = 0.1  # of the clearest bin: the bins within 10 dB are the call's


def also_heard_on(sounds: Mapping[int, Sound], box: Box, f0_hz: float) -> tuple[int, ...]:
    """``sounds`` are the channels in use, by number. Each is judged over its own background, so gains do not matter."""
    hz = f0_hz if f0_hz > 0 else math.sqrt(box.low_hz * box.high_hz)
    scale = next((scale for scale in SCALES if scale.low_hz < hz), AUDIBLE)
    own = box.channel or 1
    if len(sounds) == 1 or scale.n_frames(sounds[own]) < FEWEST_FRAMES:
        return ()

    def over_background(sound: Sound) -> Floats:
        analysis = analyse(sound, scale)
        excess, steady = analysis.foreground(analysis.frames(box.begin_s, box.end_s), analysis.longest_window)
        return excess.mean(0) / steady * scale.touches(box.band)

    ratios = {channel: over_background(sound) for channel, sound in sounds.items()}
    is_call = ratios[own] >= _STRONG * ratios[own].max()
    least = _AS_CLEAR * ratios[own][is_call].sum()
    return tuple(channel for channel, ratio in ratios.items() if channel != own and ratio[is_call].sum() >= least)
