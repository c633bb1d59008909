"""What the page is told of a batch, as records that become JSON. NaN becomes null."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from biopitch.analysis.row import PREDICTED_COLUMNS
from biopitch.core.box import Box
from biopitch.core.contour import Contour
from biopitch.lab.corrections.contours import voiced_hz
from biopitch.lab.corrections.estimate import Errors
from biopitch.lab.corrections.matching import shared_time_s
from biopitch.lab.corrections.methods import estimate_text
from biopitch.lab.corrections.placing import OVERLAPPED, Call
from biopitch.lab.corrections.records import or_nan
from biopitch.lab.corrections.sample import sampled_calls
from biopitch.lab.review.media import MOST_SAMPLES, View, first_view, playback_speed
from biopitch.lab.review.session import Session, call_id, revision
from biopitch.lab.review.typed_calls import TypeOfCall

_MOST_FRAMES = 20_000  # sent of one contour; a clip of an hour has far more than a screen can show
_MOST_CONTOURS = 400  # in the view of a recording; more could not be told apart


@dataclass(frozen=True)
class Summary:
    """A call in the queue."""

    id: str
    revision: str
    file: str
    selection: str
    channel: int
    begin_s: float
    end_s: float
    low_hz: float
    high_hz: float
    f0_median_hz: float
    reliability: float  # the tracker's, also after a correction, so that the queue keeps its order
    score: float  # the finder's probability that it is a call
    call_type: str
    predicted: str  # a model's label
    label_probability: float  # of that label, or else of the type
    doubts: list[str]
    review: str
    reason: str  # for rejecting it
    cells: list[str]  # of the user's columns


@dataclass(frozen=True)
class Changes:
    """All that a page needs to catch up from an earlier ``sequence``."""

    run_id: str
    sequence: int
    calls: list[Summary]
    gone: list[str]


@dataclass(frozen=True)
class Overview:
    name: str
    files: list[str]
    columns: list[str]
    n_failed: int
    notices: list[str]
    changes: Changes


@dataclass(frozen=True)
class Line:
    time_s: list[float]
    f0_hz: list[float]


@dataclass(frozen=True)
class RecordingView:
    duration_s: float
    nyquist_hz: float
    channels: int
    longest_view_s: float


@dataclass(frozen=True)
class CallView:
    revision: str
    contour: Line
    tracked: Line | None  # the tracker's contour, where it differs
    recording: RecordingView
    view: View


@dataclass(frozen=True)
class StretchView:
    """The calls in view of a whole recording."""

    contours: dict[str, Line]
    speed: float  # at which to play it


@dataclass(frozen=True)
class SampleView:
    ids: list[str | None]  # None for a call that a rerun has changed
    seed: int
    cut_off: float
    is_of_this_batch: bool
    n_reviewed: int
    overall: Errors | None  # None until every call has a verdict
    above_cut_off: Errors | None
    text: str


class _Cells(NamedTuple):
    f0_median_hz: float
    reliability: float
    reason: str
    score: float
    predicted: str
    predicted_probability: float
    own: list[str]


def _summaries(session: Session, calls: list[Call]) -> list[Summary]:
    tracked = session.batch.tracked
    rows = tracked.calls.iloc[[call.columns_row or 0 for call in calls]]
    own = rows[tracked.user_columns].to_numpy().tolist()
    if PREDICTED_COLUMNS[0] not in tracked.record.learned_columns:
        rows = rows.assign(**dict(zip(PREDICTED_COLUMNS, ("", np.nan), strict=True)))
    ours = (rows[name].tolist() for name in ("f0_median_hz", "reliability", "reason", "score", *PREDICTED_COLUMNS))
    cells = map(_Cells, *ours, own)
    return [_summary(session, call, row) for call, row in zip(calls, cells, strict=True)]


def _summary(session: Session, call: Call, row: _Cells) -> Summary:
    box, correction = call.box, call.correction
    if call.columns_row is None:
        row = _Cells(np.nan, np.nan, "", np.nan, "", np.nan, [""] * len(row.own))
    f0_median_hz = row.f0_median_hz
    if correction:
        f0_median_hz = or_nan(correction.f0_median_hz) * session.batch.speed_up(call.file, correction)
    doubts = row.reason.split("; ") if row.reason else []
    if call.is_overlapped:
        doubts.append(OVERLAPPED)
    call_type = session.types.get(call_id(call), TypeOfCall())
    return Summary(
        id=call_id(call),
        revision=revision(call),
        file=call.file,
        selection=box.name,
        channel=box.channel or 1,
        begin_s=box.begin_s,
        end_s=box.end_s,
        low_hz=box.low_hz,
        high_hz=box.high_hz,
        f0_median_hz=f0_median_hz,
        reliability=row.reliability,
        score=np.nan if call.row is None else row.score,
        call_type=call_type.name,
        predicted="" if call.is_rejected else row.predicted,
        label_probability=row.predicted_probability if row.predicted else or_nan(call_type.probability),
        doubts=doubts,
        review=correction.review if correction else "",
        reason=correction.reason if correction else "",
        cells=row.own,
    )


def changes(session: Session, since: int) -> Changes:
    ids = dict.fromkeys(session.changed[since:])
    calls = [session.calls[each] for each in ids if each in session.calls]
    return Changes(
        session.run_id,
        len(session.changed),
        _summaries(session, calls),
        [each for each in ids if each not in session.calls],
    )


def overview(session: Session) -> Overview:
    tracked = session.batch.tracked
    return Overview(
        name=session.folder.name,
        files=[entry.file for entry in tracked.record.recordings if not entry.problem and entry.file in session.placed],
        columns=tracked.user_columns,
        n_failed=int((tracked.calls["status"] == "failed").sum()),
        notices=session.notices,
        changes=Changes(session.run_id, len(session.changed), _summaries(session, list(session.calls.values())), []),
    )


def line(contour: Contour) -> Line:
    every = 1 + len(contour.time_s) // _MOST_FRAMES
    return Line(contour.time_s[::every].round(8).tolist(), voiced_hz(contour)[::every].astype(float).round(3).tolist())


def recording_view(session: Session, file: str) -> RecordingView:
    recording = session.batch.tracked.recording(file)
    return RecordingView(recording.duration_s, recording.rate / 2, recording.channels, MOST_SAMPLES / recording.rate)


def call_view(session: Session, call: Call) -> CallView:
    contour, *tracked = session.shown_contours(call)
    return CallView(
        revision=revision(call),
        contour=line(contour),
        tracked=line(tracked[0]) if tracked else None,
        recording=recording_view(session, call.file),
        view=first_view(session.sound(call.file, call.box.channel), call.box, contour),
    )


def stretch_view(session: Session, file: str, stretch: Box) -> StretchView:
    """Without a pitched call in view, the speed suits the middle of the picture, whose top is the stretch's."""
    own = (call for call in session.calls.values() if call.file == file and (call.box.channel or 1) == stretch.channel)
    shown = [call for call in own if shared_time_s(call.box, stretch) > 0]
    pitches_hz = [call.f0_median_hz for call in _summaries(session, shown) if call.review != "rejected"]
    pitches_hz = [f0_hz for f0_hz in pitches_hz if not np.isnan(f0_hz)] or [stretch.high_hz / 2]
    drawn = shown if len(shown) <= _MOST_CONTOURS else []
    contours = {call_id(call): line(session.batch.contour(call)) for call in drawn}
    return StretchView(contours, playback_speed(float(np.median(pitches_hz))))


def sample_view(session: Session) -> SampleView | None:
    estimate = session.estimate()
    if estimate is None:
        return None
    sample = estimate.sample
    calls = sampled_calls(session.batch, sample, session.log.corrections.values(), session.placed)
    return SampleView(
        ids=[call_id(call) if call else None for call in calls],
        n_reviewed=estimate.n_reviewed,
        seed=sample.seed,
        cut_off=sample.cut_off,
        is_of_this_batch=estimate.is_of_this_batch,
        overall=estimate.overall,
        above_cut_off=estimate.above_cut_off,
        text=estimate_text(estimate),
    )
