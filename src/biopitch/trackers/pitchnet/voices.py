"""Decide which notes make up the call that was asked about, and which are other voices."""

import math
from bisect import bisect_left, bisect_right, insort
from collections.abc import Sequence

import numpy as np

from biopitch.core.arrays import Floats, runs
from biopitch.core.box import Band, Box
from biopitch.trackers.pitchnet.notes import Note, level_of
from biopitch.trackers.pitchnet.salience import OVERHANG, RESOLVED_CYCLES

_CLIPPED_SHARE = 0.1  # of its frames: about as many as a tight box cuts off its own call
_MISFIT = 0.1  # what a note's amplitude counts for if it leaves a box's band
_RIVAL = 0.2  # of a note's prominence; what has less beside it is background, and no second animal's call
_CONTESTED = 0.2  # of its frames; a briefer rival is a scrap, and takes no note from a box
_SAME_OCTAVES = 1 / 12  # two readings that find notes this close have found one note
_MOST_OVERLAP = 0.5  # of its length; a note that overlaps a voice more is not its next note
_CONTINUES_HOPS = 12  # a note continues another if it begins this soon after it,
_CONTINUES_OCTAVES = 0.5  # and this near it in pitch
_DISTANT = 10 ** (-14 / 10)  # a separate phrase this much weaker than the call is an echo or a neighbour
_BEGUN = 10 ** (-30 / 10)  # of a phrase's level; no echo comes before it, so even a soft start is its own
_FADED = 10 ** (-16 / 10)  # likewise; below this, the power at its end is mostly its echo's
_MOST_VOICES = 3  # the scenes hold no more
_MOST_NOTES = 500  # a box with more is no single call, and gets only its main voice
_APART = 0.15  # of the call's length: a phrase this far off, and cut by the box, is the next call's


def within(notes: list[Note], band: Band) -> list[Note]:
    """The parts of the notes that lie inside a band."""
    parts = []
    for note in notes:
        inside = (note.f0_hz >= band.low_hz) & (note.f0_hz <= band.high_hz)
        parts += [note] if inside.all() else [note.part(slice(*run)) for run in runs(inside) if run[1] - run[0] > 1]
    return parts


def _prominence(note: Note) -> Floats:
    """By frame: how sure and how loud it is."""
    is_resolved = np.minimum(1, note.f0_hz * note.hop_s / RESOLVED_CYCLES)
    return is_resolved * note.voicing**2 * np.sqrt(note.power)


def _staying_inside(note: Note, band: Band) -> float:
    """From 1, for a note that stays inside a band, to ``_MISFIT``."""
    outside = np.count_nonzero((note.f0_hz < band.low_hz) | (note.f0_hz > band.high_hz)) / len(note.f0_hz)
    return _MISFIT + (1 - _MISFIT) * math.exp(-outside / _CLIPPED_SHARE)


def _band_fit(note: Note, band: Band) -> float:
    """A box is drawn around one call, so that call stays inside it and comes near its lower limit."""
    fit = _staying_inside(note, band)
    if not 0 < band.low_hz < band.high_hz < math.inf:
        return fit
    top_hz = min(band.high_hz, 4 * band.low_hz)  # a higher box holds harmonics
    room = max(0.0, math.log2(note.f0_hz.min() / band.low_hz)) + max(0.0, math.log2(top_hz / note.f0_hz.max()))
    return fit * max(_MISFIT, 1 - room / math.log2(top_hz / band.low_hz))


def _belongs_to_neighbour(note: Note, notes: list[Note], box: Box, neighbour: Box) -> bool:
    """Of two notes that sound together where two boxes overlap, a box gets the one that it holds whole.

    If it holds both or neither, the higher box gets the higher note.
    """
    is_shared, least_prominence = neighbour.holds(note.time_s, note.f0_hz), _RIVAL * _prominence(note)
    runs_on = _runs_into(note, box, neighbour)
    frames_lost = 0.0  # to rivals, less those that it wins
    for rival in notes if is_shared.any() else ():
        if rival is not note and rival.time_s[0] < note.time_s[-1] and note.time_s[0] < rival.time_s[-1]:
            rival_hz = np.interp(note.time_s, rival.time_s, rival.f0_hz, left=np.nan, right=np.nan)
            is_prominent = np.interp(note.time_s, rival.time_s, _prominence(rival)) > least_prominence
            is_apart = np.abs(np.log2(rival_hz / note.f0_hz)) > _SAME_OCTAVES
            competes = is_shared & is_prominent & is_apart & box.holds(note.time_s, rival_hz)
            by_ends = runs_on - _runs_into(rival, box, neighbour)
            by_height = np.sign((rival_hz - note.f0_hz) * (box.low_hz - neighbour.low_hz))
            frames_lost += by_ends * competes.sum() if by_ends else by_height[competes].sum()
    return frames_lost > _CONTESTED * len(note.time_s)


