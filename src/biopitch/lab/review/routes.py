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
from biopitch.lab.corrections.records import Edit, Record
from biopitch.lab.corrections.sample import draw_sample
from biopitch.lab.review import views
from biopitch.lab.review.actions import ACTION
from biopitch.lab.review.adopting import where_apart
from biopitch.lab.review.media import MOST_SAMPLES, as_audio, as_jpeg
from biopitch.lab.review.publisher import Publisher
from biopitch.lab.review.regrouping import Change
from biopitch.lab.review.session import ConflictError, Session

log = logging.getLogger(__name__)

_STATIC = Path(__file__).parent / "static"
# Stated here because Windows' registry often calls JavaScript plain text, which browsers refuse to run.
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_PICTURE_RANGE_DB = 90  # from grey level 0 to 255; the page chooses the contrast within it
_PLAYBACK_RATE, _LONGEST_PLAYBACK_S = 44_100, 60


class _Query(Record):
    @classmethod
    def of(cls, request: Request) -> Self:
        return cls.model_validate(dict(request.query_params))


class _Since(_Query):
    since: Annotated[int, Field(ge=0)]


class _Saving(_Since):
    edit: Annotated[str, Field(pattern=r"^[0-9a-f]{12}$")]  # the page names it, so that it can be sent again


class _ById(_Query):
    id: str


class _ByRevision(_ById):
    revision: str


class _OneFile(_Query):
    file: str


class _Stretch(_OneFile):
    channel: Annotated[int, Field(ge=1)]
    begin_s: Annotated[float, Field(ge=0)]
    end_s: PositiveFloat

    @property
    def box(self) -> Box:
        return Box(self.begin_s, self.end_s)


class _InView(_Stretch):
    top_hz: Annotated[float, Field(ge=1)]


class _Picture(_InView):
    window_s: PositiveFloat
    columns: Annotated[int, Field(ge=1, le=4096)]
    rows: Annotated[int, Field(ge=2, le=4096)]


class _Playback(_Stretch):
    speed: Annotated[float, Field(ge=1 / 256, le=256)]


class _CutOff(Record):
    cut_off: Annotated[float, Field(ge=0, le=1)]


class _SampleRequest(_CutOff):
    size: Annotated[int, Field(ge=1)]
    seed: Annotated[int, Field(ge=0)]
    replaces_finished: bool = False


@dataclass(frozen=True)
class _Saved:
    edited: list[str]  # the ids that this edit changed; the other changes were made elsewhere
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
        writes = [self.edit, self.undo, self.sample, self.cut_off]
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
        wanted = _ByRevision.of(request)
        with self._session.current(_run_id(request)):
            call = self._session.find(wanted.id, wanted.revision)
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
        wanted = _InView.of(request)
        stretch = Box(wanted.begin_s, wanted.end_s, high_hz=wanted.top_hz, channel=wanted.channel)
        with self._session.current(_run_id(request)):
            return _json(views.stretch_view(self._session, wanted.file, stretch))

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
        action = ACTION.validate_json(body)
        return self._save(request, action.action, action.change)

    def undo(self, request: Request, body: bytes) -> Response:
        wanted = _ById.model_validate_json(body)
        return self._save(request, "undo", lambda session: session.reversal(wanted.id))

    def _save(self, request: Request, action: str, make_change: Callable[[Session], Change]) -> Response:
        wanted, session = _Saving.of(request), self._session
        with session.current(_run_id(request)):
            if not session.is_saved(wanted.edit):
                session.save(action, make_change(session), wanted.edit)
            return _json(_Saved(session.changed_by(wanted.edit), views.changes(session, wanted.since)))

    def sample(self, request: Request, body: bytes) -> Response:
        wanted, session = _SampleRequest.model_validate_json(body), self._session
        with session.current(_run_id(request)):
            earlier = session.estimate()
            if earlier and earlier.overall and not wanted.replaces_finished:
                raise ConflictError("A new sample would replace the finished estimate in methods.txt.")
            sample = draw_sample(
                session.batch, session.calls.values(), size=wanted.size, seed=wanted.seed, cut_off=wanted.cut_off
            )
            session.log.append(Edit(action="draw a sample", sample=sample))
            return _json(views.sample_view(session))

    def cut_off(self, request: Request, body: bytes) -> Response:
        """The sample keeps its calls, also after a rerun."""
        wanted, session = _CutOff.model_validate_json(body), self._session
        with session.current(_run_id(request)):
            if session.log.sample is None:
                raise InputError("No sample has been drawn.")
            sample = session.log.sample.model_copy(update={"cut_off": wanted.cut_off})
            session.log.append(Edit(action="change the cut-off", sample=sample))
            return _json(views.sample_view(session))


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
