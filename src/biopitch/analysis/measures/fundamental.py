"""What the audio adds to a contour: modulation too fast for its frames, and the exact ends of its strokes."""

import math
from typing import NamedTuple

import numpy as np
from scipy import fft

from biopitch.analysis.measures.contour import Stroke
from biopitch.core.arrays import Floats
from biopitch.core.sound import Sound
from biopitch.dsp.demodulation import demodulate
from biopitch.dsp.smoothing import running_mean

# Half-widths of the bands in which the fundamental is followed, as shares of F0. The widest shuts out the next
# harmonic. The narrowest shuts out most noise, and still holds a contour that is 50 cents off.
BANDS = np.array([0.3, 0.15, 0.075, 0.0375])
_MARGIN_PERIODS = 40  # lets the narrowest band settle
_FEWEST_PERIODS = 8
_MOST_SAMPLES = 2**21  # in one stroke; bounds memory
_MOST_PERIODS = 2**19  # in all strokes; likewise

_EDGE_FRAMES = 2.5  # how far a tracker's decision on voicing may lie from the sound's end
_EDGE_SHARE = 0.15  # of the stroke: the limit where frames are few
_EDGE_POWER = 0.1  # a sound ends where it has fallen by 10 dB
_OUTWARDS = (np.arange(-64, 32).reshape(3, 32) + 0.5) / 32  # three stretches, in reaches from an end

_POWER_SMOOTHING = 1 / 6  # of the stroke

_BAND_PER_RATE = 2.0  # a band's half-width over the fastest modulation wanted: room for two sidebands
_JUDGED_OVER = 12.0  # independent values on which the audio's clarity is judged
_HALF_BELIEVED = 1.5  # a correction with this many times the noise's power is half believed
_REGULAR_MARGIN = 0.25  # the same for a buzz, part of which an echo turns into modulation of the amplitude
_TRACKER_ERROR_OCT = 10 / 1200  # noise that is much smaller than this does no harm

# A contour that stays further than this from the fundamental is meant to, or follows another sound.
_DEPARTING_OCT = (20 / 1200, 40 / 1200)
_UNRELATED_OCT = (50 / 1200, 80 / 1200)  # on average over a stroke: the audio then has nothing to add
_DEPARTURE_FRAMES = 6  # frames cannot show anything briefer, so it is no departure
_BRIEFEST_DEPARTURE = 40  # periods: a tracker may give frames that are finer than its window
_LONGEST_DEPARTURE = 100  # periods: the limit for sparse points, such as those drawn in Praat


class Fundamental(NamedTuple):
    """One stroke at evenly spaced times. The last two fields are by (band, time), and in octaves."""

    stroke: Stroke
    time_s: Floats
    contour_oct: Floats  # log2 of the contour's F0
    power: Floats  # of the fundamental, smoothed; zero if the audio was not followed
    bands_hz: Floats  # half-widths, from the widest
    offset: Floats  # of the audio's frequency from the contour
    noise: Floats  # as large as the part of ``offset`` that noise, echoes and neighbours cause

    @property
    def step_s(self) -> float:
        return float(self.time_s[-1] - self.time_s[0]) / max(1, len(self.time_s) - 1)


class _Room(NamedTuple):
    """How far a stroke may grow on each side."""

    before_s: float
    after_s: float
    ends_in_leap: bool


def _from_frames(stroke: Stroke) -> Fundamental:
    """The contour alone, for a stroke that is too brief or too long to follow in the audio."""
    time_s = np.linspace(stroke.time_s[0], stroke.time_s[-1], len(stroke.time_s))
    nothing = np.zeros((0, len(time_s)))
    contour_oct = np.interp(time_s, stroke.time_s, stroke.octaves)
    return Fundamental(stroke, time_s, contour_oct, np.zeros(len(time_s)), np.zeros(0), nothing, nothing)


def follow_strokes(sound: Sound, strokes: list[Stroke]) -> list[Fundamental]:
    """Each stroke as the audio shows it. A very long contour holds many calls, and is taken as it stands."""
    n_periods = sum(stroke.duration_s * 2 ** stroke.octaves.max() for stroke in strokes)
    if n_periods > _MOST_PERIODS:
        return [_from_frames(stroke) for stroke in strokes]
    fundamentals = []
    for number, stroke in enumerate(strokes):
        before = strokes[number - 1] if number > 0 else None
        after = strokes[number + 1] if number + 1 < len(strokes) else None
        # A gap keeps at least a third of its length.
        room = _Room(
            before_s=(stroke.begin_s - before.end_s) / 3 if before else stroke.begin_s,
            after_s=(after.begin_s - stroke.end_s) / 3 if after else sound.duration_s - stroke.end_s,
            ends_in_leap=after is not None and after.follows_leap,
        )
        fundamentals.append(_follow(sound, stroke, room))
    return fundamentals


