"""Run the network over a stretch: the probability of an F0 in each frame and bin."""

import math
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from scipy.special import expit

from biopitch.core.arrays import Floats, round_down, round_up
from biopitch.core.box import Band, Box
from biopitch.core.sound import Sound
from biopitch.dsp.noise import noise_in, peak_in
from biopitch.trackers.compute import OnnxSession, onnx_session
from biopitch.trackers.pitchnet import features
from biopitch.trackers.pitchnet.features import BINS_PER_OCTAVE, GRID, bins_in_view, hz_at, nearest_hop_s, position_of
from biopitch.trackers.pitchnet.stretches import CHIRP, Stretch

RESOLVED_CYCLES = 0.8  # per hop; at fewer, the network finds a stack but places its F0 coarsely
OVERHANG = 4  # frames that are read beyond each end of a stretch, to tell which notes run on
_FRAMES_PER_RUN = 384  # more would fall out of the processor's cache
_CONTEXT_FRAMES = 16  # that one run shares with the next

_FEWEST_FRAMES = 20  # with fewer, a call's ends and shape are coarse
_MOST_CYCLES = 20  # per hop, of a stretch's centre: beyond this it leaves the network's view
_VIEW_BELOW, _VIEW_ABOVE = 2.1, 1.1  # times a band's limits: the network is shown its subharmonics, and a little more
_HIGHEST_PARTIAL = 4.5  # times a stretch's centre
_UNCLEAR = 0.35  # in a reading that is less sure than this, a faint whistle or the F0 of a dense stack may hide,
_COARSER = 2.8  # and this multiple of the hop shows them
_CLEAR = 0.8  # less is unclear for an F0 near the bottom of the view, since the true one may lie below that
_FAINT = 300  # power over the background; only a fainter sound gains from coarser hops
_AUDIBLE = 10  # likewise: what noise seldom reaches


@dataclass(frozen=True)
class Salience:
    """The network's reading, in arrays by (frame, bin)."""

    time_s: Floats
    hop_s: float
    bins: range  # as ``features.hz_at`` counts them
    probability: Floats  # that a voice has its F0 in the bin
    slope: Floats  # of that voice, in bins per hop
    power: Floats  # of the sound in the bin, above the background
    noise: Floats  # by bin alone: that background

    def columns(self, band: Band) -> slice:
        """The bins within a band, and the one beyond each end; or the nearest bin, if there are none."""
        low, high = (position_of(hz) - self.bins.start for hz in band)
        first = min(max(0, math.floor(low)), len(self.bins) - 1)
        return slice(first, min(max(first, math.ceil(high)) + 1, len(self.bins)))

    @cached_property
    def within_50_cents(self) -> Floats:
        """The probability of an F0 in each bin or the two beside it."""
        total = self.probability.copy()
        total[:, 1:] += self.probability[:, :-1]
        total[:, :-1] += self.probability[:, 1:]
        return total

    def confidence(self, band: Band) -> Floats:
        """By frame, the probability that the likeliest F0 in a band is right."""
        return np.minimum(self.within_50_cents[:, self.columns(band)].max(1), 1)


@cache
def _session(model: Path) -> OnnxSession:
    return onnx_session(model / "weights.onnx")


def read_at(sound: Sound, stretch: Stretch, hop_s: float, view: Band, model: Path) -> Salience:
    """The frames of a stretch at one hop, and those bins of ``view`` that the hop can show."""
    possible = bins_in_view(hop_s, sound.rate)
    stop = min(possible.stop, max(possible.start + BINS_PER_OCTAVE, round_up(position_of(view.high_hz), GRID)))
    start = max(possible.start, min(stop - BINS_PER_OCTAVE, round_down(position_of(view.low_hz), GRID)))
    bins = range(start, stop)
    box = Box(stretch.begin_s, stretch.end_s, *hz_at(np.array([bins.start, bins.stop])))
    noise, peak = noise_in(sound, box), peak_in(sound, box)
    first = round_down(stretch.begin_s / hop_s - OVERHANG, GRID)
    last = round_up(stretch.end_s / hop_s + OVERHANG, GRID)

    parts = []
    for start in range(first, last, _FRAMES_PER_RUN):
        shown = range(max(first, start - _CONTEXT_FRAMES), min(last, start + _FRAMES_PER_RUN + _CONTEXT_FRAMES))
        given = features.features_of(sound, noise, peak, hop_s, shown, bins)
        (log_odds,), (slope,) = _session(model).run(None, {"features": given.channels[None]})
        own = slice(start - shown.start, start - shown.start + _FRAMES_PER_RUN)
        parts.append((expit(log_odds[own]), slope[own], given.power[own]))
    probability, slope, power = map(np.concatenate, zip(*parts, strict=True)) if len(parts) > 1 else parts[0]
    return Salience(np.arange(first, last) * hop_s, hop_s, bins, probability, slope, power, given.noise)


