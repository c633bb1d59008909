"""Find the calls in a sound. docs/finding.md describes the method."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from biopitch.analysis.finding.activity import MODEL, read_activity
from biopitch.analysis.finding.cutting import cut_calls
from biopitch.analysis.finding.duplicates import across_scales
from biopitch.analysis.finding.found import FoundCall, describe, with_plain_band
from biopitch.analysis.finding.scores import rescored
from biopitch.analysis.finding.search import stretches
from biopitch.core.box import EVERY_FREQUENCY, Band, Box
from biopitch.core.sound import Sound
from biopitch.core.span import ALL_TIME, Span
from biopitch.dsp.front_end import Analysis, analyse
from biopitch.dsp.scales import FEWEST_FRAMES, scales_between

PROPOSED = 0.3  # the least probability from the network, for a sound to be considered
LEAST_SCORE = 0.5  # a row is more likely a call than not

_DRONE_MARGIN = 1 / 6  # of the time over which the background is judged; a briefer sound is no drone
_DRONE_SHARE = 0.5  # of its power, that the background holds just before or after it
_TONE_FRAMES = 1500  # a tone must be alone at moments this far apart, each of which answers for that long
_LONGEST_TONE_S = 60  # a longer recording of nothing but one tone is one of a machine


def searched(sound: Sound, band: Band) -> list[Analysis]:
    """The sound at each scale that serves a band."""
    scales = scales_between(*band.within(Band(0, sound.rate / 2)))
    return [analyse(sound, scale) for scale in scales if scale.n_frames(sound) >= FEWEST_FRAMES]


def find_calls(sound: Sound, band: Band = EVERY_FREQUENCY, spans: Sequence[Span] = ALL_TIME) -> Iterator[FoundCall]:
    """Box each note or syllable, in order of time and in memory that does not grow with the sound.

    Only sound within ``band`` is searched, and the boxes stay within it. They have no name or channel.
    With ``spans``, only those and a margin are searched; the calls of the margin come too, less well scored.
    """
    analyses = searched(sound, band)
    calls = across_scales([_at_one_scale(analysis, band, spans) for analysis in analyses])
    if sound.duration_s < _LONGEST_TONE_S and (tone := next(filter(None, map(_whole_tone, analyses)), None)):
        found = list(calls)
        is_all_tone = all(tone.core.low_hz < call.centre_hz < tone.core.high_hz for call in found)
        calls = iter([tone] if is_all_tone and band.low_hz < tone.centre_hz < band.high_hz else found)
    return inside(calls, sound, band)


def inside(calls: Iterator[FoundCall], sound: Sound, band: Band) -> Iterator[FoundCall]:
    """The calls with their boxes cut to the sound and the band."""
    for call in calls:
        low_hz, high_hz = call.box.band.within(band).within(Band(0, sound.rate / 2))
        box = Box(max(0, call.box.begin_s), min(call.box.end_s, sound.duration_s), low_hz, high_hz)
        if low_hz < high_hz and box.duration_s > 0:
            yield replace(call, box=box)


def proposals(analysis: Analysis, band: Band, model: Path, spans: Sequence[Span] = ALL_TIME) -> Iterator[FoundCall]:
    """All that the network half believes, with its own probability as the score."""
    for activity in stretches(analysis, lambda frames: read_activity(analysis, frames, band, model), spans):
        yield from (describe(cut, analysis) for cut in cut_calls(activity, analysis.scale) if cut.score >= PROPOSED)


def _at_one_scale(analysis: Analysis, band: Band, spans: Sequence[Span]) -> Iterator[FoundCall]:
    calls = rescored(proposals(analysis, band, MODEL, spans), MODEL, analysis.n_frames)
    likely = (call for call in calls if call.score >= LEAST_SCORE)
    return (with_plain_band(call, analysis) for call in likely if not _runs_into_background(call, analysis))


def _runs_into_background(call: FoundCall, analysis: Analysis) -> bool:
    """A drone's first and last seconds are not yet background, and the network sees too little to know them."""
    scale, frames = analysis.scale, analysis.frames(call.box.begin_s, call.box.end_s)
    margin = _DRONE_MARGIN * scale.background_s / scale.hop_s
    if len(frames) < margin:
        return False
    window = analysis.longest_window
    own = analysis.spectra(frames[len(frames) // 2 :][: round(margin)], window).mean.mean(0)
    strongest = np.argmax(own * scale.touches(call.core))
    beside = (frame for frame in (frames.start - margin, frames.stop + margin) if 0 <= frame <= analysis.n_frames)
    return any(
        analysis.background_at(frame).steady[window, strongest] > _DRONE_SHARE * own[strongest] for frame in beside
    )


def _whole_tone(analysis: Analysis) -> FoundCall | None:
    """The network takes a tone that never stops for hum, but a recording of nothing else is of that tone."""
    band = analysis.lone_tone_at(0)
    if not (band and all(map(analysis.lone_tone_at, range(_TONE_FRAMES, analysis.n_frames, _TONE_FRAMES)))):
        return None
    scale = analysis.scale
    steady = analysis.background_at(0).steady[analysis.longest_window]
    floor, _ = analysis.noise_at(0, analysis.longest_window)
    above_noise_db = 10 * math.log10(steady.max() / floor[steady.argmax()])
    return FoundCall(Box(0, math.inf, *band), math.nan, above_noise_db, 0, band, scale.hz[steady.argmax()], scale)
