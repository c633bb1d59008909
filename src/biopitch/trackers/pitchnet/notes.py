"""Link the peaks of a reading into notes, keeping two voices apart where they cross."""

from itertools import groupby
from typing import NamedTuple

import numpy as np

from biopitch.core.arrays import Floats, Ints, runs
from biopitch.trackers.pitchnet.features import BINS_PER_OCTAVE
from biopitch.trackers.pitchnet.salience import HARMONIC_BINS, Band, Salience, frequency_of, gather
from biopitch.trackers.pitchnet.settings import Settings

_FAINTEST_PEAK = 0.15  # probability in three bins
_LARGEST_MISS = 3.0  # standard errors
_SHORTEST_NOTE = 3  # frames
_BRIEF_FRAMES = 10  # noise throws up half-sure specks, so a note shorter than this must be surer
_AUDIBLE = 9  # power over the background; a path through plain noise gathers up to about 7
_FAINT_FRAMES = 16  # sure frames, or their worth, that a fainter note needs
_FAINT_SHARE = 0.12  # or this share of a reading's frames, if less: a short box gives noise few chances
_SURE = 0.9
_OCTAVE_ERROR_BINS = np.rint(BINS_PER_OCTAVE * np.log2([1 / 6, 1 / 5, 1 / 4, 1 / 3, 1 / 2, 2, 3])).astype(int)
_FAINT_TO_LOUD_DB = (12, 24)  # over the background: up to the first, noise alone explains the network's doubt
_PLAIN_TONE_FRAMES = 16
_PLAIN_TONE_DB = 1.5  # noise in one band would swing by more in those frames
_INDEPENDENT_FRAMES = 2  # half the window in which levels are read
_FLUTTER_DB = 2  # between such frames; an echo is noise, and changes by about 5
_ECHO_OCTAVES = 0.3  # a weak tail that ranges further is still the animal's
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
    freshness: Floats  # its power over what sounded at the same frequencies just before; far under 1 in an echo
    hop: int

    def meets(self, other: "Note") -> bool:
        return bool(self.sample[0] <= other.sample[-1] and other.sample[0] <= self.sample[-1])

    def part(self, frames: slice) -> "Note":
        return Note._make([*(array[frames] for array in self[:-1]), self.hop])


def level_of(power: Floats) -> float:
    """The power that the loudest fifth of the frames reach."""
    return float(np.sort(power)[int(0.8 * len(power))])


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


def _miss(last: _Peak, peak: _Peak) -> float:
    """How far a peak lies from where the two slopes put it, in standard errors. So voices pass through a crossing."""
    expected = last.position + (last.slope + peak.slope) / 2
    standard_error = 0.8 + 0.25 * max(abs(last.slope), abs(peak.slope))
    return abs(peak.position - expected) / standard_error


