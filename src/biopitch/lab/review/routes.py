"""The editor's requests, and their answers. A recording is only ever named as calls.csv names it, never by a path."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from pydantic import Field, PositiveFloat, ValidationError
from pydantic_core import to_json
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from biopitch.core.box import Box
from biopitch.core.errors import InputError, describe
from biopitch.core.sound import Sound
from biopitch.dsp.spectrogram import pale_noise_range_db, spectrogram_between, window_limits_s
from biopitch.lab.corrections.estimate import draw_sample
from biopitch.lab.corrections.matching import shared_time_s
from biopitch.lab.corrections.records import Edit, Record
from biopitch.lab.review import views
from biopitch.lab.review.actions import ACTION
from biopitch.lab.review.adopting import where_apart
from biopitch.lab.review.media import MOST_SAMPLES, as_audio, as_jpeg
from biopitch.lab.review.publisher import Publisher
from biopitch.lab.review.session import ConflictError, Session, call_id

log = logging.getLogger(__name__)

_STATIC = Path(__file__).parent / "static"
# Stated here because Windows' registry often calls JavaScript plain text, which browsers refuse to run.
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_PICTURE_RANGE_DB = 90  # from grey level 0 to 255; the page chooses the contrast within it
_PLAYBACK_RATE, _LONGEST_PLAYBACK_S = 44_100, 60
_MOST_CONTOURS = 400  # in the view of a recording; more could not be told apart


class _Query(Record):
    @classmethod
    def of(cls, request: Request) -> Self:
        return cls.model_validate(dict(request.query_params))


class _Since(_Query):
    since: Annotated[int, Field(ge=0)]


class _ById(_Query):
    id: str


class _OneFile(_Query):
    file: str


class _Stretch(_OneFile):
    channel: Annotated[int, Field(ge=1)]
    begin_s: Annotated[float, Field(ge=0)]
    end_s: PositiveFloat

    @property
    def box(self) -> Box:
        return Box(self.begin_s, self.end_s)


class _Picture(_Stretch):
    top_hz: Annotated[float, Field(ge=1)]
    window_s: PositiveFloat
    columns: Annotated[int, Field(ge=1, le=4096)]
    rows: Annotated[int, Field(ge=2, le=4096)]


class _Playback(_Stretch):
    speed: Annotated[float, Field(ge=1 / 256, le=256)]


class _SampleRequest(Record):
    size: Annotated[int, Field(ge=1)]
    seed: Annotated[int, Field(ge=0)]
    cut_off: Annotated[float, Field(ge=0, le=1)]


@dataclass(frozen=True)
class _Saved:
    edit: str  # its id, by which to undo it
    changes: views.Changes


@dataclass(frozen=True)
class _Status:
    changes: views.Changes
    is_published: bool
    problem: str
    notices: list[str]


def _run_id(request: Request) -> str:
    return request.query_params.get("run_id", "")


def _json(value: object, status: int = 200) -> Response:
    return Response(to_json(value, inf_nan_mode="null"), status, media_type="application/json")


class Api:
    """Each method answers one request, in a worker thread. Slow work that changes nothing is done outside the lock."""

    def __init__(self, session: Session, publisher: Publisher) -> None:
        self._session = session
        self._publisher = publisher

    def routes(self, prefix: str) -> list[Route]:
        reads = [self.batch, self.status, self.call, self.candidates, self.recording, self.contours]
        reads += [self.spectrogram, self.sound, self.estimate]
        writes = [self.edit, self.undo, self.sample]
        return [
            *(_route(f"{prefix}/api/{answer.__name__}", answer, "GET") for answer in reads),
            *(_route(f"{prefix}/api/{answer.__name__}", answer, "POST") for answer in writes),
            _static(f"{prefix}/", _STATIC / "index.html"),
            *(_static(f"{prefix}/{path.name}", path) for path in _STATIC.iterdir() if path.suffix in _MEDIA_TYPES),
        ]

    def batch(self, request: Request, body: bytes) -> Response:
        with self._session.current():
            return _json(views.overview(self._session))

    def status(self, request: Request, body: bytes) -> Response:
        since = _Since.of(request).since
        with self._session.current():
            changes = views.changes(self._session, since)
        is_published = self._publisher.is_up_to_date()
        problem = "" if is_published else self._publisher.problem
        return _json(_Status(changes, is_published, problem, self._publisher.notices))

    def call(self, request: Request, body: bytes) -> Response:
        wanted = _ById.of(request)
        with self._session.current(_run_id(request)):
            return _json(views.call_view(self._session, self._session.find(wanted.id)))

    def candidates(self, request: Request, body: bytes) -> Response:
        wanted = _ById.of(request)
        with self._session.current(_run_id(request)):
            call = self._session.find(wanted.id)
            sound, shown = self._session.sound(call.file, call.box.channel), self._session.shown_contours(call)
        if call.box.duration_s * sound.rate > MOST_SAMPLES / 4:
            return _json([])  # it would hold up the tracker for many seconds, unasked
        candidates = self._session.retracker.candidates(sound, call.box, shown)
        return _json([views.line(where_apart(voice, shown[0])) for voice in candidates])

    def recording(self, request: Request, body: bytes) -> Response:
        wanted = _OneFile.of(request)
        with self._session.current():
            return _json(views.recording_view(self._session, wanted.file))

    def contours(self, request: Request, body: bytes) -> Response:
        wanted = _Stretch.of(request)
        with self._session.current(_run_id(request)):
            own = (call for call in self._session.calls.values() if call.file == wanted.file)
            shown = [call for call in own if shared_time_s(call.box, wanted.box) > 0]
            shown = shown if len(shown) <= _MOST_CONTOURS else []
            return _json({call_id(call): views.line(self._session.batch.contour(call)) for call in shown})

    def _sound_of(self, wanted: _Stretch) -> Sound:
        with self._session.current():
            sound = self._session.sound(wanted.file, wanted.channel)
        start, stop = sound.span(wanted.box)
        if not 0 < stop - start <= MOST_SAMPLES + 2 or wanted.end_s > 2 * sound.duration_s:
            raise InputError("That stretch is too long to show, or lies outside the recording.")
        return sound

    def spectrogram(self, request: Request, body: bytes) -> Response:
        wanted = _Picture.of(request)
        sound = self._sound_of(wanted)
        picture = spectrogram_between(
            sound,
            wanted.begin_s,
            wanted.end_s,
            window_s=wanted.window_s,
            top_hz=wanted.top_hz,
            columns=wanted.columns,
            rows=wanted.rows,
        )
        headers = {
            "X-Top-Hz": str(picture.top_hz),
            "X-Window-S": str(np.clip(wanted.window_s, *window_limits_s(sound.rate, wanted.top_hz))),
            "X-Range-Db": str(_PICTURE_RANGE_DB),
            "X-Noise-Db": str(-pale_noise_range_db(picture.level_db[::4, ::4])),
        }
        jpeg = as_jpeg(1 + picture.level_db / _PICTURE_RANGE_DB, quality=92)
        return Response(jpeg, headers=headers, media_type="image/jpeg")

    def sound(self, request: Request, body: bytes) -> Response:
        wanted = _Playback.of(request)
        audio = as_audio(
            self._sound_of(wanted),
            wanted.box,
            speed=wanted.speed,
            rate=_PLAYBACK_RATE,
            longest_s=_LONGEST_PLAYBACK_S,
            file_format="WAV",
        )
        return Response(audio, media_type="audio/wav")

    def estimate(self, request: Request, body: bytes) -> Response:
        with self._session.current(_run_id(request)):
            return _json(views.sample_view(self._session))

    def edit(self, request: Request, body: bytes) -> Response:
        since, action = _Since.of(request).since, ACTION.validate_json(body)
        with self._session.current(_run_id(request)):
            change = action.change(self._session)
            edit = self._session.save(action.action, change.corrections, change.withdrawn)
            return _json(_Saved(edit, views.changes(self._session, since)))

    def undo(self, request: Request, body: bytes) -> Response:
        since, wanted = _Since.of(request).since, _ById.model_validate_json(body)
        with self._session.current(_run_id(request)):
            edit = self._session.undo(wanted.id)
            return _json(_Saved(edit, views.changes(self._session, since)))

    def sample(self, request: Request, body: bytes) -> Response:
        wanted = _SampleRequest.model_validate_json(body)
        with self._session.current(_run_id(request)):
            sample = draw_sample(self._session.batch, size=wanted.size, seed=wanted.seed, cut_off=wanted.cut_off)
            self._session.log.append(Edit(action="draw a sample", sample=sample))
            return _json(views.sample_view(self._session))


def _route(path: str, answer: Callable[[Request, bytes], Response], method: str) -> Route:
    async def endpoint(request: Request) -> Response:
        try:
            return await run_in_threadpool(answer, request, await request.body())
        except ValidationError as error:
            fault = error.errors()[0]
            return _json({"error": f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}"}, 422)
        except InputError as error:
            return _json({"error": describe(error)}, 409 if isinstance(error, ConflictError) else 422)
        except Exception as error:  # such as a full disk: the page must show it
            log.error("%s", describe(error), exc_info=not isinstance(error, OSError))
            return _json({"error": describe(error)}, 500)

    return Route(path, endpoint, methods=[method])


def _static(path: str, file: Path) -> Route:
    async def endpoint(request: Request) -> Response:
        return Response(file.read_bytes(), media_type=_MEDIA_TYPES[file.suffix])

    return Route(path, endpoint)
