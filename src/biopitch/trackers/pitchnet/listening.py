"""Hear the notes in one block of audio: survey it, read each source, and link the peaks."""

from collections.abc import Iterator
from dataclasses import replace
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
_FILLS_THE_BOX = 0.6  # of its length
_FEWEST_HOPS_FOR_HUM = 100  # three of the longest windows
_SURE_FRAMES = 10  # a note with fewer that are beyond doubt may be the splash at a tone's end
_VIEW_ABOVE = 4.2  # times the highest F0: its first four harmonics
_CLIPPED_POWER = 1.1  # of the waveform's peak: only clipping leaves a partial taller than the waveform itself
_ALIASING_FROM = 0.05  # cycles per sample; below it, the harmonics that fold back are too weak to matter
_CLIPPED_REACH = 1.7  # a clipped call's F0 is sought within this factor of its strongest partial


class Excerpt(NamedTuple):
    samples: Floats  # divided by ``peak``
    span: tuple[int, int]  # the part to listen to; the rest is context
    offset: int  # of its first sample in the recording
    rate: float
    peak: float  # of the samples as they were recorded


class Heard(NamedTuple):
    notes: list[Note]
    guesses: list[Note]  # the best F0 in every frame that was read, the most prominent source first


def _sources(survey: Survey, heard: Heard) -> Iterator[Source]:
    """All that stands out; and if that held no note, the likeliest of the rest, since a faint whistle may not."""
    while source := survey.next_source(_LONGEST_SOURCE_CYCLES):
        yield source
    if not heard.notes:
        survey.lower_the_bar()
        if source := survey.next_source(_LONGEST_SOURCE_CYCLES):
            yield source


class Listener:
    """Hears notes of any F0 from ``lowest_view`` up, wherever something sounds in the ``search`` band."""

    def __init__(self, excerpt: Excerpt, search: Band, lowest_view: float, settings: Settings) -> None:
        self._excerpt, self._search, self._settings = excerpt, search, settings
        self._view = Band(lowest_view, min(0.5, _VIEW_ABOVE * search.high))

    def listen(self, *, one_call: bool) -> Heard:
        survey = self._survey()
        heard = Heard([], [])
        tone: Source | None = None
        for source in _sources(survey, heard):
            if not heard.guesses and source.is_steady and source.contrast > _PLAIN_TONE:
                tone = source
            for note, _ in within(self._read(source, heard, one_call=one_call), self._search):
                survey.dismiss(note.sample[0], note.sample[-1], _DROWNED * float(np.median(note.power)))
                if one_call:
                    survey.dismiss(*self._excerpt.span, _DROWNED**2 * float(note.power.max()))
        if tone and not self._has_call(heard):
            as_tone = self._listen_to_tone(tone)
            return as_tone if as_tone.notes else heard
        return heard

    def _survey(self) -> Survey:
        return Survey(self._excerpt.samples, self._excerpt.span, self._excerpt.rate, self._search, self._settings)

    def _has_call(self, heard: Heard) -> bool:
        """Whether a voice was heard above the steady background, and so is not a steady tone caught in part."""
        return any(
            np.sum((note.snr > _PLAIN_TONE) & (note.presence > 0.8)) >= _SURE_FRAMES
            for note, _ in within(heard.notes, self._search)
        )

    def _listen_to_tone(self, tone: Source) -> Heard:
        """The network takes a sound that never stops for hum, but a recording of nothing else is of that sound."""
        survey = self._survey()
        heard = Heard([], [])
        while (source := survey.next_source(_LONGEST_SOURCE_CYCLES)) and source.power > _DROWNED * tone.power:
            self._read(source, heard, steady_is_voice=True)
        return heard

    def _read(
        self, source: Source, heard: Heard, *, one_call: bool = False, steady_is_voice: bool = False
    ) -> list[Note]:
        """Add one source's notes and best guesses to ``heard``, and return the notes."""
        settings, band, view = self._settings, self._search, self._view
        is_first = not heard.guesses
        is_clipped = settings.ignore_aliases and source.power > _CLIPPED_POWER and source.frequency > _ALIASING_FROM
        if is_clipped:
            # Aliases can line up into a true stack far below the call, so the network is shown the call alone.
            band = view = Band(source.frequency / _CLIPPED_REACH, min(0.5, source.frequency * _CLIPPED_REACH))

        def at_hop(hop: int, shown: Band) -> Salience:
            # Frames lie at multiples of the hop in the recording, so they stay put when a box is redrawn.
            start = source.start + -(self._excerpt.offset + source.start) % hop
            span = (start if start < source.stop else source.start, source.stop)
            samples = self._excerpt.samples
            # In a short clip every long window holds the call, which would pass for hum though the survey saw it end.
            fills_windows = is_first and not source.is_steady and len(samples) < _FEWEST_HOPS_FOR_HUM * hop
            reading = read_salience(
                samples, span, hop, shown, settings.model, steady_is_voice=steady_is_voice or fills_windows
            )
            return without_phantoms(reading) if settings.part_whistles else reading

        reading = read_source(at_hop, source, band, view, settings)
        notes = find_notes(reading, settings)
        if one_call and not notes and settings.keep_box_fillers:
            # A doubtful note that fills its box is no fragment of a bark or an echo.
            start, stop = self._excerpt.span
            doubtful = find_notes(reading, replace(settings, loud_doubt=0))
            notes = [note for note in doubtful if note.hop * len(note.sample) > _FILLS_THE_BOX * (stop - start)]
        if is_clipped:
            notes = _without_aliases(notes)
        heard.notes.extend(notes)
        heard.guesses.append(best_guesses(reading, self._search, settings))
        return notes


def _without_aliases(notes: list[Note]) -> list[Note]:
    """Leave out what sounds during a clipped note, and is weaker."""
    clipped = [note for note in notes if note.power.max() > _CLIPPED_POWER / 2]
    return [*clipped, *(note for note in notes if not any(note.meets(other) for other in clipped))]
