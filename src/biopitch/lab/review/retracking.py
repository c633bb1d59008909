"""Ask the tracker again: for a call's other voices, for a new box, or for the voice under a click."""

import math
import threading
from dataclasses import replace

import numpy as np

from biopitch.core.box import Box
from biopitch.core.contour import Contour
from biopitch.core.errors import InputError
from biopitch.core.hints import Hints
from biopitch.core.sound import Sound
from biopitch.core.span import Span
from biopitch.dsp.regrid import on_grid
from biopitch.lab.corrections import contours
from biopitch.lab.review.adopting import adopt, adopt_span, is_another_animal, where_apart
from biopitch.lab.review.ridges import trace_ridge
from biopitch.results.run_record import TrackSettings

# Factors either side of a click within which F0 is sought, in turn. The first shuts out both octaves and still
# lets the voice sweep; the second shuts out a louder voice nearby.
_BANDS = (1.7, 1.3, 1.12)
_ANOTHER_VOICE_SHARE = 0.1  # of its frames, which a candidate must have apart from the contour to be worth showing
_MOST_PERIODS = 2e5  # tracked around a click in a very long box: a few seconds of work


class Retracker:
    """The batch's tracker, which is loaded when it is first needed so that the editor opens without it."""

    def __init__(self, settings: TrackSettings) -> None:
        self._settings = settings
        self._lock = threading.Lock()  # some trackers cannot run in two threads at once
        self._last: tuple[tuple[Sound, str], list[Contour]] | None = None

    def voices(self, sound: Sound, box: Box, hints: Hints | None = None) -> list[Contour]:
        """What the tracker finds in a box, its choice first. The answer for the call in hand is remembered."""
        from biopitch.lab.worker import load_tracker
        from biopitch.trackers.runner import track

        question = (sound, repr(box))  # a box with NaN limits does not equal itself
        with self._lock:
            if hints is None and self._last and self._last[0] == question:
                return self._last[1]
            tracked = track(load_tracker(self._settings.tracker), sound, box, hints or self._settings.hints)
            voices = [voice.contour for voice in (tracked.voice, *tracked.others)]
            if hints is None:
                self._last = (question, voices)
            return voices

    def candidates(self, sound: Sound, box: Box, shown: list[Contour]) -> list[Contour]:
        """The voices in a box that none of the ``shown`` contours already follows."""
        voices = self.voices(sound, box)
        return [voice for voice in voices if all(_is_another_voice(voice, contour) for contour in shown)]

    def follow(
        self, sound: Sound, box: Box, contour: Contour, click: Box, span: Span | None, window_s: float
    ) -> Contour:
        """Move the contour onto the voice that passes through ``click``, a small box around the pointer.

        Only ``span`` changes; or without one, the stretch around the click over which the two differ.
        The tracker is asked first, then within narrower and narrower bands; failing that, the ridge is traced.
        """
        click_s, click_hz = (click.begin_s + click.end_s) / 2, math.sqrt(click.low_hz * click.high_hz)
        reach_s = _MOST_PERIODS / click_hz / 2
        near = replace(box, begin_s=max(box.begin_s, click_s - reach_s), end_s=min(box.end_s, click_s + reach_s))
        tracked = _through(self.voices(sound, near), click)
        voice = tracked or self._sought(sound, near, click) or trace_ridge(sound, near, click, window_s)
        if not voice.voiced.any():
            raise InputError("No voice stands out there. Hold Shift and drag to draw it.")
        if span:
            return adopt_span(contour, voice, box, span)
        is_whole = tracked is not None and is_another_animal(voice, contour)
        return adopt(contour, voice, box, around_s=click_s, is_whole=is_whole)

    def _sought(self, sound: Sound, box: Box, click: Box) -> Contour | None:
        click_hz = math.sqrt(click.low_hz * click.high_hz)
        unlimited = replace(box, low_hz=math.nan, high_hz=math.nan)
        for factor in _BANDS:
            hints = replace(self._settings.hints, fmin=click_hz / factor, fmax=click_hz * factor)
            if voice := _through(self.voices(sound, unlimited, hints), click):
                return voice
        return None


def _is_another_voice(voice: Contour, contour: Contour) -> bool:
    return bool(where_apart(voice, contour).voiced.sum() > _ANOTHER_VOICE_SHARE * voice.voiced.sum())


def _through(voices: list[Contour], click: Box) -> Contour | None:
    """The voice that comes nearest to the middle of the click, of those that pass through it."""
    click_hz = math.sqrt(click.low_hz * click.high_hz)
    nearest, nearest_octaves = None, math.log2(click.high_hz / click_hz)
    for voice in voices:
        voiced_hz = contours.voiced_hz(on_grid(voice, np.linspace(click.begin_s, click.end_s, 25)))
        octaves = np.nan_to_num(np.abs(np.log2(voiced_hz / click_hz)), nan=np.inf).min()
        if octaves < nearest_octaves:
            nearest, nearest_octaves = voice, octaves
    return nearest