def _follow(sound: Sound, stroke: Stroke, room: _Room) -> Fundamental:
    """Demodulate the audio along a stroke, with about one value for each period."""
    f0_hz = min(2 ** stroke.octaves.mean(), 1.5 * 2 ** stroke.octaves.min())  # the bands must suit its lowest part too
    span_s = stroke.time_s[-1] - stroke.time_s[0]
    is_within_sound = stroke.time_s[0] >= 0 and stroke.time_s[-1] <= sound.duration_s
    is_audible = is_within_sound and 2 ** stroke.octaves.max() < sound.rate / 2
    if not (is_audible and _FEWEST_PERIODS / f0_hz <= span_s <= _MOST_SAMPLES / sound.rate):
        return _from_frames(stroke)

    step = fft.prev_fast_len(int(sound.rate / f0_hz))
    reach_s = min(_EDGE_FRAMES * stroke.hop_s, _EDGE_SHARE * span_s)
    margin_steps = math.ceil((_MARGIN_PERIODS / f0_hz + 2 * reach_s) * sound.rate / step)
    start = round(stroke.time_s[0] * sound.rate) - margin_steps * step
    stop = round(stroke.time_s[-1] * sound.rate) + margin_steps * step
    sample_times_s = np.arange(start, stop) / sound.rate
    guide_hz = np.interp(sample_times_s, stroke.time_s, 2**stroke.octaves)
    bands_hz = BANDS * f0_hz
    partial = demodulate(
        sound.read_padded(start, stop).astype("f4", copy=False),
        guide_hz / sound.rate,
        step=step,
        half_widths=bands_hz / sound.rate,
    )

    time_s = sample_times_s[::step]
    stroke = _with_exact_ends(stroke, time_s, partial.power[1, : len(time_s)], reach_s, room)
    first = max(margin_steps, int(np.searchsorted(time_s, stroke.begin_s)))
    last = int(np.searchsorted(time_s, min(stroke.time_s[-1], stroke.end_s), side="right"))
    contour_hz = guide_hz[::step][first:last]
    to_octaves = sound.rate / (math.log(2) * contour_hz)
    noise = partial.wobble[:, first:last] * to_octaves

    departure_periods = min(max(_DEPARTURE_FRAMES * stroke.hop_s * f0_hz, _BRIEFEST_DEPARTURE), _LONGEST_DEPARTURE)
    departure_steps = departure_periods / f0_hz * sound.rate / step
    offset = _without_departures(partial.offset[:, first:last] * to_octaves, departure_steps, stroke.is_drawn)
    power = np.maximum(running_mean(partial.power[1, first:last], _POWER_SMOOTHING * (last - first)), 0)
    return Fundamental(stroke, time_s[first:last], np.log2(contour_hz), power, bands_hz, offset, noise)


def _without_departures(offset: Floats, width: float, is_drawn: bool) -> Floats:
    """Leave out what lasts ``width`` values or more, and is either drawn or too large for a tracker's error."""
    ramp = np.arange(offset.shape[1]) - (offset.shape[1] - 1) / 2
    trend = np.outer(offset @ ramp / (ramp @ ramp), ramp)  # which a running mean would bend at its ends
    lasting = trend + running_mean(offset - trend, width)
    distance = np.abs(lasting)
    # A stroke that departs in general is left alone even where it happens to cross the fundamental.
    general_distance = float(distance[0].mean())
    departs = 1.0 if is_drawn else np.interp(np.maximum(distance, general_distance), _DEPARTING_OCT, [0, 1])
    return (offset - departs * lasting) * np.interp(general_distance, _UNRELATED_OCT, [1, 0])


def _with_exact_ends(stroke: Stroke, time_s: Floats, power: Floats, reach_s: float, room: _Room) -> Stroke:
    """Move each end to where the fundamental dies away, if it does so within ``reach_s``."""

    def shift_s(edge_s: float, direction: int, room_s: float) -> float:
        inner, near_inside, near_outside = np.interp(edge_s + direction * reach_s * _OUTWARDS, time_s, power)
        threshold = _EDGE_POWER * inner.mean()
        if not near_outside[-1] < threshold:
            return 0.0
        # Noise may flicker over the threshold; counting is not misled by that, as a search for a crossing would be.
        sounding_outside = np.count_nonzero(near_outside >= threshold)
        quiet_inside = np.count_nonzero(near_inside < threshold)
        return min(reach_s * (sounding_outside - quiet_inside) / len(inner), room_s)

    begin_s = stroke.begin_s - (0 if stroke.follows_leap else shift_s(stroke.begin_s, -1, room.before_s))
    end_s = stroke.end_s + (0 if room.ends_in_leap else shift_s(stroke.end_s, 1, room.after_s))
    return stroke._replace(begin_s=begin_s, end_s=end_s)


def best_estimate(fundamental: Fundamental, fastest_hz: float, *, is_regular: bool) -> Floats:
    """Log2 of F0: the contour, corrected by the audio as far as that is clear. Its mean remains the contour's."""
    if not len(fundamental.bands_hz):
        return fundamental.contour_oct
    # Blend the two bands nearest to the one needed, so that nothing jumps as that changes.
    place = min(max(0.0, math.log2(fundamental.bands_hz[0] / (_BAND_PER_RATE * fastest_hz))), len(BANDS) - 1)
    shares = np.maximum(0, 1 - np.abs(np.arange(len(BANDS)) - place))
    offset, noise = shares @ fundamental.offset, shares @ fundamental.noise

    width = _JUDGED_OVER / (float(shares @ fundamental.bands_hz) * fundamental.step_s)
    offset_power, noise_power = running_mean(np.array([offset, noise]) ** 2, width)
    doubt = (_REGULAR_MARGIN if is_regular else _HALF_BELIEVED) * noise_power / (offset_power + _TRACKER_ERROR_OCT**2)
    correction = offset / (1 + np.square(np.square(doubt)))
    return fundamental.contour_oct + correction - correction.mean()
