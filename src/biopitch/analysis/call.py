"""From a box to a row. Tables, the call finder, ``--clips``, a reviewer and a notebook all come through here."""

import math
from collections.abc import Sequence
from dataclasses import replace

from biopitch.analysis.doubts import box_doubts, contour_doubts
from biopitch.analysis.learning.patch import patch_of_row
from biopitch.analysis.measures.call import measure
from biopitch.analysis.row import MeasuredCall
from biopitch.analysis.voices import SecondVoice, second_voice
from biopitch.core.box import Box
from biopitch.core.contour import Contour
from biopitch.core.hints import Hints
from biopitch.core.sound import Sound
from biopitch.trackers.base import Tracker
from biopitch.trackers.runner import Tracked, track

_NO_HINTS = Hints()


def measure_box(
    tracker: Tracker,
    sound: Sound,
    box: Box,
    *,
    others: Sequence[Box] = (),
    hints: Hints = _NO_HINTS,
    resolution_s: float | None = None,
) -> MeasuredCall:
    """Track the call in a box, and measure it.

    Parameters
    ----------
    tracker
        From ``trackers.registry.load``.
    sound
        The whole of the box's channel. Only the box and its surroundings are read.
    others
        The boxes of nearby calls, which are no part of this one.
    hints
        The user's limits on F0, and the slow-down for a named tracker.
    resolution_s
        The time resolution of slopes and inflections. By default it follows the call.
    """
    tracked = track(tracker, sound, box, hints, neighbours=others)
    return measure_tracked(sound, box, tracked, others=others, hints=hints, resolution_s=resolution_s)


def measure_tracked(
    sound: Sound, box: Box, tracked: Tracked, *, others: Sequence[Box], hints: Hints, resolution_s: float | None
) -> MeasuredCall:
    """The second half of ``measure_box``, for a box that is already tracked."""
    voice = tracked.voice
    call = measure_given_contour(sound, box, voice.contour, others=others, resolution_s=resolution_s)
    reasons = contour_doubts(voice, call.measures, sound, box, hints) if call.status == "ok" else [call.reason]
    second = second_voice(voice, tracked.others, box) if call.status == "ok" else SecondVoice(math.nan, math.nan)
    return replace(
        call,
        second_voice_share=round(second.share, 3),
        second_f0_hz=float(f"{second.f0_hz:.6g}"),
        reason="; ".join([*reasons, *box_doubts(box, others)]),
        reliability=round(float(voice.reliability), 3),
        slowdown=tracked.slowdown or math.nan,
    )


def measure_given_contour(
    sound: Sound, box: Box, contour: Contour, *, others: Sequence[Box] = (), resolution_s: float | None = None
) -> MeasuredCall:
    """Measure a call whose contour is settled, as by a reviewer. It gets neither reliability nor doubts."""
    measures = measure(sound, box, contour, others=others, resolution_s=resolution_s)
    call = MeasuredCall(box, "ok", measures=measures, contour=contour, patch=patch_of_row(sound, box, contour))
    return (
        replace(call, status="unvoiced", reason="no pitched sound found") if math.isnan(measures.f0_median_hz) else call
    )
