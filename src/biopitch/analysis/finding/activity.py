"""Run the finder's network: how likely a call is in each frame and band."""

from collections import deque
from functools import cache
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from scipy.special import expit

from biopitch.analysis.finding.features import GRID, N_BANDS, features_of
from biopitch.core.arrays import Floats, round_down, round_up, runs
from biopitch.core.box import EVERY_FREQUENCY, Band, Box
from biopitch.core.sound import Sound
from biopitch.dsp.front_end import Analysis, analyse
from biopitch.dsp.scales import STRIDES, scales_between
from biopitch.trackers.compute import OnnxSession, onnx_session

MODEL = Path(__file__).parent  # the folder of weights.onnx and scores.json
QUIET = 0.2  # a lower probability belongs to no call
FRAMES_PER_RUN = 192 * GRID  # as many at a time as suits the network

_LIKELY = 0.35  # in a box, which someone has already taken for a call
_AS_SURE = 0.9  # of the probability in the heart of a call; a loud echo keeps a little less for a while
_FEWEST_FRAMES = 3  # in a box, for a scale to place its call's ends
_KEPT_RUNS = 3
_CONTEXT_FRAMES = 11 * GRID  # all that the network sees on each side of a frame, and what its features there draw on


class Activity(NamedTuple):
    """Arrays by (frame, band)."""

    first_frame: int
    probability: Floats  # that the strongest part of a call lies there
    below_oct: Floats  # from the band's centre to that call's lower limit
    above_oct: Floats

    def part(self, start: int, stop: int) -> "Activity":
        return Activity(self.first_frame + start, *(array[start:stop] for array in self[1:]))

    def followed_by(self, later: "Activity") -> "Activity":
        return Activity(self.first_frame, *map(np.concatenate, zip(self[1:], later[1:], strict=True)))


_recent: WeakKeyDictionary[Analysis, deque[Activity]] = WeakKeyDictionary()


@cache
def _session(model: Path) -> OnnxSession:
    return onnx_session(model / "weights.onnx")


def read_activity(analysis: Analysis, frames: range, band: Band, model: Path = MODEL) -> Activity:
    """Of some frames of the sound, with only this band shown. It does not depend on which frames are asked for."""
    start = max(0, round_down(frames.start, GRID) - _CONTEXT_FRAMES)
    stop = round_up(min(analysis.n_frames, frames.stop + _CONTEXT_FRAMES), GRID)
    features = features_of(analysis, range(start, stop), band)
    inputs = {name: array[None] for name, array in features._asdict().items()}
    (log_odds,), (limits,) = _session(model).run(None, inputs)
    shown = Activity(start, expit(log_odds), *np.repeat(limits, STRIDES[1], axis=1))
    activity = shown.part(frames.start - start, frames.stop - start)
    if band == EVERY_FREQUENCY:
        _recent.setdefault(analysis, deque(maxlen=_KEPT_RUNS)).append(activity)
    return activity


def recalled(analysis: Analysis, frames: range) -> Activity:
    """As ``read_activity`` of every frequency, from a recent run if one holds the frames."""
    for run in tuple(_recent.get(analysis, ())):
        if run.first_frame <= frames.start and frames.stop <= run.first_frame + len(run.probability):
            return run.part(frames.start - run.first_frame, frames.stop - run.first_frame)
    ahead = range(frames.start, min(frames.stop + 2 * _CONTEXT_FRAMES, analysis.n_frames))  # the next box may lie there
    return read_activity(analysis, ahead, EVERY_FREQUENCY).part(0, len(frames))


def sounding_span(sound: Sound, box: Box, known_s: tuple[float, float]) -> tuple[float, float] | None:
    """When, in a box, the calls that sound during a known span begin and end; None if the network finds none."""
    spans_s: list[Floats] = []
    for scale in scales_between(*box.band.within(Band(0, sound.rate / 2))):
        analysis = analyse(sound, scale)
        frames = analysis.frames(box.begin_s, box.end_s)
        if _FEWEST_FRAMES <= len(frames) <= FRAMES_PER_RUN:
            in_band = scale.touches(box.band).reshape(N_BANDS, -1).any(1)
            probability = (recalled(analysis, frames).probability * in_band).max(1)
            is_call = probability > max(_LIKELY, _AS_SURE * probability.max())
            spans_s += [(frames.start + np.array(run)) * scale.hop_s for run in runs(is_call)]
    during_s = [span_s for span_s in spans_s if span_s[0] < known_s[1] and known_s[0] < span_s[1]]
    if not during_s:
        return None
    return max(box.begin_s, float(np.min(during_s))), min(box.end_s, float(np.max(during_s)))
