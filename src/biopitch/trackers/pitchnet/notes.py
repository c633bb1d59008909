"""Link the peaks of a reading into notes, keeping two voices apart where they cross."""

from typing import NamedTuple

import numpy as np

from biopitch.core.arrays import Floats, Ints, runs
from biopitch.trackers.pitchnet.features import BINS_PER_OCTAVE
from biopitch.trackers.pitchnet.salience import HARMONIC_BINS, Band, Salience, frequency_of, gather
from biopitch.trackers.pitchnet.settings import Settings

_FAINTEST_PEAK = 0.15  # probability in three bins
_LARGEST_COST = 3.0  # of a link, in standard errors of where the next peak should lie
_FURTHEST_LINK = 16  # bins; none further is cheap enough, so its cost is not worked out
_SHORTEST_NOTE = 3  # frames
_OCTAVE_ERROR_BINS = np.rint(BINS_PER_OCTAVE * np.log2([1 / 3, 1 / 2, 2, 3])).astype(int)
_FAINT_TO_LOUD_DB = (12, 24)  # over the background: up to the first, noise alone explains the network's doubt
_PLAIN_TONE_FRAMES = 16
_PLAIN_TONE_DB = 1.5  # noise in one band would swing by more in those frames
_GUESS_BINS = 3
_AROUND = np.arange(-3, 4)


class Note(NamedTuple):
    """An unbroken run of frames of one voice, in samples and cycles per sample."""

    sample: Floats
    f0: Floats
    presence: Floats  # probability that a voice sounds near this F0
    certainty: Floats  # probability, if one does, that it is within 50 cents
    octave_doubt: Floats  # probability at the multiples and fractions of this F0
    power: Floats  # of its harmonics
    overtone_power: Floats  # of those above the fundamental
    snr: Floats  # of the clearest of them, as a ratio of powers
    contrast: Floats  # the same, but counting hum as sound
    hop: int

    def meets(self, other: "Note") -> bool:
        return bool(self.sample[0] <= other.sample[-1] and other.sample[0] <= self.sample[-1])

    def part(self, frames: slice) -> "Note":
        return Note._make([*(array[frames] for array in self[:-1]), self.hop])


class _Peak(NamedTuple):
    frame: int
    position: float  # fractional bin
    slope: float
    probability: float


def _centroids(probability: Floats, frames: Ints, bins: Ints) -> Floats:
    """A peak's place between the bins. Its outer bins count less, as they may belong to a neighbour."""
    around = gather(probability, frames, bins[:, None] + _AROUND[1:-1]) * [0.5, 1, 1, 1, 0.5] + 1e-20
    return bins + around @ _AROUND[1:-1] / around.sum(1)


def _find_peaks(reading: Salience) -> list[_Peak]:
    p = reading.probability
    frames, bins = reading.peaks(_FAINTEST_PEAK)
    columns = (frames, _centroids(p, frames, bins), reading.slope[frames, bins], p[frames, bins])
    return list(map(_Peak, *(column.tolist() for column in columns)))


def _link_cost(last: _Peak, peak: _Peak, settings: Settings) -> float:
    frames = peak.frame - last.frame
    slope = (last.slope + peak.slope) / 2
    miss = abs(peak.position - last.position - slope * frames)
    standard_error = 0.7 + 0.1 * frames + 0.25 * frames * max(abs(last.slope), abs(peak.slope))
    turn = settings.slope_mismatch_cost * abs(peak.slope - last.slope) / (1 + abs(slope))
    return miss / standard_error + turn + 0.15 * (frames - 1)


def _link(peaks: list[_Peak], settings: Settings) -> list[list[_Peak]]:
    """Frame by frame, each peak joins the stroke that best predicts it, or begins a new one."""
    by_frame: dict[int, list[_Peak]] = {}
    for peak in peaks:
        by_frame.setdefault(peak.frame, []).append(peak)
    strokes: list[list[_Peak]] = []
    open_strokes: list[list[_Peak]] = []
    for frame, unclaimed in by_frame.items():
        open_strokes = [stroke for stroke in open_strokes if frame - stroke[-1].frame <= settings.longest_bridge + 1]
        # Strong peaks pair up first, so that a stray one beside a voice cannot lead it away.
        links = sorted(
            (cost - 2 * (peak.probability + stroke[-1].probability), number, peak)
            for number, stroke in enumerate(open_strokes)
            for peak in unclaimed
            if abs(peak.position - stroke[-1].position) < _FURTHEST_LINK
            and (cost := _link_cost(stroke[-1], peak, settings)) < _LARGEST_COST
        )
        for _, number, peak in links:
            if open_strokes[number][-1].frame < frame and peak in unclaimed:
                open_strokes[number].append(peak)
                unclaimed.remove(peak)
        begun = [[peak] for peak in unclaimed]
        strokes += begun
        open_strokes += begun
    return strokes


