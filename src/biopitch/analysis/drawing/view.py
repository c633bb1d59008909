"""Choose the stretch of time, the band and the window that show a call best."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from biopitch.core.arrays import Floats
from biopitch.core.box import Box
from biopitch.core.contour import Contour
from biopitch.core.sound import Sound
from biopitch.dsp.spectrogram import spectrogram_between

_MARGIN = 0.08  # of the box's duration, on each side
_CLIP_MARGIN = 0.3  # of the contour's duration, on each side
_HEADROOM = 1.3  # the top of the picture over the highest thing to be shown
_MOST_HARMONICS = 8  # with more, the contour is flattened against the time axis
_USUAL_HARMONICS = 3  # those above are shown only as far as the strongest one
_HARMONIC_WITHIN_DB = 25  # of the strongest harmonic, to be worth its space
_ABOVE_BACKGROUND_DB = 10  # for a harmonic, or the band of a call without a pitch, to count as seen
_FEWEST_PERIODS = 5  # a Hann window's main lobe is 4 bins wide, so fewer periods merge the harmonics
_EVEN_BLUR = 1.6  # window / sqrt(seconds / hertz shown) that blurs a 3:2 picture equally along both axes
_SWEEP_BLUR = 1.5  # window * sqrt(Hz/s) at which a sweep is thinnest under a Hann window
_ALIKE, _MOST = 2.5, 0.75  # calls within this ratio of the median share an axis, if they are this share of a sheet


@dataclass(frozen=True)
class View:
    """What a picture shows, in true seconds and hertz, and the length of its Hann window."""

    begin_s: float
    end_s: float
    low_hz: float
    high_hz: float
    window_s: float
    highest_f0_hz: float = 0.0  # of the call; 0 if it has no pitch

    @property
    def duration_s(self) -> float:
        return self.end_s - self.begin_s


def suit_view(sound: Sound, box: Box, contour: Contour | None) -> View:
    """The box with a margin, from 0 Hz to above the harmonics that stand out, under a window that suits the call."""
    margin_s = _MARGIN * box.duration_s
    begin_s, end_s = max(0.0, box.begin_s - margin_s), min(sound.duration_s, box.end_s + margin_s)
    if contour is None or not contour.voiced.any():
        high_hz = min(sound.rate / 2, _HEADROOM * _top_without_pitch(sound, box))
        return View(begin_s, end_s, 0.0, high_hz, _EVEN_BLUR * math.sqrt((end_s - begin_s) / high_hz))

    # The contour may be several calls' together, which can overlap.
    time_s, frames = np.unique(contour.time_s[contour.voiced], return_index=True)
    f0_hz = contour.f0_hz[contour.voiced][frames]
    if not box.name:  # a whole clip, in which the call may be a sliver
        margin_s = max(_CLIP_MARGIN * (time_s[-1] - time_s[0]), _FEWEST_PERIODS / float(f0_hz.min()))
        begin_s, end_s = max(begin_s, float(time_s[0] - margin_s)), min(end_s, float(time_s[-1] + margin_s))
    highest_harmonic_hz = _harmonics_to_show(sound, time_s, f0_hz) * np.percentile(f0_hz, 95)
    high_hz = float(min(sound.rate / 2, _HEADROOM * max(f0_hz.max(), highest_harmonic_hz)))
    window_s = min(_EVEN_BLUR * math.sqrt((end_s - begin_s) / high_hz), _sweep_window_s(time_s, f0_hz))
    window_s = max(window_s, _FEWEST_PERIODS / float(np.median(f0_hz)))
    return View(begin_s, end_s, 0.0, high_hz, window_s, highest_f0_hz=float(f0_hz.max()))


def _sweep_window_s(time_s: Floats, f0_hz: Floats) -> float:
    """The longest window that does not smear the faster parts of a contour."""
    if len(time_s) < 2:
        return math.inf
    speed_hz_per_s = float(np.percentile(np.abs(np.diff(f0_hz) / np.diff(time_s)), 75))
    return _SWEEP_BLUR / math.sqrt(speed_hz_per_s) if speed_hz_per_s else math.inf


def _harmonics_to_show(sound: Sound, time_s: Floats, f0_hz: Floats) -> int:
    window_s = 2 * _FEWEST_PERIODS / float(np.median(f0_hz))
    begin_s, end_s, columns = time_s[0] - window_s / 2, time_s[-1] + window_s / 2, 64
    top_hz = _MOST_HARMONICS * float(f0_hz.max())
    picture = spectrogram_between(sound, begin_s, end_s, window_s=window_s, top_hz=top_hz, columns=columns)
    column = ((time_s - begin_s) / (end_s - begin_s) * columns).astype(int)

    def level_db(multiple: float) -> float:
        row = np.rint(multiple * f0_hz / picture.frequency_hz[1]).astype(int)
        inside = row < len(picture.level_db)
        return float(np.median(picture.level_db[row[inside], column[inside]])) if inside.mean() > 0.5 else -math.inf

    levels = {order: level_db(order) for order in range(1, _MOST_HARMONICS + 1)}
    strongest = max(levels, key=lambda order: levels[order])
    seen = [
        order
        for order, level in levels.items()
        if level > max(levels[strongest] - _HARMONIC_WITHIN_DB, level_db(order - 0.5) + _ABOVE_BACKGROUND_DB)
    ]
    return min(max(seen, default=1), max(_USUAL_HARMONICS, strongest + 1))


def _top_without_pitch(sound: Sound, box: Box) -> float:
    """The box's upper limit, or else the highest frequency at which the call is strong."""
    if box.high_hz > 0:
        return box.high_hz
    window_s = _EVEN_BLUR * math.sqrt(box.duration_s / sound.rate)
    picture = spectrogram_between(sound, box.begin_s, box.end_s, window_s=window_s, top_hz=math.inf, columns=64)
    strong = picture.level_db.max(axis=1) > -_HARMONIC_WITHIN_DB - _ABOVE_BACKGROUND_DB
    return float(max(picture.frequency_hz[strong].max(), 8 / window_s))


