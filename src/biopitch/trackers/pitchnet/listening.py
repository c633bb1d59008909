"""Hear the notes in one block of audio: survey it, read each source, and link the peaks."""

from typing import NamedTuple

import numpy as np

from biopitch.core.arrays import Floats
from biopitch.trackers.pitchnet.grouping import within
from biopitch.trackers.pitchnet.notes import Note, best_guesses, find_notes
from biopitch.trackers.pitchnet.phantoms import without_phantoms
from biopitch.trackers.pitchnet.salience import Band, Salience, read_salience
from biopitch.trackers.pitchnet.scales import read_source
from biopitch.trackers.pitchnet.settings import Settings
from biopitch.trackers.pitchnet.survey import Source, Survey

_LONGEST_SOURCE_CYCLES = 12_000  # bounds the memory of one reading, and lets the scale change along a recording
_DROWNED = 0.1  # a sound with under this share of a voice's power needs no reading of its own
_PLAIN_TONE = 10  # contrast at which a sound that never stops is a call, if nothing else stands out as much
_VIEW_ABOVE = 4.2  # times the highest F0: its first four harmonics
_CLIPPED_POWER = 1.1  # of the waveform's peak: only clipping leaves a partial taller than the waveform itself
_ALIASING_FROM = 0.06  # cycles per sample; below it, the harmonics that fold back are too weak to matter
_CLIPPED_REACH = 1.7  # a clipped call's F0 is sought within this factor of its strongest partial


class Heard(NamedTuple):
    notes: list[Note]
    guesses: list[Note]  # the best F0 in every frame that was read, the most prominent source first


class Listener:
    """Hears notes of any F0 from ``lowest_view`` up, wherever something sounds in the ``search`` band.

    The samples have a peak of 1.
    """

    def __init__(self, samples: Floats, span: tuple[int, int], search: Band, lowest_view: float, settings: Settings):
        self._samples, self._span, self._search, self._settings = samples, span, search, settings
        self._view = Band(lowest_view, min(0.5, _VIEW_ABOVE * search.high))

    def listen(self, *, one_call: bool) -> Heard:
        survey = Survey(self._samples, self._span, self._search, self._settings)
        heard = Heard([], [])
        tone: Source | None = None
        while source := survey.next_source(_LONGEST_SOURCE_CYCLES):
            if not heard.guesses and source.is_steady and source.contrast > _PLAIN_TONE:
                tone = source
            for note, _ in within(self._read(source, heard), self._search):
                survey.dismiss(note.sample[0], note.sample[-1], _DROWNED * float(np.median(note.power)))
                if one_call:
                    survey.dismiss(*self._span, _DROWNED**2 * float(note.power.max()))
        if tone and not self._has_call_beside(tone, heard):
            return self._listen_to_tone(tone)
        return heard

    def _has_call_beside(self, tone: Source, heard: Heard) -> bool:
        """Whether a voice was heard that is neither far weaker than the tone, nor the tone itself, caught in part."""
        return any(
            np.median(note.power) > _DROWNED**2 * tone.power and np.median(note.snr) > _PLAIN_TONE
            for note, _ in within(heard.notes, self._search)
        )

    def _listen_to_tone(self, tone: Source) -> Heard:
        """The network takes a sound that never stops for hum, but a recording of nothing else is of that sound."""
        survey = Survey(self._samples, self._span, self._search, self._settings)
        heard = Heard([], [])
        while (source := survey.next_source(_LONGEST_SOURCE_CYCLES)) and source.power > _DROWNED * tone.power:
            self._read(source, heard, steady_is_voice=True)
        return heard

    def _read(self, source: Source, heard: Heard, *, steady_is_voice: bool = False) -> list[Note]:
        """Add one source's notes and best guesses to ``heard``, and return the notes."""
        band, view = self._search, self._view
        if self._settings.ignore_aliases and source.power > _CLIPPED_POWER and source.frequency > _ALIASING_FROM:
            # Aliases can line up into a true stack far below the call, so the network is shown the call alone.
            band = view = Band(source.frequency / _CLIPPED_REACH, min(0.5, source.frequency * _CLIPPED_REACH))

        def at_hop(hop: int, shown: Band) -> Salience:
            span, model = (source.start, source.stop), self._settings.model
            reading = read_salience(self._samples, span, hop, shown, model, steady_is_voice=steady_is_voice)
            return without_phantoms(reading) if self._settings.part_whistles else reading

        reading = read_source(at_hop, source, band, view, self._settings)
        notes = find_notes(reading, self._settings)
        heard.notes.extend(notes)
        heard.guesses.append(best_guesses(reading, self._search, self._settings))
        return notes
