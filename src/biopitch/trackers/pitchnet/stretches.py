"""Choose from the front end's spectra where the network should read, and at what hop."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d

from biopitch.core.arrays import Bools, Floats, Ints, runs
from biopitch.core.box import Band, Box
from biopitch.core.sound import Sound
from biopitch.dsp.blocks import split_blocks
from biopitch.dsp.front_end import NOISE_PEAK, Analysis, analyse
from biopitch.dsp.scales import BINS_PER_OCTAVE, STRIDES, ULTRASOUND, scales_between

CHIRP = 0.05  # the change of frequency from frame to frame, in cycles per hop, at which the network is most accurate

_WINDOW = 1  # the front end's middle one
_BLOCK_FRAMES = 8192  # of the front end, surveyed at a time
_FEWEST_CYCLES = 8  # in a box, for a sound to have a pitch
_SOUNDING = 25  # times the background: what noise does not reach in hours
_CLEAREST = 1000  # likewise: more contrast than this adds nothing
_VIEW_BINS = 2 * BINS_PER_OCTAVE  # one reading answers for this far on each side of its centre
_NEARBY = np.bartlett(2 * BINS_PER_OCTAVE + 1)  # partials within an octave count as one sound
_LONGEST_CYCLES = 12_000  # a longer box is read only where it sounds, and each part at its own hop
_MARGIN_CYCLES = 400  # around such a part, for the faint ends of a call
_VOICE_HOP_S = 0.004  # a low voice changes as fast as a higher one, and reading it finely costs little
_FIRST_CYCLES = (2.6, 14.0)  # per hop: the limits of the first reading


class Stretch(NamedTuple):
    """Where something sounds."""

    begin_s: float
    end_s: float
    centre_hz: float
    hop_s: float  # that should suit it
    power: float  # of its strongest partial, as a mean square
    strongest_s: float  # when that sounds
    prominence: float
    stands_out: bool  # from the noise


def sounding_stretches(sound: Sound, box: Box) -> list[Stretch]:
    """If nothing stands out, the likeliest one, since a faint whistle may not."""
    low_hz = max(box.band.low_hz, _FEWEST_CYCLES / box.duration_s)
    high_hz = min(box.band.high_hz, sound.rate / 2, ULTRASOUND.high_hz)
    found: list[Stretch] = []
    for scale in scales_between(min(low_hz, high_hz / 1.01), high_hz):
        analysis = analyse(sound, scale)
        bins = np.flatnonzero(scale.touches(Band(low_hz, high_hz).within(Band(scale.low_hz, scale.high_hz))))
        frames = analysis.frames(box.begin_s, box.end_s)
        for block in split_blocks(frames.start, frames.stop, _BLOCK_FRAMES) if len(bins) else ():
            found += _in_block(
                analysis, _cells(analysis, range(block.start, block.stop), slice(bins[0], bins[-1] + 1)), box
            )
    likeliest = max(found, key=lambda stretch: stretch.prominence, default=None)
    return [stretch for stretch in found if stretch.stands_out or stretch is likeliest]


class _Cells(NamedTuple):
    """Some of the front end's spectra, by (spectrum, bin)."""

    first_s: float
    step_s: float
    hz: Floats  # by bin
    contrast: Floats  # over the background
    power: Floats  # of a tone there
    prominence: Floats


