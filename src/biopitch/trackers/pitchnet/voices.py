"""Decide which notes make up the call that was asked about, and which are other voices."""

import math
from bisect import bisect_left, bisect_right, insort

import numpy as np

from biopitch.core.arrays import runs
from biopitch.core.box import Band, Box
from biopitch.trackers.pitchnet.notes import Note, level_of
from biopitch.trackers.pitchnet.salience import OVERHANG

_LOUDNESS_EXPONENT = 0.25  # of power: of two equally clear notes, one 12 dB louder counts double
_RESOLVED_CYCLES = 0.8  # per hop; at fewer, the network finds a stack but places its F0 coarsely
_OUTSIDE_THE_BOX = 0.3  # what a note beyond a box's band counts for
_CLIPPED_SHARE = 0.1  # of its frames: about as many as a tight box cuts off its own call
_CUT_END = 0.55  # what a note counts for, for each end that runs out of the box, as the background's do
_MOST_OVERLAP = 0.4  # of its length; a note that overlaps a voice more is not its next note
_SAME_OCTAVES = 1 / 12  # two readings that find notes this close have found one note
_CONTINUES_HOPS = 12  # a note continues another if it begins this soon after it,
_CONTINUES_OCTAVES = 0.5  # and this near it in pitch
_REGISTER_OCTAVES = 1.5  # few voices leap further within a call
_DISTANT = 10 ** (-14 / 10)  # a separate phrase this much weaker than the call is an echo or a neighbour
_BEGUN = 10 ** (-30 / 10)  # of a call's level; no echo comes before it, so even a soft start is its own
_FADED = 10 ** (-16 / 10)  # likewise; below this, the power at its end is mostly its echo's
_PLAIN = 0.45  # of the surest note's probability; a scrap of echo has less, and neither begins nor ends a call
_SURE = 0.75  # the network gives echo less than this,
_FADED_IN_DOUBT = 10 ** (-10 / 10)  # and such frames end a call sooner
_APART = 0.15  # of the call's length: a phrase this far off, and cut by the box, is the next call's


def within(notes: list[Note], band: Band) -> list[Note]:
    """The parts of the notes that lie inside a band."""
    parts = []
    for note in notes:
        inside = (note.f0_hz >= band.low_hz) & (note.f0_hz <= band.high_hz)
        parts += [note] if inside.all() else [note.part(slice(*run)) for run in runs(inside) if run[1] - run[0] > 1]
    return parts


def _cut_ends(first: Note, last: Note, box: Box, duration_s: float) -> int:
    """At how many of their two ends some notes run on beyond a box, or up to an end of the sound."""
    runs_in = first.time_s[0] <= max(box.begin_s - (OVERHANG - 1.5) * first.hop_s[0], 2 * first.hop_s[0])
    runs_out = last.time_s[-1] >= min(box.end_s + (OVERHANG - 2.5) * last.hop_s[0], duration_s - 4 * last.hop_s[0])
    return int(runs_in) + int(runs_out)


def _band_fit(note: Note, band: Band) -> float:
    """A box is drawn around one call, so that call stays inside it and comes near its lower limit."""
    outside = np.count_nonzero((note.f0_hz < band.low_hz) | (note.f0_hz > band.high_hz)) / len(note.f0_hz)
    fit = _OUTSIDE_THE_BOX + (1 - _OUTSIDE_THE_BOX) * math.exp(-outside / _CLIPPED_SHARE)
    if not 0 < band.low_hz < band.high_hz < math.inf:
        return fit
    top_hz = min(band.high_hz, 4 * band.low_hz)  # a higher box holds harmonics
    room = max(0.0, math.log2(note.f0_hz.min() / band.low_hz)) + max(0.0, math.log2(top_hz / note.f0_hz.max()))
    return fit * max(0.2, 1 - 0.6 * room / math.log2(top_hz / band.low_hz))


def _ranked(notes: list[Note], box: Box | None, duration_s: float) -> list[Note]:
    """The likeliest to be the call first: those that are long, sure and loud, and that fit the box."""

    def prominence(note: Note) -> float:
        is_resolved = np.minimum(1, note.f0_hz * note.hop_s / _RESOLVED_CYCLES)
        total = float(note.hop_s @ (is_resolved * note.voicing**2 * note.power**_LOUDNESS_EXPONENT))
        if box is None:
            return total
        return total * _band_fit(note, box.band) ** 2 * _CUT_END ** _cut_ends(note, note, box, duration_s)

    return sorted(notes, key=prominence, reverse=True) if len(notes) > 1 else notes


