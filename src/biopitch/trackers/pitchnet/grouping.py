"""Decide which notes make up the call that was asked about, and which are other voices."""

import math
from bisect import bisect_left, bisect_right, insort
from typing import NamedTuple

import numpy as np

from biopitch.core.arrays import runs
from biopitch.trackers.pitchnet.notes import Note, level_of
from biopitch.trackers.pitchnet.salience import OVERHANG, Band
from biopitch.trackers.pitchnet.settings import Settings

_MOST_OVERLAP = 0.4  # of its length; a note that overlaps a voice more is not its next note
_SAME_OCTAVES = 1 / 12  # two scales that find notes this close have found one note
_RESOLVED_CYCLES = 0.8  # per hop; at fewer, the network hears a stack but places its F0 coarsely
_CONTINUES_HOPS = 12  # a note that begins this soon after another, and near it in pitch, continues it
_CONTINUES_OCTAVES = 0.35
_OVERTONE_SHARE = 0.3  # of its power: a voice with less in its overtones is no stack
_BELOW_OVER_INSIDE = 3  # times as long as all that is inside a box, for a stack below it to be the call


class Edges(NamedTuple):
    """The ends of a box, and the length of its recording, in samples."""

    start: int
    stop: int
    n_samples: int

    def cut_ends(self, phrase: list[Note]) -> int:
        """At how many of their two ends the notes run on beyond the box, or up to an end of the recording."""
        first, last = phrase[0], phrase[-1]
        runs_in = first.sample[0] <= max(self.start - (OVERHANG - 0.5) * first.hop, 2 * first.hop)
        runs_out = last.sample[-1] >= min(self.stop + (OVERHANG - 1.5) * last.hop, self.n_samples - 4 * last.hop)
        return int(runs_in) + int(runs_out)


def within(notes: list[Note], band: Band) -> list[tuple[Note, float]]:
    """The parts of the notes that lie inside a band, each with the share of its whole note that does."""
    parts = []
    for note in notes:
        inside = (note.f0 >= band.low) & (note.f0 <= band.high)
        parts += [(note.part(slice(*run)), float(inside.mean())) for run in runs(inside) if run[1] - run[0] > 1]
    return parts


def prominence(note: Note, settings: Settings) -> float:
    """Long, sure and loud notes have most."""
    resolved = np.minimum(1, note.f0 * note.hop / _RESOLVED_CYCLES)
    return float(note.hop * np.sum(resolved * note.presence**2 * note.power**settings.loudness_exponent))


def _box_fit(note: Note, share_inside: float, box: Band) -> float:
    """A box is drawn around one call, so that call stays inside it and comes near its lower limit."""
    share_inside *= 0.3 + 0.7 * float(np.mean((note.f0 >= box.low) & (note.f0 <= box.high)))
    if not 0 < box.low < box.high:
        return share_inside
    height = math.log2(min(box.high, 4 * box.low) / box.low)
    room_below = max(0.0, math.log2(note.f0.min() / box.low)) / height
    room_above = max(0.0, math.log2(min(box.high, 4 * box.low) / note.f0.max())) / height
    return share_inside * max(0.2, 1 - 0.6 * (room_below + room_above))


def ranked(notes: list[Note], search: Band, box: Band | None, edges: Edges | None, settings: Settings) -> list[Note]:
    """The parts of the notes inside ``search``, the likeliest to be the call first."""

    def merit(part: tuple[Note, float]) -> float:
        fit = _box_fit(*part, box) ** settings.box_fit_exponent if box else 1.0
        cut_ends = edges.cut_ends([part[0]]) if edges else 0
        return prominence(part[0], settings) * fit * settings.cut_note_merit**cut_ends

    return [note for note, _ in sorted(within(notes, search), key=merit, reverse=True)]


def stack_below(notes: list[Note], inside: list[Note], search: Band, wider: Band, settings: Settings) -> list[Note]:
    """The notes of a stack under the ``search`` band, if the band holds little but its harmonics; else none."""
    stacks = [
        note
        for note in notes
        if np.median(note.f0) < search.low and np.median(note.overtone_power) > _OVERTONE_SHARE * np.median(note.power)
    ]
    stacks = ranked(stacks, wider, None, None, settings)
    time_below, time_inside = (sum(note.hop * len(note.f0) for note in group) for group in (stacks, inside))
    return stacks if time_below > _BELOW_OVER_INSIDE * time_inside else []


def _overlap(note: Note, other: Note) -> slice:
    return slice(*np.searchsorted(note.sample, [other.sample[0], other.sample[-1] + 1]))


