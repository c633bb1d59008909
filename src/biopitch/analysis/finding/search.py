"""Read the network's activity over a whole sound, or around some spans of it, in stretches that hold whole calls."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from scipy.ndimage import maximum_filter1d

from biopitch.analysis.finding.activity import FRAMES_PER_RUN, QUIET, Activity
from biopitch.analysis.finding.scores import CONTEXT_FRAMES
from biopitch.core.arrays import Ints
from biopitch.core.span import ALL_TIME, Span, joined
from biopitch.dsp.front_end import Analysis

ReadActivity = Callable[[range], Activity]  # of some frames

_QUIET_FRAMES = 13  # a shorter pause may lie within a call
_LONGEST_CALL_FRAMES = 2**17  # bounds memory where something never stops
_OVERHANG_FRAMES = 256  # by which a call commonly begins before its span, or ends after it
_STEP_FRAMES = 2048  # read at a time beyond a span's margin, in search of a silence


def stretches(analysis: Analysis, read: ReadActivity, spans: Sequence[Span] = ALL_TIME) -> Iterator[Activity]:
    """In order of time, each from one silence to another.

    They reach far enough around each span for its calls to be cut and scored as in a search of the whole sound.
    """
    hop_s = analysis.scale.hop_s
    margin_s = (CONTEXT_FRAMES + _OVERHANG_FRAMES) * hop_s
    done = 0  # the frame up to which stretches have been given
    for span in joined(span.widened(margin_s) for span in spans):
        frames = analysis.frames(span.begin_s, min(span.end_s, analysis.n_frames * hop_s))
        if done >= frames.stop:
            continue
        runs = _runs(range(max(done, frames.start), frames.stop), read, range(done, analysis.n_frames))
        for stretch in _between_silences(runs):
            yield stretch
            done = stretch.first_frame + len(stretch.probability)
            if frames.stop < analysis.n_frames and done >= frames.stop - _OVERHANG_FRAMES:
                break


def _runs(frames: range, read: ReadActivity, limits: range) -> Iterator[Activity]:
    """Some frames, from a silence in their margin or before it; and then as many more as are asked for."""
    run = read(frames[:FRAMES_PER_RUN])
    earliest = max(limits.start, frames.start - _LONGEST_CALL_FRAMES)
    margin_end = frames.start + CONTEXT_FRAMES
    while run.first_frame > earliest and not len(_silences(run.part(0, margin_end - run.first_frame))):
        run = read(range(max(earliest, run.first_frame - _STEP_FRAMES), run.first_frame)).followed_by(run)
    yield run
    for start in frames[FRAMES_PER_RUN::FRAMES_PER_RUN]:
        yield read(range(start, min(start + FRAMES_PER_RUN, frames.stop)))
    for start in range(frames.stop, limits.stop, _STEP_FRAMES):
        yield read(range(start, min(start + _STEP_FRAMES, limits.stop)))


def _silences(activity: Activity) -> Ints:
    """The positions of the frames that lie in no call."""
    loudest_nearby = maximum_filter1d(activity.probability.max(1), _QUIET_FRAMES, mode="constant", cval=1)
    return np.flatnonzero(loudest_nearby < QUIET)


def _between_silences(runs: Iterator[Activity]) -> Iterator[Activity]:
    """The same frames, in stretches that no call runs out of."""
    waiting = None
    for run in runs:
        waiting = waiting.followed_by(run) if waiting else run
        n_frames = len(waiting.probability)
        stop = n_frames if n_frames > _LONGEST_CALL_FRAMES else int(_silences(waiting).max(initial=0))
        yield waiting.part(0, stop)
        waiting = waiting.part(stop, n_frames)
    if waiting:
        yield waiting
