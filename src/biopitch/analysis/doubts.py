"""Reasons to check a call by eye, as the ``reason`` column gives them."""

import math
from collections.abc import Sequence

import numpy as np

from biopitch.analysis.measures.call import Measures
from biopitch.core.box import Box
from biopitch.core.contour import Contour
from biopitch.core.hints import Hints
from biopitch.core.sound import Sound
from biopitch.core.voice import Voice
from biopitch.trackers.pitchnet.tracker import BOX_SLACK, LOWEST_HZ, search_limits

_SURE_VOICING = 0.7  # clear calls score above 0.9
_FAINT_SNR_DB = 3  # twice the background's power
_LOUD_SNR_DB = 15  # from here, noise is not why the tracker is unsure
_FAINT_SALIENCE = 0.5  # the F0 paper counts a frame as salient from 0.6
_OCTAVE_DOUBT = 0.15  # summed over seven multiples and fractions; right contours seldom pass 0.1
_OCTAVE_TOLERANCE = 1 / 12  # a step within a semitone of an octave is a slip, not the animal's leap
_SLIP_FRAMES = 5  # the tracker may lose the voice for a few frames as it slips
_EDGE_RATIO = 1.04  # a contour that is held back by a limit lies this close to it
_HIGHEST_SHARE_OF_RATE = 0.48  # recorders' filters cut in just under the Nyquist frequency
_LEAST_FILL = 1 / 3  # people leave margins, but seldom as long as the call on each side
_CLEAR_RELIABILITY = 0.6


def contour_doubts(voice: Voice, measures: Measures, sound: Sound, box: Box, hints: Hints) -> list[str]:
    """What may be wrong with a voiced call's contour."""
    limits = search_limits(hints, box, sound.rate)
    lowest_hz = limits.fmin or LOWEST_HZ
    highest_hz = min(limits.fmax or math.inf, _HIGHEST_SHARE_OF_RATE * sound.rate)
    is_weak = measures.snr_db < _FAINT_SNR_DB and measures.salience < _FAINT_SALIENCE
    is_unsure = voice.voicing < _SURE_VOICING
    is_below = measures.f0_median_hz < box.low_hz / BOX_SLACK
    on_floor = measures.f0_min_hz < _EDGE_RATIO * lowest_hz and not is_below
    on_ceiling = measures.f0_max_hz > highest_hz / _EDGE_RATIO
    is_clip = sound.span(box) == (0, sound.n_samples)

    doubts = {
        "faint": is_weak or (is_unsure and not measures.snr_db > _LOUD_SNR_DB),
        "no clear pitch": is_unsure and measures.snr_db > _LOUD_SNR_DB,
        "octave in doubt": voice.octave_doubt > _OCTAVE_DOUBT or _jumps_an_octave(voice.contour),
        "at the range's edge": on_floor or on_ceiling,
        "F0 below the box": is_below,
        "cut by the recording's end": _is_cut(voice.contour, sound) and not is_clip,
        "fills little of the box": measures.duration_s < _LEAST_FILL * box.duration_s and not is_clip,
    }
    named = [doubt for doubt, applies in doubts.items() if applies]
    if not named and voice.reliability < _CLEAR_RELIABILITY:
        return ["unclear contour"]
    return named


def box_doubts(box: Box, others: Sequence[Box]) -> list[str]:
    """What may be wrong with any box, voiced or not."""
    return ["overlapping another box"] if any(box.overlaps(other) for other in others) else []


def _is_cut(contour: Contour, sound: Sound) -> bool:
    """Whether the call sounds within two frames of either end of the recording."""
    voiced_s = contour.time_s[contour.voiced]
    reach_s = 2 * np.ptp(contour.time_s) / max(1, len(contour.time_s) - 1)
    return bool(voiced_s[0] <= reach_s or voiced_s[-1] >= sound.duration_s - reach_s)


def _jumps_an_octave(contour: Contour) -> bool:
    frames = np.flatnonzero(contour.voiced)
    steps = np.abs(np.diff(np.log2(contour.f0_hz[frames])))
    return bool(np.any((np.abs(steps - 1) < _OCTAVE_TOLERANCE) & (np.diff(frames) <= _SLIP_FRAMES)))
