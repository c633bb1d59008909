"""Hear the notes in one block of audio: survey it, read each source, and link the peaks."""

from functools import partial
from typing import NamedTuple

import numpy as np

from biopitch.core.arrays import Floats
from biopitch.trackers.pitchnet.grouping import within
from biopitch.trackers.pitchnet.notes import Note, best_guesses, find_notes
from biopitch.trackers.pitchnet.salience import Band, Salience, read_salience
from biopitch.trackers.pitchnet.scales import read_source
from biopitch.trackers.pitchnet.settings import Settings
from biopitch.trackers.pitchnet.survey import Source, Survey

_LONGEST_SOURCE_CYCLES = 12_000  # bounds the memory of one reading, and lets the scale change along a recording
_DROWNED = 0.1  # a sound with under this share of a voice's power needs no reading of its own
_PLAIN_TONE = 10  # contrast at which a sound that never stops is a call, if nothing else stands out as much
_VIEW_ABOVE = 4.2  # times the highest F0: its first four harmonics


class Heard(NamedTuple):
    notes: list[Note]
    guesses: list[Note]  # the best F0 in every frame that was read, the most prominent source first


def listen(
    samples: Floats, span: tuple[int, int], search: Band, lowest_view: float, settings: Settings, *, one_call: bool
) -> Heard:
    """Notes of any F0 from ``lowest_view`` up, wherever something sounds in the ``search`` band."""
    view = Band(lowest_view, min(0.5, _VIEW_ABOVE * search.high))
    survey = Survey(samples, span, search, settings)

    def read(source: Source, *, steady_is_voice: bool = False) -> Salience:
        span = (source.start, source.stop)
        at_hop = partial(read_salience, samples, span, model=settings.model, steady_is_voice=steady_is_voice)
        return read_source(at_hop, source, search, view, settings)

    heard = Heard([], [])
    tone: Source | None = None
    while source := survey.next_source(_LONGEST_SOURCE_CYCLES):
        if not heard.guesses and source.is_steady and source.contrast > _PLAIN_TONE:
            tone = source
        reading = read(source)
        notes = find_notes(reading, settings)
        heard.notes.extend(notes)
        heard.guesses.append(best_guesses(reading, search, settings))
        for note, _ in within(notes, search):
            power = float(np.median(note.power))
            survey.dismiss(note.sample[0], note.sample[-1], _DROWNED * power)
            if one_call:
                survey.dismiss(*span, _DROWNED**2 * power)
    if tone is None or any(np.median(note.power) > _DROWNED**2 * tone.power for note, _ in within(heard.notes, search)):
        return heard

    # The network took the tone for hum, but there is nothing else.
    heard, survey = Heard([], []), Survey(samples, span, search, settings)
    while (source := survey.next_source(_LONGEST_SOURCE_CYCLES)) and source.power > _DROWNED * tone.power:
        reading = read(source, steady_is_voice=True)
        heard.notes.extend(find_notes(reading, settings))
        heard.guesses.append(best_guesses(reading, search, settings))
    return heard