def share_scales(views: Sequence[View]) -> list[View]:
    """Where most calls are alike, give those the same band, seconds per panel and window, for the eye to compare."""
    shared = list(views)
    pitched = [number for number, view in enumerate(views) if view.highest_f0_hz > 0]
    alike_in_pitch = [pitched[place] for place in _alike([views[number].highest_f0_hz for number in pitched])]
    if alike_in_pitch:
        # One call with many harmonics should not flatten the rest, but every contour must fit.
        usual_hz = float(np.percentile([views[number].high_hz for number in alike_in_pitch], 75))
        needed_hz = max(min(views[n].high_hz, _HEADROOM * views[n].highest_f0_hz) for n in alike_in_pitch)
        for number in {*alike_in_pitch, *set(range(len(views))).difference(pitched)}:
            shared[number] = replace(shared[number], high_hz=max(usual_hz, needed_hz))

    alike_in_time = _alike([view.duration_s for view in views])
    longest_s = max((views[number].duration_s for number in alike_in_time), default=0.0)
    for number in alike_in_time:
        shared[number] = replace(shared[number], end_s=views[number].begin_s + longest_s)

    if alike_in_both := set(alike_in_pitch) & set(alike_in_time):
        window_s = float(np.median([views[number].window_s for number in alike_in_both]))
        for number in alike_in_both | set(alike_in_time).difference(pitched):
            shared[number] = replace(shared[number], window_s=window_s)
    return shared


def _alike(sizes: Sequence[float]) -> list[int]:
    """The indexes of the sizes that are near their median; none, unless most are."""
    if not sizes:
        return []
    near = np.abs(np.log(sizes) - np.median(np.log(sizes))) <= np.log(_ALIKE)
    return np.flatnonzero(near).tolist() if near.mean() >= _MOST else []