def _runs_into(note: Note, box: Box, neighbour: Box) -> bool:
    """Whether a note runs on beyond the time of a box, and within that of its neighbour."""
    reach_s = (OVERHANG - 2) * note.hop_s[0]
    is_beyond = (note.time_s < box.begin_s - reach_s) | (note.time_s > box.end_s + reach_s)
    return bool(np.any(is_beyond & neighbour.holds(note.time_s, note.f0_hz)))


def _ranked(notes: list[Note], box: Box | None, neighbours: Sequence[Box]) -> list[Note]:
    """The likeliest to be the call first: those that are long, sure and loud, and that fit the box."""

    def rank(note: Note) -> tuple[bool, float]:
        total = float(note.hop_s @ _prominence(note))
        if box is None:
            return False, -total
        is_anothers = any(_belongs_to_neighbour(note, notes, box, other) for other in neighbours)
        return is_anothers, -total * _band_fit(note, box.band)

    return sorted(notes, key=rank) if len(notes) > 1 else notes


def _one_at_a_time(notes: list[Note]) -> tuple[list[Note], list[Note]]:
    """From ranked notes, those that one voice could sing, cut so that none overlaps; and the rest."""
    voice: list[Note] = []
    in_time: list[Note] = []
    left_over = []
    for note in notes:
        is_free, is_same = np.ones(len(note.time_s), bool), np.zeros(len(note.time_s), bool)
        first = bisect_left(in_time, note.time_s[0], key=lambda other: other.time_s[-1])
        for other in in_time[first : bisect_right(in_time, note.time_s[-1], key=lambda other: other.time_s[0])]:
            other_hz = np.interp(note.time_s, other.time_s, other.f0_hz, left=np.nan, right=np.nan)
            is_free &= np.isnan(other_hz)
            is_same |= np.abs(np.log2(note.f0_hz / other_hz)) < _SAME_OCTAVES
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


def _is_cut(phrase: list[Note], box: Box, duration_s: float) -> bool:
    """Whether it runs on beyond a box, or up to an end of the sound."""
    first, last = phrase[0], phrase[-1]
    runs_in = first.time_s[0] <= max(box.begin_s - (OVERHANG - 1.5) * first.hop_s[0], 2 * first.hop_s[0])
    runs_out = last.time_s[-1] >= min(box.end_s + (OVERHANG - 2.5) * last.hop_s[0], duration_s - 4 * last.hop_s[0])
    return bool(runs_in or runs_out)


def _one_call(voice: list[Note], box: Box, duration_s: float) -> list[list[Note]]:
    """The phrase of the voice's first note, with the others that are neither distant nor part of the next call."""
    phrases = _phrases(voice)
    if len(phrases) == 1:
        return phrases
    levels = [level_of(frames.power) * _staying_inside(frames, box.band) ** 2 for frames in map(_joined, phrases)]
    main = next(number for number, phrase in enumerate(phrases) if any(note is voice[0] for note in phrase))
    near = [number for number, level in enumerate(levels) if level >= _DISTANT * levels[main]]
    for end in (0, -1):
        outer, rest = phrases[near[end]], [phrases[number] for number in near if number != near[end]]
        if near[end] != main and _is_cut(outer, box, duration_s):
            begin_s, end_s = rest[0][0].time_s[0], rest[-1][-1].time_s[-1]
            if max(begin_s - outer[-1].time_s[-1], outer[0].time_s[0] - end_s) > _APART * (end_s - begin_s):
                near.pop(end)
    return [phrases[number] for number in near]


def _without_faint_ends(phrase: list[Note]) -> list[Note]:
    """It lasts from when it first comes near its full level until it last does, however clean the recording."""
    frames = _joined(phrase)
    share = frames.power / level_of(frames.power)
    begin_s, end_s = frames.time_s[share >= _BEGUN].min(), frames.time_s[share >= _FADED].max()
    parts = [note.part(slice(*np.searchsorted(note.time_s, [begin_s, end_s + 1e-9]))) for note in phrase]
    return [part for part in parts if len(part.time_s)]


def group_voices(notes: list[Note], box: Box | None, neighbours: Sequence[Box], duration_s: float) -> list[list[Note]]:
    """Voices as lists of notes that do not overlap.

    Within a box, each voice keeps only what sounds like one call, and the first leaves to neighbouring boxes the notes
    that are theirs. Without one, the first takes whatever is most prominent at each moment.
    """
    is_one_call = len(notes) < _MOST_NOTES
    neighbours = [other for other in neighbours if is_one_call and box and box.is_staggered_with(other)]
    voices: list[list[Note]] = []
    while notes and len(voices) < (_MOST_VOICES if is_one_call else 1):
        voice, notes = _one_at_a_time(_ranked(notes, box, () if voices else neighbours))
        if box:
            phrases = _one_call(voice, box, duration_s)
            in_call = {id(note) for phrase in phrases for note in phrase}
            notes += [note for note in voice if id(note) not in in_call]
            voice = [note for phrase in phrases for note in _without_faint_ends(phrase)]
        voices.append(voice)
    return voices
