"""Link the peaks of the salience into notes, keeping two voices apart where they cross."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter, uniform_filter1d

from biopitch.core.arrays import Floats, Ints, runs
from biopitch.core.box import Band
from biopitch.trackers.pitchnet.features import BINS_PER_OCTAVE, hz_at
from biopitch.trackers.pitchnet.salience import Salience

VOICING_THRESHOLD = 0.2  # a note lasts while its probability stays above this,
_STEADY_FRAMES = 9  # on average over so many frames, or else a slight change to the audio would break it
_LEAST_PEAK = 0.06  # so weaker peaks are linked too
_DOUBTFUL = 0.4  # noise, hum and echo can keep this probability for long,
_LEAST_EVIDENCE = 1.3  # and a note must sum to this much beyond it: three sure frames, or many less sure
_PEAKS_SEARCHED = 7  # that follow a peak in the list, for its successor: the rest of its frame and all of the next
_LARGEST_MISS = 3.0  # standard errors
_GUESS_CONTEXT = (33, 7)  # frames and bins that sway the best guess where there is no note

_AROUND = np.arange(-3, 4)  # bins from a peak
_OWN_SHARE = np.array([0, 0.5, 1, 1, 1, 0.5, 0])  # of each: outer bins may belong to a neighbour
_HARMONICS = np.rint(BINS_PER_OCTAVE * np.log2(np.arange(1, 9))).astype(int)  # bins above an F0's own
_OCTAVE_ERRORS = np.rint(BINS_PER_OCTAVE * np.log2([1 / 6, 1 / 5, 1 / 4, 1 / 3, 1 / 2, 2, 3])).astype(int)


class Note(NamedTuple):
    """Frames of one voice. Unless it says otherwise, a function gives an unbroken run of them."""

    time_s: Floats
    hop_s: Floats
    f0_hz: Floats
    voicing: Floats  # probability that a voice sounds near this F0
    precision: Floats  # probability, if one does, that it is within 50 cents
    octave_doubt: Floats  # probability at the multiples and fractions of this F0
    power: Floats  # of its harmonics
    snr: Floats  # of the clearest of them, as a ratio of powers

    def part(self, frames: slice | Ints) -> "Note":
        return Note(*(array[frames] for array in self))


def level_of(power: Floats) -> float:
    """The power that the loudest fifth of the frames reach."""
    return float(np.sort(power)[int(0.8 * len(power))])


def _gather(array: Floats, frames: Ints, bins: Ints) -> Floats:
    """Values at (frame, bin), for a row of bins per frame; 0 beyond the edges."""
    exists = (bins >= 0) & (bins < array.shape[1])
    return array.take(frames[:, None] * array.shape[1] + bins, mode="clip") * exists


def _describe(salience: Salience, frames: Ints, bins: Ints) -> tuple[Note, Floats]:
    """What the salience says of some cells, and their peaks' places between the bins."""
    around = _gather(salience.probability, frames, bins[:, None] + _AROUND)
    inner = around * _OWN_SHARE + 1e-20
    offset = inner @ _AROUND / inner.sum(1)
    voicing = around.sum(1) + 1e-20
    # A sure answer still spreads over half a bin, since the network was taught so.
    nearness = np.minimum(np.maximum(1.9 - np.abs(_AROUND - offset[:, None]), 0), 1)
    harmonics = bins[:, None] + _HARMONICS
    powers = _gather(salience.power, frames, harmonics)
    cells = Note(
        time_s=salience.time_s[frames],
        hop_s=np.full(len(frames), salience.hop_s),
        f0_hz=hz_at(salience.bins.start + bins + offset),
        voicing=np.minimum(voicing, 1),
        precision=(around * nearness).sum(1) / voicing,
        octave_doubt=np.minimum(_gather(salience.within_50_cents, frames, bins[:, None] + _OCTAVE_ERRORS).sum(1), 1),
        power=powers.sum(1) + 1e-100,
        snr=(powers / salience.noise[np.minimum(harmonics, len(salience.noise) - 1)]).max(1),
    )
    return cells, bins + offset


def _successors(frames: Ints, position: Floats, slope: Floats, voicing: Floats) -> Ints:
    """For each peak, the one in the next frame that continues it, or -1. Two peaks must each be the other's best."""
    last = len(frames) - 1
    steps = np.arange(1, _PEAKS_SEARCHED + 1)
    peaks = np.arange(len(frames))[:, None]

    def best(others: Ints, direction: int) -> Ints:
        others = np.clip(others, 0, last)
        # How far a peak lies from where the two slopes put it. So voices pass through a crossing.
        expected = position[peaks] + direction * (slope[peaks] + slope[others]) / 2
        miss = np.abs(position[others] - expected) / (0.8 + 0.25 * np.maximum(abs(slope[peaks]), abs(slope[others])))
        may_follow = (frames[others] == frames[peaks] + direction) & (miss < _LARGEST_MISS)
        choice = np.where(may_follow, miss - 2 * voicing[others], np.inf).argmin(1)
        return np.where(may_follow.any(1), others[peaks[:, 0], choice], -1)

    after, before = best(peaks + steps, 1), best(peaks - steps, -1)
    return np.where((after >= 0) & (before[after] == peaks[:, 0]), after, -1)


def _chains(salience: Salience) -> tuple[Note, list[list[int]]]:
    """The peaks of the salience in order of time, and the indexes of each series that continues from frame to frame."""
    probability = salience.probability
    is_peak = salience.within_50_cents > _LEAST_PEAK
    is_rising = probability[:, 1:] > probability[:, :-1]
    is_peak[:, 1:] &= is_rising
    is_peak[:, :-1] &= ~is_rising
    frames, bins = np.divmod(np.flatnonzero(is_peak), is_peak.shape[1])
    peaks, position = _describe(salience, frames, bins)
    successors = _successors(frames, position, salience.slope[frames, bins], peaks.voicing).tolist()

    chains = [[first] for first in sorted(set(range(len(frames))) - set(successors))]
    for chain in chains:
        while (following := successors[chain[-1]]) >= 0:
            chain.append(following)
    return peaks, chains


def find_notes(salience: Salience) -> list[Note]:
    peaks, chains = _chains(salience)
    evidence = np.maximum(peaks.voicing - _DOUBTFUL, 0)
    notes = []
    for chain in (np.array(chain) for chain in chains if len(chain) * (1 - _DOUBTFUL) >= _LEAST_EVIDENCE):
        voicing = peaks.voicing[chain]
        for start, stop in runs(uniform_filter1d(voicing, _STEADY_FRAMES, mode="nearest") > VOICING_THRESHOLD):
            likely = start + np.flatnonzero(voicing[start:stop] > VOICING_THRESHOLD)
            if len(likely) and evidence[own := chain[likely[0] : likely[-1] + 1]].sum() >= _LEAST_EVIDENCE:
                notes.append(peaks.part(own))
    return notes


def best_guesses(salience: Salience, band: Band) -> Note:
    """The likeliest F0 within a band in every frame. In doubt, it leans to what sounds before and after."""
    columns = salience.columns(band)
    probability, power = salience.probability[:, columns], salience.power[:, columns]
    loud = probability * np.sqrt(np.sqrt(power / (power.max() + 1e-300))).astype("f4")
    likeliest = (probability * (uniform_filter(loud, _GUESS_CONTEXT, mode="constant") + 1e-9)).argmax(1)
    return _describe(salience, np.arange(len(probability)), columns.start + likeliest)[0]