def read_stretch(sound: Sound, stretch: Stretch, band: Band, model: Path) -> Salience:
    """Read at the likeliest hop. If that reading asks for another hop, read there too, and keep the clearer."""
    shortest_s = max(RESOLVED_CYCLES / stretch.centre_hz, 2 / sound.rate)
    longest_s = min(_MOST_CYCLES / stretch.centre_hz, (stretch.end_s - stretch.begin_s) / _FEWEST_FRAMES)

    def possible_hop_s(wanted_s: float) -> float:
        return nearest_hop_s(max(min(wanted_s, longest_s), shortest_s))

    view = Band(band.low_hz / _VIEW_BELOW, min(band.high_hz * _VIEW_ABOVE, stretch.centre_hz * _HIGHEST_PARTIAL))
    first = read_at(sound, stretch, possible_hop_s(stretch.hop_s), view, model)
    importance, is_faint = _importance(first, band)
    factor = _change_of_hop(first, band, importance, is_faint=is_faint)
    hop_s = possible_hop_s(factor * first.hop_s)
    if hop_s == first.hop_s:
        return first

    # A coarser reading is cheap, and is how a low stack is found, so it is shown more.
    view = view._replace(low_hz=view.low_hz / max(1, factor))
    second = read_at(sound, stretch, hop_s, view, model)
    gain = np.interp(first.time_s, second.time_s, second.confidence(view)) - first.confidence(view)
    return second if importance @ gain > 0 else first


def _importance(reading: Salience, band: Band) -> tuple[Floats, bool]:
    """Weights for the frames, which add up to 1; and whether the sound is faint in most of them.

    Frames matter where something loud stands above the background; if nothing does, wherever anything might.
    """
    columns = reading.columns(band)
    over_noise = reading.power[:, columns] / reading.noise[columns]
    loudness, clearest = np.sqrt((reading.power[:, columns] * (over_noise > _AUDIBLE)).max(1)), over_noise.max(1)
    importance = loudness / (loudness.max() + 1e-300) + 1e-3 * np.minimum(clearest, _AUDIBLE) + 1e-6
    importance /= importance.sum()
    return importance, bool(importance @ (clearest > _FAINT) < 0.5)


def _change_of_hop(first: Salience, band: Band, importance: Floats, *, is_faint: bool) -> float:
    """The hop that may show more than a first reading does, as a multiple of its own; 1 if there is none."""
    columns = first.columns(band)
    frames = np.arange(len(first.time_s))
    likeliest = columns.start + first.probability[:, columns].argmax(1)
    weights = importance * first.probability[frames, likeliest] + 1e-30
    cycles = hz_at(first.bins.start + likeliest) * first.hop_s
    chirps = cycles * np.abs(first.slope[frames, likeliest]) * math.log(2) / BINS_PER_OCTAVE

    # The faster the pitch moves, the shorter the windows that keep it sharp.
    suitable = math.sqrt(CHIRP / (np.average(chirps, weights=weights) + 1e-9))
    if suitable < math.sqrt(1 / 2):
        return 1 / 2
    too_fine = max(1, RESOLVED_CYCLES / 2 ** np.average(np.log2(cycles), weights=weights))
    is_unclear = importance @ first.confidence(band) < (_CLEAR if too_fine > 1 else _UNCLEAR)
    return _COARSER if is_unclear or (is_faint and suitable > 2) else too_fine