def _cells(analysis: Analysis, frames: range, bins: slice) -> _Cells:
    scale, stride = analysis.scale, STRIDES[_WINDOW]
    peak = analysis.spectra(frames, _WINDOW).peak
    contrast = peak / analysis.noise_at((frames.start + frames.stop) / 2, _WINDOW)[1]
    # A click lifts every bin at once, and a call only some.
    recorded = contrast[:, scale.hz < analysis.rate / 2]
    lifted = np.sort(recorded, axis=1)[:, recorded.shape[1] // 3, None] if recorded.size else 1
    contrast = contrast[:, bins] / np.sqrt(np.maximum(1, lifted))

    # Contrast keeps rumble from winning by its power, and power keeps the faintest harmonics from doing so.
    step_s, power = stride * scale.hop_s, peak[:, bins] * np.float32(scale.line_hz(_WINDOW))
    rise = np.maximum(contrast - NOISE_PEAK, contrast / 100)
    prominence = np.minimum(rise, _CLEAREST) * (rise / (rise + _SOUNDING)) ** 3 * np.sqrt(power) * step_s
    prominence *= prominence == maximum_filter1d(prominence, BINS_PER_OCTAVE + 1, axis=1)  # one peak for each octave
    return _Cells(frames.start // stride * step_s, step_s, scale.hz[bins], contrast, power, prominence)


def _registers(cells: _Cells) -> Iterator[tuple[float, Ints]]:
    """The frequency and the bins of the most prominent sound, and then of any that lie out of its reading's view."""
    by_bin = cells.prominence.sum(0, dtype=float)
    is_sounding = cells.contrast.max(0) > _SOUNDING
    bins = np.arange(len(cells.hz))
    is_unread = np.ones(len(bins), bool)
    while is_unread.all() or np.any(is_sounding & is_unread):
        nearby = np.convolve(by_bin * is_unread, _NEARBY)[BINS_PER_OCTAVE:-BINS_PER_OCTAVE]
        best = int(np.argmax((nearby + 1e-300) * is_unread))
        yield cells.hz[best], bins[is_unread & (np.abs(bins - best) <= BINS_PER_OCTAVE)]
        is_unread &= np.abs(bins - best) > _VIEW_BINS


def _parts(is_sounding: Bools, cycles_per_spectrum: float) -> Iterator[slice]:
    """The spectra to read: all, if they are few or none sounds; and else those around what does."""
    longest = max(1, round(_LONGEST_CYCLES / cycles_per_spectrum))
    spans = [(0, len(is_sounding))]
    if len(is_sounding) > longest and is_sounding.any():
        spans = runs(maximum_filter1d(is_sounding, 2 * math.ceil(_MARGIN_CYCLES / cycles_per_spectrum) + 1))
    return (slice(block.start, block.stop) for span in spans for block in split_blocks(*span, longest))


def _in_block(analysis: Analysis, cells: _Cells, box: Box) -> Iterator[Stretch]:
    for register_hz, bins in _registers(cells):
        is_sounding = cells.contrast[:, bins].max(1) > _SOUNDING
        for rows in _parts(is_sounding, register_hz * cells.step_s):
            weights = cells.prominence[rows, bins].sum(0, dtype=float) + 1e-300
            centre_hz = float(2 ** (weights @ np.log2(cells.hz[bins]) / weights.sum()))
            first_s, last_s = (cells.first_s + row * cells.step_s for row in (rows.start, rows.stop))
            begin_s, end_s = max(first_s, box.begin_s), min(last_s, box.end_s)
            strongest = cells.power[rows, bins].max(1)
            yield Stretch(
                begin_s=begin_s,
                end_s=end_s,
                centre_hz=centre_hz,
                hop_s=_suitable_hop_s(analysis, analysis.frames(begin_s, end_s), centre_hz),
                power=float(strongest.max()),
                strongest_s=first_s + (int(strongest.argmax()) + 0.5) * cells.step_s,
                prominence=float(weights.sum()),
                stands_out=bool(is_sounding.any()),
            )


def _suitable_hop_s(analysis: Analysis, frames: range, centre_hz: float) -> float:
    """Under a long window, a level tone has all its power in one line, and a sweep the less the faster it moves."""
    window = min(analysis.window_for(centre_hz) + 1, len(STRIDES) - 1)
    share = min(max(analysis.share_in_line(frames, window, centre_hz), 0.01), 0.999)
    spread_s = analysis.scale.window_s(window) / 5  # of the Gaussian that is most like the window
    hz_per_s = math.sqrt(share**-2 - 1) / (2 * math.pi * spread_s**2)
    hop_s = min(max(math.sqrt(CHIRP / hz_per_s), _FIRST_CYCLES[0] / centre_hz), _FIRST_CYCLES[1] / centre_hz)
    return min(hop_s, _VOICE_HOP_S)