def _link(peaks: list[_Peak]) -> list[list[_Peak]]:
    """Frame by frame, each peak joins the stroke that best predicts it, or begins a new one."""
    strokes: list[list[_Peak]] = []
    open_strokes: list[list[_Peak]] = []
    for frame, group in groupby(peaks, key=lambda peak: peak.frame):
        unclaimed = list(group)
        open_strokes = [stroke for stroke in open_strokes if stroke[-1].frame == frame - 1]
        # Strong peaks pair up first, so that a stray one beside a voice cannot lead it away.
        links = sorted(
            (miss - 2 * (peak.probability + stroke[-1].probability), number, peak)
            for number, stroke in enumerate(open_strokes)
            for peak in unclaimed
            if (miss := _miss(stroke[-1], peak)) < _LARGEST_MISS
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
    power = harmonics.sum(1) + 1e-30
    harmonic_bins = np.clip(bins + HARMONIC_BINS, 0, len(reading.noise) - 1)
    snr = harmonics / reading.noise[harmonic_bins]
    return Note(
        sample=reading.first_sample + reading.hop * frames.astype(float),
        f0=frequency_of(reading.first_position + position),
        presence=np.minimum(presence, 1),
        certainty=(around * nearness).sum(1) / (presence + 1e-20),
        octave_doubt=np.minimum(gather(reading.probability, frames, bins + octave_errors).sum(1), 1),
        power=power,
        overtone_power=harmonics[:, 1:].sum(1),
        snr=snr.max(1),
        contrast=((1 + snr) * reading.hum[harmonic_bins]).max(1),
        freshness=power / (gather(reading.recent_peak, frames, bins + HARMONIC_BINS).sum(1) + 1e-30),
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


def _without_echo(note: Note, settings: Settings) -> Note:
    """Cut off a tail that is a weak and fluttering copy of what sounded before. A note that dies away does so smoothly.

    The network misses the echo of a level note, which keeps its pitch.
    """
    is_fresh = note.freshness > 10 ** (-settings.echo_db / 10)
    end = int(np.flatnonzero(is_fresh)[-1]) + 1 if is_fresh.any() else 0
    changes_db = np.diff(10 * np.log10(note.power[end::_INDEPENDENT_FRAMES]))
    is_smooth = len(changes_db) < 2 or np.std(changes_db) < _FLUTTER_DB
    is_level = end == len(is_fresh) or np.ptp(np.log2(note.f0[end:])) < _ECHO_OCTAVES
    is_scrap = end == 0 and len(changes_db) < 2
    return note.part(slice(0, end)) if is_level and (is_scrap or not is_smooth) else note


def _is_background(note: Note, n_frames: int) -> bool:
    """Whether it is a speck of noise, or a stretch of hum, that the network half believed."""
    if np.median(note.snr) >= _AUDIBLE:
        return False
    is_hum = np.median(note.contrast) >= _AUDIBLE * (1 + np.median(note.snr)) and note.presence.mean() < _SURE
    return bool(is_hum or np.sum(note.presence**2) < min(_FAINT_FRAMES, _FAINT_SHARE * n_frames))


def _without_doubtful_ends(note: Note, settings: Settings) -> Note | None:
    """The note from its first convincing frame to its last; None if it is nowhere sure enough."""
    loudness = np.interp(10 * np.log10(note.contrast), _FAINT_TO_LOUD_DB, (0, 1))
    margin = note.presence - settings.loud_doubt * loudness
    convincing = np.flatnonzero(margin >= settings.voiced)
    if len(convincing) < _SHORTEST_NOTE:
        return None
    onset = settings.onset if len(convincing) >= _BRIEF_FRAMES else (1 + settings.onset) / 2
    if (note.presence - settings.loud_doubt / 2 * loudness).max() < onset:
        return None
    return note.part(slice(convincing[0], convincing[-1] + 1))


def find_notes(reading: Salience, settings: Settings) -> list[Note]:
    notes = []
    for stroke in _link(_find_peaks(reading)):
        if len(stroke) < _SHORTEST_NOTE or max(peak.probability for peak in stroke) < _FAINTEST_PEAK:
            continue
        frames, position = np.array([peak.frame for peak in stroke]), np.array([peak.position for peak in stroke])
        path = _trusting_plain_tones(describe_path(reading, frames, position), settings)
        for start, stop in runs(path.presence >= settings.voiced):
            if note := _without_doubtful_ends(_without_echo(path.part(slice(start, stop)), settings), settings):
                notes.append(note)
    return [note for note in notes if not _is_background(note, len(reading.probability))]


def _running_sum(array: Floats, reach: int) -> Floats:
    """Along the first axis, over ``reach`` rows on each side."""
    totals = np.vstack([np.zeros(array.shape[1]), np.cumsum(array, axis=0, dtype=float)])
    rows = np.arange(len(array))
    return totals[np.minimum(rows + reach + 1, len(array))] - totals[np.maximum(rows - reach, 0)]


def best_guesses(reading: Salience, band: Band, settings: Settings) -> Note:
    """The likeliest F0 within a band in every frame. In doubt, it leans to what sounds before and after."""
    bins = reading.bins_in(band)
    probability, power = reading.probability[:, bins], reading.power[:, bins]
    if settings.guess_context:
        loud = probability * (power / (power.max() + 1e-30)) ** settings.loudness_exponent + 1e-9
        probability = probability * _running_sum(_running_sum(loud, settings.guess_context).T, _GUESS_BINS).T
    frames = np.arange(len(probability))
    return describe_path(reading, frames, _centroids(reading.probability, frames, bins.start + probability.argmax(1)))