def _one_at_a_time(notes: list[Note]) -> tuple[list[Note], list[Note]]:
    """A voice that takes each note in turn if it has room for it; and the notes left over."""
    voice: list[Note] = []
    in_time: list[Note] = []  # the same notes, so that a long recording's can be searched quickly
    left_over = []
    for note in notes:
        free, shared = np.ones(len(note.sample), bool), np.zeros(len(note.sample), bool)
        first = bisect_left(in_time, note.sample[0], key=lambda other: other.sample[-1])
        last = bisect_right(in_time, note.sample[-1], key=lambda other: other.sample[0])
        for other in in_time[first:last]:
            frames = _overlap(note, other)
            free[frames] = False
            other_f0 = np.interp(note.sample[frames], other.sample, other.f0)
            shared[frames] = np.abs(np.log2(note.f0[frames] / other_f0)) < _SAME_OCTAVES
        if np.mean(~free & ~shared) > _MOST_OVERLAP:
            left_over.append(note)
            continue
        for run in runs(free):
            voice.append(note.part(slice(*run)))
            insort(in_time, voice[-1], key=lambda other: other.sample[0])
    return voice, left_over


def _continues(earlier: Note, later: Note) -> bool:
    is_soon = later.sample[0] - earlier.sample[-1] <= _CONTINUES_HOPS * max(earlier.hop, later.hop)
    return bool(is_soon and abs(math.log2(later.f0[0] / earlier.f0[-1])) < _CONTINUES_OCTAVES)


def _level_db(notes: list[Note]) -> float:
    return 10 * math.log10(level_of(np.concatenate([note.power for note in notes])))


def _phrases(voice: list[Note]) -> list[list[Note]]:
    """Runs of notes that carry on from one another, in the order of their best notes."""
    phrases: list[list[Note]] = []
    for note in sorted(voice, key=lambda note: note.sample[0]):
        if phrases and _continues(phrases[-1][-1], note):
            phrases[-1].append(note)
        else:
            phrases.append([note])
    rank = {id(note): number for number, note in enumerate(voice)}
    return sorted(phrases, key=lambda phrase: min(rank[id(note)] for note in phrase))


def _without_cut_ends(call: list[list[Note]], edges: Edges, settings: Settings) -> list[list[Note]]:
    """Drop a first or last phrase that stands apart and runs out of the box, unless it is the call's main part."""
    in_time = sorted(call, key=lambda phrase: phrase[0].sample[0])
    for end, step in ((0, 1), (-1, -1)):
        if len(in_time) > 1 and in_time[end] is not call[0] and edges.cut_ends(in_time[end]):
            rest = in_time[1:] if end == 0 else in_time[:-1]
            earlier, later = (in_time[end], rest[end])[::step]
            gap = later[0].sample[0] - earlier[-1].sample[-1]
            if gap > settings.cut_note_gap * (rest[-1][-1].sample[-1] - rest[0][0].sample[0]):
                in_time = rest
    kept = {id(phrase) for phrase in in_time}
    return [phrase for phrase in call if id(phrase) in kept]


def _one_call(voice: list[Note], edges: Edges, settings: Settings) -> tuple[list[Note], list[Note]]:
    """The best phrase with those that match it in level and pitch; and the strays."""
    phrases = _phrases(voice)
    main_db = _level_db(phrases[0])
    main_f0 = np.concatenate([note.f0 for note in phrases[0]])

    def belongs(phrase: list[Note]) -> bool:
        middle = float(np.median(np.concatenate([note.f0 for note in phrase])))
        octaves_off = max(math.log2(main_f0.min() / middle), math.log2(middle / main_f0.max()))
        return _level_db(phrase) > main_db - settings.distant_db and octaves_off < settings.stranger_octaves

    call = _without_cut_ends([phrase for phrase in phrases if belongs(phrase)], edges, settings)
    kept = {id(phrase) for phrase in call}
    strays = [note for phrase in phrases if id(phrase) not in kept for note in phrase]
    return [note for phrase in call for note in phrase], strays


def group_voices(notes: list[Note], edges: Edges | None, most: int, settings: Settings) -> list[list[Note]]:
    """Voices as lists of notes that do not overlap, from notes that are ranked.

    Within the ``edges`` of a box, each voice keeps only what sounds like one call. Without any, the first takes
    whatever is most prominent at each moment.
    """
    voices: list[list[Note]] = []
    while notes and len(voices) < most:
        voice, notes = _one_at_a_time(notes)
        if edges:
            voice, strays = _one_call(voice, edges, settings)
            notes = sorted([*notes, *strays], key=lambda note: -prominence(note, settings))
        voices.append(voice)
    return voices