def _one_at_a_time(notes: list[Note]) -> tuple[list[Note], list[Note]]:
    """From ranked notes, those that one voice could sing, cut so that none overlaps; and the rest."""
    voice: list[Note] = []
    in_time: list[Note] = []
    left_over = []
    for note in notes:
        is_free, is_same = np.ones(len(note.time_s), bool), np.zeros(len(note.time_s), bool)
        first = bisect_left(in_time, note.time_s[0], key=lambda other: other.time_s[-1])
        for other in in_time[first : bisect_right(in_time, note.time_s[-1], key=lambda other: other.time_s[0])]:
            frames = (note.time_s >= other.time_s[0]) & (note.time_s <= other.time_s[-1])
            is_free[frames] = False
            other_hz = np.interp(note.time_s[frames], other.time_s, other.f0_hz)
            is_same[frames] = np.abs(np.log2(note.f0_hz[frames] / other_hz)) < _SAME_OCTAVES
        if np.mean(~is_free & ~is_same) > _MOST_OVERLAP:
            left_over.append(note)
            continue
        for part in [note] if is_free.all() else [note.part(slice(*run)) for run in runs(is_free)]:
            voice.append(part)
            insort(in_time, part, key=lambda other: other.time_s[0])
    return voice, left_over


def _joined(notes: list[Note]) -> Note:
    return notes[0] if len(notes) == 1 else Note(*map(np.concatenate, zip(*notes, strict=True)))


def _phrases(voice: list[Note]) -> list[list[Note]]:
    """Runs of notes that carry on from one another, in order of time."""
    phrases: list[list[Note]] = []
    for note in sorted(voice, key=lambda note: note.time_s[0]):
        before = phrases[-1][-1] if phrases else None
        is_soon = before and note.time_s[0] - before.time_s[-1] <= _CONTINUES_HOPS * max(before.hop_s[0], note.hop_s[0])
        if before and is_soon and abs(math.log2(note.f0_hz[0] / before.f0_hz[-1])) < _CONTINUES_OCTAVES:
            phrases[-1].append(note)
        else:
            phrases.append([note])
    return phrases


def _is_stray(phrase: list[Note], main: Note) -> bool:
    """A voice may leap to another register, but a doubtful pitch there is a resonance of some hiss."""
    frames = _joined(phrase)
    octaves = abs(np.log2(frames.f0_hz).mean() - np.log2(main.f0_hz).mean())
    return bool(octaves > _REGISTER_OCTAVES and frames.voicing.mean() < _SURE)


def _one_call(voice: list[Note], box: Box, duration_s: float) -> list[Note]:
    """The phrase of the voice's first note, with the others that are neither distant nor part of the next call."""
    phrases = _phrases(voice)
    if len(phrases) == 1:
        return voice
    levels = [level_of(_joined(phrase).power) for phrase in phrases]
    main = next(number for number, phrase in enumerate(phrases) if any(note is voice[0] for note in phrase))
    near = [
        number
        for number, phrase in enumerate(phrases)
        if number == main or (levels[number] > _DISTANT * levels[main] and not _is_stray(phrase, voice[0]))
    ]
    for end in (0, -1):
        outer, rest = phrases[near[end]], [phrases[number] for number in near if number != near[end]]
        if near[end] != main and _cut_ends(outer[0], outer[-1], box, duration_s):
            begin_s, end_s = rest[0][0].time_s[0], rest[-1][-1].time_s[-1]
            if max(begin_s - outer[-1].time_s[-1], outer[0].time_s[0] - end_s) > _APART * (end_s - begin_s):
                near.pop(end)
    return [note for number in near for note in phrases[number]]


def _without_faint_ends(call: list[Note]) -> list[Note]:
    """A call lasts from when it first comes near its full level until it last does, however clean the recording."""
    surest = max(note.voicing.mean() for note in call)
    frames = _joined([note for note in call if note.voicing.mean() >= _PLAIN * surest])
    share, is_sure = frames.power / level_of(frames.power), frames.voicing > _SURE
    begin_s = frames.time_s[share >= np.where(is_sure, _BEGUN, _FADED_IN_DOUBT)].min()
    end_s = frames.time_s[share >= np.where(is_sure, _FADED, _FADED_IN_DOUBT)].max()
    parts = [note.part(slice(*np.searchsorted(note.time_s, [begin_s, end_s + 1e-9]))) for note in call]
    return [part for part in parts if len(part.time_s)]


def group_voices(notes: list[Note], box: Box | None, duration_s: float, most: int) -> list[list[Note]]:
    """Voices as lists of notes that do not overlap.

    Within a box, each voice keeps only what sounds like one call. Without one, the first takes whatever is most
    prominent at each moment.
    """
    voices: list[list[Note]] = []
    while notes and len(voices) < most:
        voice, notes = _one_at_a_time(_ranked(notes, box, duration_s))
        call = _one_call(voice, box, duration_s) if box else voice
        in_call = set(map(id, call))
        notes += [note for note in voice if id(note) not in in_call]
        voices.append(_without_faint_ends(call) if box else call)
    return voices
