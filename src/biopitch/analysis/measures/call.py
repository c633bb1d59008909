"""All the measures of one call.

Each group of measures is one module, with a record of its columns and a function ``measure``. That takes the
``Curve`` (the call's F0 at its own resolution), the ``Excerpt`` (the audio, told apart from its background), or both.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields

from biopitch.analysis.measures import (
    harmonicity,
    level,
    modulation,
    pitch,
    salience,
    spectrum,
    subharmonics,
    timing,
    trill,
)
from biopitch.analysis.measures.contour import DIGITS, split_into_strokes
from biopitch.analysis.measures.curve import trace_curve
from biopitch.analysis.measures.excerpt import excerpt_of, read_around
from biopitch.core.box import Box
from biopitch.core.contour import Contour
from biopitch.core.errors import InputError
from biopitch.core.sound import Sound

_RATIO_DIGITS = 4  # significant digits of levels and ratios


@dataclass(frozen=True)
class Measures(
    # A dataclass lists the fields of its last base first.
    subharmonics.Subharmonics,
    salience.Salience,
    harmonicity.Harmonicity,
    spectrum.Spectrum,
    level.Level,
    trill.Trill,
    modulation.Modulation,
    timing.Timing,
    pitch.Pitch,
):
    """The measure columns of calls.csv, as docs/measures.md defines them. One that is undefined for a call is NaN."""


COLUMNS = tuple(field.name for field in fields(Measures))
COUNTS = ("n_gaps", "n_leaps", "n_inflections")  # whole numbers, or NaN


def measure(
    sound: Sound, box: Box, contour: Contour, *, others: Sequence[Box] = (), resolution_s: float | None = None
) -> Measures:
    """Measure one call.

    Parameters
    ----------
    sound
        Only the box and the background around it are read, and a bounded part of a very long box.
    box
        Where the call lies. Its band, if it has one, limits the measures of the audio.
    contour
        The call's pitch, from any tracker or a reviewer, with times from the start of the sound. If it has no
        voiced frame, the call still gets the measures that need no pitch.
    others
        The boxes of nearby calls, which are no part of this one.
    resolution_s
        The time resolution of slopes, inflections and extremes. By default, it follows from the call.
    """
    if resolution_s is not None and not 0 < resolution_s < math.inf:
        raise InputError(f"the resolution must be above 0 seconds, not {resolution_s}")
    strokes = split_into_strokes(contour)
    samples = read_around(sound, box, strokes)
    curve = trace_curve(samples.cache_for(sound), strokes, resolution_s) if strokes else None
    excerpt = excerpt_of(sound, samples, box, [piece.stroke for piece in curve.pieces] if curve else [], others)

    groups: list[object] = [timing.measure(sound, box, excerpt, curve)]
    if curve:
        slopes = modulation.measure(curve)
        groups += [pitch.measure(curve), slopes, trill.measure(curve), subharmonics.measure(samples, curve)]
        groups += [salience.measure(excerpt, curve, slopes.fm_med_hz_per_s)]
    if excerpt:
        groups += [level.measure(excerpt), spectrum.measure(excerpt), harmonicity.measure(excerpt, curve)]
    return Measures(**{name: _rounded(name, value) for group in groups for name, value in vars(group).items()})


def _rounded(name: str, value: float) -> float:
    if name in COUNTS:
        return float(value)
    digits = DIGITS if name.endswith(("_hz", "_s")) else _RATIO_DIGITS
    return float(f"{value:.{digits}g}") + 0.0  # turns -0 into 0


def methods_text(resolution_s: float | None) -> str:
    """Sentences for the methods section of a paper."""
    resolution = (
        f"a time resolution of {1000 * resolution_s:g} ms"
        if resolution_s
        else "a time resolution chosen for each call to resolve its fastest modulation"
    )
    return (
        "Slopes, inflections, trills and F0 extremes were measured after refining each contour by the instantaneous "
        f"frequency of the fundamental, and smoothing it with a cubic spline to {resolution}. "
        "In the percentiles of slope, frames with a low confidence were given less weight. "
        "The signal-to-noise ratio is the call's power over that of the steady background, within the call's band. "
        "The harmonics-to-noise ratio follows Boersma (1993, Proceedings of the Institute of Phonetic Sciences 17)."
    )
