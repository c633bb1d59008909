"""A call to look at and listen to, for the editor and for review.html."""

import io
import math
from dataclasses import dataclass

import numpy as np
import soundfile
from PIL import Image

from biopitch.core.arrays import Floats, peak_of
from biopitch.core.box import Box
from biopitch.core.contour import Contour
from biopitch.core.sound import Sound
from biopitch.dsp.resample import resample

MOST_SAMPLES = 2**23  # in view at a time: 3 minutes at 48 kHz
_MARGIN = 0.15  # of the box's duration, shown on each side
_HEADROOM = 2.4  # times the highest F0, to show the second harmonic: octave errors are judged by it
_EASY_TO_HEAR_HZ = (100, 10_000)
_FADE_S = 0.005  # against clicks at the ends


@dataclass(frozen=True)
class View:
    """How a call is first shown and played."""

    begin_s: float
    end_s: float
    top_hz: float
    window_s: float
    speed: float


def playback_speed(f0_hz: float) -> float:
    """1 for a call that is easy to hear; else the power of two that brings it near 2 kHz, or 200 Hz from below."""
    lowest_hz, highest_hz = _EASY_TO_HEAR_HZ
    if lowest_hz <= f0_hz <= highest_hz:
        return 1.0
    return 2.0 ** round(math.log2((2000 if f0_hz > highest_hz else 200) / f0_hz))


def _window_s(contour: Contour, box: Box, f0_hz: float, top_hz: float) -> float:
    """Short enough for the call's sweeps, and long enough to part its harmonics."""
    both_voiced = contour.voiced[1:] & contour.voiced[:-1]
    slopes = np.abs(np.diff(contour.f0_hz) / np.diff(contour.time_s))[both_voiced]
    sweep_hz_per_s = float(np.percentile(slopes, 75)) if len(slopes) else 0.0
    # A sweep is sharpest under a Hann window of about 1.4 / sqrt(its slope).
    for_sweeps = 1.4 / math.sqrt(sweep_hz_per_s) if sweep_hz_per_s else math.inf
    for_picture = 2 * math.sqrt(box.duration_s / top_hz)  # blurs both axes about alike
    return max(8 / f0_hz, min(for_sweeps, for_picture))


def first_view(sound: Sound, box: Box, contour: Contour, most_samples: int = MOST_SAMPLES) -> View:
    """The box with a margin; of one too long to show, the part around its middle voiced frame."""
    begin_s = max(0.0, box.begin_s - _MARGIN * box.duration_s)
    end_s = min(sound.duration_s, box.end_s + _MARGIN * box.duration_s)
    voiced_s, voiced_hz = contour.time_s[contour.voiced], contour.f0_hz[contour.voiced]
    longest_s = most_samples / sound.rate
    if end_s - begin_s > longest_s:
        middle_s = float(voiced_s[len(voiced_s) // 2]) if len(voiced_s) else begin_s
        begin_s = min(max(begin_s, middle_s - longest_s / 2), end_s - longest_s)
        end_s = begin_s + longest_s

    nyquist_hz = sound.rate / 2
    if len(voiced_hz):
        f0_hz, highest_hz = np.percentile(voiced_hz, [50, 98]).tolist()
        box_top_hz = 0.0 if math.isnan(box.high_hz) else 1.1 * box.high_hz
        # A box drawn over the whole spectrum would leave a low call a few pixels high.
        top_hz = min(nyquist_hz, max(_HEADROOM * highest_hz, min(box_top_hz, 10 * highest_hz)))
    else:
        top_hz = nyquist_hz if math.isnan(box.high_hz) else min(nyquist_hz, 1.5 * box.high_hz)
        f0_hz = top_hz / 4
    shown = Box(begin_s, end_s)
    return View(begin_s, end_s, top_hz, _window_s(contour, shown, f0_hz, top_hz), playback_speed(f0_hz))


def as_jpeg(brightness: Floats, quality: int) -> bytes:
    """A grey picture of values from 0 to 1 by (frequency, time), with low frequencies at the bottom."""
    grey = np.rint(255 * np.clip(brightness[::-1], 0, 1)).astype(np.uint8)
    file = io.BytesIO()
    Image.fromarray(grey).save(file, "JPEG", quality=quality)
    return file.getvalue()


def as_audio(sound: Sound, box: Box, *, speed: float, rate: int, longest_s: float, file_format: str) -> bytes:
    """The first ``longest_s`` of a stretch as it is heard at ``speed``, made loud."""
    start, stop = sound.span(box)
    samples = sound.read(start, min(stop, start + round(longest_s * speed * sound.rate)))
    played = resample(samples - samples.mean(), sound.rate * speed, rate)
    from_edge_s = np.minimum(np.arange(len(played)), np.arange(len(played))[::-1]) / rate
    played = played * np.minimum(1, from_edge_s / _FADE_S)
    file = io.BytesIO()
    soundfile.write(file, 0.8 * played / peak_of(np.append(played, 0)), rate, format=file_format)
    return file.getvalue()
