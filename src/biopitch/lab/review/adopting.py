"""How much of a contour gives way to a voice that the user chose."""

import math

import numpy as np

from biopitch.analysis.measures.contour import strokes
from biopitch.core.arrays import Floats, runs
from biopitch.core.box import Box
from biopitch.core.contour import Contour
from biopitch.core.errors import InputError
from biopitch.core.span import Span
from biopitch.dsp.regrid import on_grid
from biopitch.lab.corrections import contours

_SAME_OCTAVES = 1 / 12  # two contours this close follow one partial
_HARMONICS_OCTAVES = [math.log2(number) for number in (1, 2, 3, 4)]
_TELLING_SHARE = 0.25  # of a stroke; it has no leap, so if this much of it is an octave out, all of it is


def _octaves_above(voice: Contour, contour: Contour) -> Floats:
    """At each of the voice's frames; NaN where either is unvoiced."""
    return np.log2(contours.voiced_hz(voice) / contours.voiced_hz(on_grid(contour, voice.time_s)))


def where_apart(voice: Contour, contour: Contour) -> Contour:
    """The voice, unvoiced wherever the contour follows it."""
    return contours.unvoice(voice, np.abs(_octaves_above(voice, contour)) < _SAME_OCTAVES)


def is_another_animal(voice: Contour, contour: Contour) -> bool:
    """Whether, where both sound, they are mostly not harmonics of each other."""
    apart = np.abs(_octaves_above(voice, contour))
    apart = apart[np.isfinite(apart)]
    is_harmonic = (np.abs(apart[:, None] - _HARMONICS_OCTAVES) < _SAME_OCTAVES).any(axis=1)
    return bool(is_harmonic.sum() < len(apart) / 2)


def adopt_span(contour: Contour, voice: Contour, box: Box, span: Span) -> Contour:
    """Take a voice within a span. Every frame outside it stays, and so do those where the voice is silent."""
    outside = contours.take(contour, ~span.holds(contour.time_s))
    inside = contours.take(contour, span.holds(contour.time_s))
    part = contours.take(voice, span.holds(voice.time_s))
    if not part.voiced.any():
        raise InputError("That voice does not sound within the selected span.")
    step_s = contours.frame_step_s(voice, box)
    for start, stop in runs(part.voiced):
        inside = contours.splice(inside, contours.take(part, slice(start, stop)), step_s)
    return contours.join(outside, inside)


def adopt(contour: Contour, voice: Contour, box: Box, *, around_s: float | None, is_whole: bool) -> Contour:
    """Take a voice where it differs from the contour: everywhere, or only over the stretch ``around_s``.

    If it ``is_whole``, the contour falls silent where it does. Otherwise it is a piece, such as one sought in a
    narrow band, and the contour goes on beyond its ends.
    """
    differs = ~(np.abs(_octaves_above(voice, contour)) < _SAME_OCTAVES)
    if not is_whole:
        differs &= voice.voiced | ~on_grid(contour, voice.time_s).voiced
    stretches = [slice(start, stop) for start, stop in runs(differs) if voice.voiced[start:stop].any()]
    if not stretches:
        raise InputError("The contour already follows that voice.")
    if around_s is not None:
        stretches = [min(stretches, key=lambda frames: np.abs(voice.time_s[frames] - around_s).min())]
    for frames in stretches:
        part = contours.take(voice, frames)
        contour = contours.splice(_with_octaves_of(part, contour), part, contours.frame_step_s(voice, box))
    return contour


def _with_octaves_of(part: Contour, contour: Contour) -> Contour:
    """Move each stroke that ``part`` shows to be an octave out, so that a gap in ``part`` leaves no scrap."""
    is_covered = Span(part.time_s[0], part.time_s[-1]).holds(contour.time_s)
    above = np.where(is_covered, _octaves_above(contour, part), np.nan)
    for stroke in strokes(contour.f0_hz, contour.voiced):
        for octaves in (-1, 1):
            if (np.abs(above[stroke] - octaves) < _SAME_OCTAVES).mean() > _TELLING_SHARE:
                contour = contours.transpose(contour, Span(*contour.time_s[stroke][[0, -1]]), -octaves)
    return contour
