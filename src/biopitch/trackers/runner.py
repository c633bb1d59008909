"""Run any tracker on a sound. A study, ``biopitch track`` and ``biopitch.track`` all come through here."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from biopitch.core.arrays import frame_lengths
from biopitch.core.box import Box
from biopitch.core.contour import Contour
from biopitch.core.errors import InputError
from biopitch.core.hints import Hints
from biopitch.core.sound import Sound
from biopitch.core.voice import Voice
from biopitch.dsp.regrid import on_grid
from biopitch.trackers.base import FrameGrid, Task, Tracker
from biopitch.trackers.silence import unvoice_silence
from biopitch.trackers.slowed import unvoice_outside

_AGREEMENT_OCTAVES = 1 / 24  # 50 cents, as in pitch accuracy


@dataclass(frozen=True)
class Tracked:
    """The result of ``track``, in true seconds from the start of the sound and true hertz."""

    voice: Voice  # the tracker's own contour, with the biopitch tracker's judgement of it
    voices: list[Voice]  # as the biopitch tracker finds them, at its own frames and the box's own first
    slowdown: float | None  # None if the tracker took the sound as recorded
    slowdown_chosen: bool  # by the biopitch tracker, which a methods section should then say

    @property
    def others(self) -> list[Voice]:
        return self.voices[1:]


def track(
    tracker: Tracker,
    sound: Sound,
    box: Box | None,
    hints: Hints,
    *,
    grid: FrameGrid | None = None,
    resample_hz: float | None = None,
    judge: bool = True,
    known_voices: Sequence[Voice] = (),
    neighbours: Sequence[Box] = (),
) -> Tracked:
    """Track one call, or a whole sound, in memory that does not grow with the audio.

    Parameters
    ----------
    tracker
        From ``registry.load``.
    sound
        The whole recording: trackers read the context that they need around the box.
    box
        One call, whose band guides the search. None asks for whatever is most prominent at each moment.
    hints
        No frame outside ``fmin`` and ``fmax`` is voiced. With ``step_s``, frames lie that far apart; without it
        they are the tracker's own, which for the biopitch tracker follow the call and may be unevenly spaced.
    grid
        The exact frames to answer at, as a study needs. It overrides ``hints.step_s``.
    resample_hz
        A true sample rate at which trackers that take any rate, such as Praat and pYIN, get the audio.
    judge
        Whether to ask the biopitch tracker for reliability, voicing, octave doubt and other voices. Otherwise
        they are NaN and none. Its judgement never changes another tracker's contour.
    known_voices
        The box's voices, its own first, if the biopitch tracker has already found them in a larger box.
    neighbours
        The boxes of nearby calls. Where one overlaps the box, the biopitch tracker leaves it its own voice.
    """
    task = _checked(Task(sound, box, hints, grid, resample_hz, known_voices, neighbours))
    answer = tracker.follow(task)
    contour = _finished(answer.contour, task)
    if not judge:
        return Tracked(Voice(contour, math.nan, math.nan, math.nan), [], answer.slowdown, answer.slowdown_chosen)

    ours = task.voices[0]
    agreement = 1 if answer.contour is ours.contour else _agreement(answer.contour, ours.contour)
    return Tracked(
        voice=replace(ours, contour=contour, reliability=ours.reliability * agreement),
        voices=task.voices,
        slowdown=answer.slowdown,
        slowdown_chosen=answer.slowdown_chosen,
    )


def _checked(task: Task) -> Task:
    """Refuse what no tracker can do, and turn a step into a grid."""
    rate, fmin, step_s = task.sound.rate, task.limits.fmin, task.hints.step_s
    begin_s, end_s = task.span_s
    if begin_s >= end_s:
        raise InputError("the selection holds no samples of the recording")
    if fmin and fmin >= rate / 2:
        raise InputError(f"no frequencies lie above {fmin:g} Hz in audio sampled at {rate:g} Hz")
    if task.grid or not step_s:
        return task
    if step_s * rate < 1:
        raise InputError(f"step_s ({step_s:g} s) is shorter than one sample")
    return replace(task, grid=FrameGrid.covering(begin_s, end_s, step_s))


def _finished(contour: Contour, task: Task) -> Contour:
    """The contour on the frames that were asked for, unvoiced where no F0 can be."""
    if task.grid:
        contour = on_grid(contour, task.grid.time_s)
    contour = unvoice_outside(contour, task.hints.fmin, min(task.hints.fmax or math.inf, task.sound.rate / 2))
    return unvoice_silence(contour, task.sound, task.grid.step_s if task.grid else frame_lengths(contour.time_s))


def _agreement(contour: Contour, ours: Contour) -> float:
    """The share of the call, as the biopitch tracker found it, over which a contour has the same F0."""
    weights = ours.confidence**2 * np.isfinite(ours.f0_hz) * frame_lengths(ours.time_s)
    if not weights.any():
        return 0.0
    octaves_apart = np.abs(np.log2(on_grid(contour, ours.time_s).f0_hz / ours.f0_hz))
    return float(np.average(octaves_apart < _AGREEMENT_OCTAVES, weights=weights))