def describe_path(reading: Salience, frames: Ints, position: Floats) -> Note:
    """What the reading says along a path of fractional bins."""
    bins = np.rint(position).astype(int)[:, None]
    around = gather(reading.probability, frames, bins + _AROUND)
    presence = around.sum(1)
    # A sure answer still spreads over half a bin, since the network was taught so.
    nearness = np.clip(1.9 - np.abs(bins + _AROUND - position[:, None]), 0, 1)
    octave_errors = (_OCTAVE_ERROR_BINS[:, None] + _AROUND[2:-2]).ravel()
    harmonics = gather(reading.power, frames, bins + HARMONIC_BINS)
    harmonic_bins = np.clip(bins + HARMONIC_BINS, 0, len(reading.noise) - 1)
    snr = harmonics / reading.noise[harmonic_bins]
    return Note(
        sample=reading.first_sample + reading.hop * frames.astype(float),
        f0=frequency_of(reading.first_position + position),
        presence=np.minimum(presence, 1),
        certainty=(around * nearness).sum(1) / (presence + 1e-20),
        octave_doubt=np.minimum(gather(reading.probability, frames, bins + octave_errors).sum(1), 1),
        power=harmonics.sum(1) + 1e-30,
        overtone_power=harmonics[:, 1:].sum(1),
        snr=snr.max(1),
        contrast=((1 + snr) * reading.hum[harmonic_bins]).max(1),
        hop=reading.hop,
    )


def _trusting_plain_tones(note: Note, settings: Settings) -> Note:
    """The network suspects a tone of perfectly even level of being hum. Well above the steady background, it is not."""
    if not settings.trust_plain_tones or len(note.power) < _PLAIN_TONE_FRAMES:
        return note
    decibels = 10 * np.log10(note.power / np.median(note.power))
    is_level = (np.abs(decibels) < _PLAIN_TONE_DB) & (note.snr > 10 ** (_FAINT_TO_LOUD_DB[1] / 10))
    has_fundamental = note.overtone_power < 0.9 * note.power
    if np.mean(is_level & has_fundamental) < 0.6:
        return note
    sure = np.maximum(note.presence, 1 - note.octave_doubt)
    return note._replace(presence=np.where(decibels > -2 * _PLAIN_TONE_DB, sure, note.presence))


def _without_doubtful_ends(note: Note, settings: Settings) -> Note | None:
    """The note from its first convincing frame to its last; None if it is nowhere sure enough."""
    loudness = np.interp(10 * np.log10(note.contrast), _FAINT_TO_LOUD_DB, (0, 1))
    margin = note.presence - settings.loud_doubt * loudness
    convincing = np.flatnonzero(margin >= settings.voiced)
    if len(convincing) < _SHORTEST_NOTE or (note.presence - settings.loud_doubt / 2 * loudness).max() < settings.onset:
        return None
    return note.part(slice(convincing[0], convincing[-1] + 1))


def find_notes(reading: Salience, settings: Settings) -> list[Note]:
    notes = []
    for stroke in _link(_find_peaks(reading), settings):
        if len(stroke) < _SHORTEST_NOTE or max(peak.probability for peak in stroke) < _FAINTEST_PEAK:
            continue
        frames = np.arange(stroke[0].frame, stroke[-1].frame + 1)
        position = np.interp(frames, [peak.frame for peak in stroke], [peak.position for peak in stroke])
        path = _trusting_plain_tones(describe_path(reading, frames, position), settings)
        for start, stop in runs(path.presence >= settings.voiced):
            if note := _without_doubtful_ends(path.part(slice(start, stop)), settings):
                notes.append(note)
    return notes


def _running_sum(array: Floats, reach: int) -> Floats:
    """Along the first axis, over ``reach`` rows on each side."""
    totals = np.cumsum(array, axis=0, dtype=float)
    rows = np.arange(len(array))
    return totals[np.minimum(rows + reach, len(array) - 1)] - totals[np.maximum(rows - reach - 1, 0)]


def best_guesses(reading: Salience, band: Band, settings: Settings) -> Note:
    """The likeliest F0 within a band in every frame. In doubt, it leans to what sounds before and after."""
    bins = reading.bins_in(band)
    probability, power = reading.probability[:, bins], reading.power[:, bins]
    if settings.guess_context:
        loud = probability * (power / (power.max() + 1e-30)) ** settings.loudness_exponent + 1e-9
        probability = probability * _running_sum(_running_sum(loud, settings.guess_context).T, _GUESS_BINS).T
    frames = np.arange(len(probability))
    return describe_path(reading, frames, _centroids(reading.probability, frames, bins.start + probability.argmax(1)))
