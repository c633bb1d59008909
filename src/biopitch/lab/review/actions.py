"""What the page may ask to be done to calls. Each request knows how to make its corrections."""

from dataclasses import replace
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import AfterValidator, Field, PositiveFloat, TypeAdapter, model_validator

from biopitch.core.arrays import Bools
from biopitch.core.box import Box
from biopitch.core.contour import Contour
from biopitch.core.errors import InputError
from biopitch.core.sound import Sound
from biopitch.core.span import Span
from biopitch.dsp.regrid import on_grid
from biopitch.lab.corrections import contours
from biopitch.lab.corrections.matching import shared_band, shared_time_s
from biopitch.lab.corrections.placing import Call
from biopitch.lab.corrections.records import MERGED, GivenType, MergedInto, Record, StoredBox, TypeEdit, new_id
from biopitch.lab.review.adopting import adopt, adopt_span, is_another_animal, where_apart
from biopitch.lab.review.regrouping import Change, back_to_trackers, holder_of, is_linked
from biopitch.lab.review.ridges import snap_to_ridge
from biopitch.lab.review.session import ConflictError, Session

_FEWEST_SAMPLES = 16  # in a box
_LONGEST_REASON = 500
_LONGEST_TYPE_NAME = 60
_WIDEST_MERGE = 20  # times the length of the two calls; beyond that, the key was hit by mistake
_LOWEST_HZ = 5  # under the lowest notes of whales and elephants
_NOT_A_CALL = "not a call"


class Seen(Record):
    """A call, in the state in which the page showed it."""

    id: str
    revision: str

    def find(self, session: Session) -> Call:
        call = session.find(self.id, self.revision)
        session.batch.tracked.recording(call.file)  # no verdict on a recording that is gone or has changed
        if holder := holder_of(call.correction, session.placed[call.file]):
            raise InputError(f"This call is now part of selection {holder.box.name}. Press T there to part them.")
        return call

    def find_kept(self, session: Session) -> Call:
        """Only a verdict takes a rejection back, never an edit on the side."""
        call = self.find(session)
        if call.is_rejected:
            raise InputError(f"Selection {call.box.name} is rejected. To edit it, first accept it with A.")
        return call


def _checked(box: Box, sound: Sound) -> Box:
    """A box that a hand drew, cut to the recording."""
    nyquist_hz = sound.rate / 2
    low_hz, high_hz = np.clip([box.low_hz, box.high_hz], 0, nyquist_hz).tolist()
    box = replace(
        box, begin_s=max(0.0, box.begin_s), end_s=min(sound.duration_s, box.end_s), low_hz=low_hz, high_hz=high_hz
    )
    if box.duration_s * sound.rate < _FEWEST_SAMPLES or low_hz >= high_hz:
        raise InputError("That box is too small.")
    return box


class Accept(Record):
    action: Literal["accept"]
    calls: list[Seen]

    def change(self, session: Session) -> Change:
        calls = [seen.find(session) for seen in self.calls]
        return Change([session.batch.accept(call, session.placed[call.file]) for call in calls])


class Reject(Record):
    action: Literal["reject"]
    calls: list[Seen]
    reason: Annotated[str, Field(min_length=1, max_length=_LONGEST_REASON)]

    def change(self, session: Session) -> Change:
        calls, reason = [seen.find(session) for seen in self.calls], " ".join(self.reason.split())
        return Change([session.batch.reject(call, session.placed[call.file], reason) for call in calls])


class Delete(Record):
    """A call that was added goes. Any other is rejected, so that its row and what it was made from are kept."""

    action: Literal["delete"]
    call: Seen

    def change(self, session: Session) -> Change:
        call = self.call.find(session)
        among, correction = session.placed[call.file], call.correction
        if correction and correction.original is None and call.row is None and not is_linked(correction, among):
            return Change(withdrawn=[correction.call])
        if call.is_rejected:
            raise InputError("This call is rejected already.")
        return Change([session.batch.reject(call, among, _NOT_A_CALL)])


class Revert(Record):
    action: Literal["revert"]
    call: Seen

    def change(self, session: Session) -> Change:
        call = self.call.find(session)
        return back_to_trackers(call, session.placed[call.file])


class _Reshape(Record):
    """Gives one call a new contour, or a new box."""

    call: Seen

    def reshape(self, sound: Sound, box: Box, contour: Contour, session: Session) -> tuple[Box, Contour]:
        raise NotImplementedError

    def change(self, session: Session) -> Change:
        call = self.call.find_kept(session)
        sound, before = session.sound(call.file, call.box.channel), session.batch.contour(call)
        box, contour = self.reshape(sound, call.box, before, session)
        if (contours.voiced_hz(contour) > sound.rate / 2).any():
            raise InputError(f"That would put F0 above {sound.rate / 2:g} Hz, the highest that this recording holds.")
        if (contours.voiced_hz(contour) < _LOWEST_HZ).sum() > (contours.voiced_hz(before) < _LOWEST_HZ).sum():
            raise InputError(f"That would put F0 below {_LOWEST_HZ} Hz.")
        if StoredBox.of(box) == StoredBox.of(call.box) and contours.is_same(contour, before):
            raise InputError("That changes nothing.")
        return Change([session.batch.correct(call, session.placed[call.file], box, contour)])


class _OverSpan(_Reshape):
    span: Span | None = None  # None for the whole call

    @property
    def stretch(self) -> Span:
        return self.span or Span(-np.inf, np.inf)


class Transpose(_OverSpan):
    action: Literal["octave"]
    octaves: Literal[-1, 1]

    def reshape(self, sound: Sound, box: Box, contour: Contour, session: Session) -> tuple[Box, Contour]:
        return box, contours.transpose(contour, self.stretch, self.octaves)


class Unvoice(_OverSpan):
    action: Literal["unvoice"]

    def reshape(self, sound: Sound, box: Box, contour: Contour, session: Session) -> tuple[Box, Contour]:
        return box, contours.unvoice(contour, self.stretch.holds(contour.time_s))


class TakeCandidate(_OverSpan):
    action: Literal["candidate"]
    number: Annotated[int, Field(ge=1)]

    def reshape(self, sound: Sound, box: Box, contour: Contour, session: Session) -> tuple[Box, Contour]:
        candidates = session.retracker.candidates(sound, box, session.shown_contours(self.call.find(session)))
        if self.number > len(candidates):
            raise InputError(f"There is no candidate {self.number}.")
        voice = candidates[self.number - 1]
        if self.span:
            return box, adopt_span(contour, voice, box, self.span)
        if is_another_animal(voice, contour):
            return box, voice
        return box, adopt(contour, voice, box, around_s=None, is_whole=False)


class Follow(_OverSpan):
    action: Literal["follow"]
    time_s: float
    hz: PositiveFloat
    reach_s: PositiveFloat  # how far a click may miss, which follows the zoom
    reach_hz: PositiveFloat
    window_s: PositiveFloat  # of the spectrogram that was clicked

    def reshape(self, sound: Sound, box: Box, contour: Contour, session: Session) -> tuple[Box, Contour]:
        if not box.begin_s <= self.time_s <= box.end_s:
            raise InputError("That lies outside the call. Drag the edge of its box over it.")
        factor = float(np.clip(1 + self.reach_hz / self.hz, 1.03, 1.25))
        click = Box(self.time_s - self.reach_s, self.time_s + self.reach_s, self.hz / factor, self.hz * factor)
        return box, session.retracker.follow(sound, box, contour, click, self.span, self.window_s)


class Draw(_Reshape):
    action: Literal["draw"]
    time_s: Annotated[list[float], Field(min_length=2)]
    hz: list[PositiveFloat]
    window_s: PositiveFloat  # of the spectrogram that it was drawn on
    snap_hz: Annotated[float, Field(ge=0)]  # how far the line may move onto a ridge

    @model_validator(mode="after")
    def _has_whole_points(self) -> Self:
        if len(self.time_s) != len(self.hz):
            raise ValueError("time_s and hz differ in length")
        return self

    def reshape(self, sound: Sound, box: Box, contour: Contour, session: Session) -> tuple[Box, Contour]:
        step_s = contours.drawing_step_s(contour, box)
        line = contours.line_through(np.clip(self.time_s, 0, sound.duration_s), np.array(self.hz), step_s)
        if self.snap_hz:
            line = snap_to_ridge(sound, line, step_s=step_s, window_s=self.window_s, reach_hz=self.snap_hz)
        box = contours.box_around(box, line)
        return box, contours.splice(contours.fit_to(contour, box), line, step_s)


class MoveEdge(_Reshape):
    """The tracker fills time that is gained, and those of its own frames that a frequency limit now shuts out.

    Frames that a person corrected stay, wherever the limits lie.
    """

    action: Literal["edge"]
    edge: Literal["begin_s", "end_s", "low_hz", "high_hz"]
    to: float

    def reshape(self, sound: Sound, box: Box, contour: Contour, session: Session) -> tuple[Box, Contour]:
        moved = _checked(StoredBox.of(box).model_copy(update={self.edge: self.to}).load(name=box.name), sound)
        if self.edge in ("begin_s", "end_s"):
            contour = contours.fit_to(contour, moved)
            is_open = ~Span(box.begin_s, box.end_s).holds(contour.time_s)
        else:
            contour = contour if len(contour.time_s) else contours.fit_to(contour, moved)
            first = session.batch.first_contour(self.call.find(session))
            if first is None:
                return moved, contour
            is_open = _is_outside(contour, moved) & ~_is_outside(contour, box) & contours.agrees_with(contour, first)
            is_open |= not (contour.voiced.any() or first.voiced.any())
        if not is_open.any():
            return moved, contour
        tracked = session.retracker.voices(sound, moved)[0]
        if is_open.all():
            return moved, tracked
        filled = zip(on_grid(tracked, contour.time_s), contour, strict=True)
        return moved, Contour._make(np.where(is_open, new, old) for new, old in filled)


def _is_outside(contour: Contour, box: Box) -> Bools:
    voiced_hz = contours.voiced_hz(contour)
    return (voiced_hz < box.low_hz) | (voiced_hz > box.high_hz)


class Split(Record):
    """Into the parts before and after a span, which may be an instant."""

    action: Literal["split"]
    call: Seen
    span: Span

    def change(self, session: Session) -> Change:
        call = self.call.find_kept(session)
        if not call.box.begin_s < self.span.begin_s <= self.span.end_s < call.box.end_s:
            raise InputError("Point inside the call, where it should be split.")
        sound, contour = session.sound(call.file, call.box.channel), session.batch.contour(call)
        boxes = [replace(call.box, end_s=self.span.begin_s), replace(call.box, begin_s=self.span.end_s)]
        first, second = (
            session.batch.correct(call, session.placed[call.file], _checked(box, sound), contours.fit_to(contour, box))
            for box in boxes
        )
        names = {"call": new_id(), "selection": session.placed[call.file].next_selection}
        links = {"split_from": first.first_part, "as_added": None, "replaces": None}
        return Change([first, second.model_copy(update=names | links)])


class Merge(Record):
    """With the next call on its channel. That one is kept, rejected, so that the merge can be undone."""

    action: Literal["merge"]
    call: Seen
    other: Seen

    def change(self, session: Session) -> Change:
        batch, call, other = session.batch, self.call.find_kept(session), self.other.find_kept(session)
        if call is other or (call.file, call.box.channel) != (other.file, other.box.channel):
            raise InputError("Only two calls on one channel of one recording can be merged.")
        box = replace(
            call.box,
            begin_s=min(call.box.begin_s, other.box.begin_s),
            end_s=max(call.box.end_s, other.box.end_s),
            low_hz=float(np.minimum(call.box.low_hz, other.box.low_hz)),
            high_hz=float(np.maximum(call.box.high_hz, other.box.high_hz)),
        )
        if box.duration_s > _WIDEST_MERGE * (call.box.duration_s + other.box.duration_s):
            raise InputError("The next call is too far away to be part of this one.")
        contour = contours.merge(batch.contour(call), batch.contour(other), box)
        among = session.placed[call.file]
        merged = batch.correct(call, among, box, contour)
        link = MergedInto(call=merged.call, review=other.correction and other.correction.review)
        return Change([merged, batch.reject(other, among, MERGED).model_copy(update={"merged_into": link})])


class Add(Record):
    action: Literal["add"]
    file: str
    box: StoredBox

    def change(self, session: Session) -> Change:
        sound = session.sound(self.file, self.box.channel)
        call = Call(self.file, _checked(replace(self.box.load(), channel=self.box.channel or 1), sound), None, None)
        contour = session.retracker.voices(sound, call.box)[0]
        among = session.placed[self.file]
        for other in among.calls:
            if not other.is_rejected and _repeats(call.box, contour, other, session):
                raise InputError(
                    f"That is selection {other.box.name} already. For a second voice, box it more tightly."
                )
        return Change([session.batch.correct(call, among, call.box, contour)])


def _repeats(box: Box, contour: Contour, other: Call, session: Session) -> bool:
    """Whether most of a new call's contour is another's. Without a contour, its box decides."""
    shared_s = shared_time_s(box, other.box)
    if not shared_s or box.channel != (other.box.channel or 1):
        return False
    if not contour.voiced.any():
        return shared_s > box.duration_s / 2 and shared_band(box, other.box) > 1 / 2
    is_during = Span(other.box.begin_s, other.box.end_s).holds(contour.time_s)
    is_shared = is_during & contour.voiced & ~where_apart(contour, session.batch.contour(other)).voiced
    return bool(is_shared.sum() > contour.voiced.sum() / 2)


_TypeName = Annotated[str, Field(max_length=_LONGEST_TYPE_NAME), AfterValidator(lambda name: " ".join(name.split()))]


class GiveType(Record):
    action: Literal["type"]
    calls: Annotated[list[Seen], Field(min_length=1)]
    name: _TypeName  # empty for no type

    def change(self, session: Session) -> Change:
        calls = [seen.find_kept(session) for seen in self.calls]
        given = (
            GivenType(recording=session.batch.recording_id(call.file), box=StoredBox.of(call.box), call_type=self.name)
            for call in calls
        )
        return Change(types=TypeEdit(given=tuple(given)))


class NameType(Record):
    """To take another type's name is to merge with it, and to take none leaves the calls without a type."""

    action: Literal["name"]
    old: Annotated[str, Field(min_length=1)]
    name: _TypeName

    def change(self, session: Session) -> Change:
        edit = session.log.types.renaming(self.old, self.name)
        if not (edit.names or edit.given):
            raise ConflictError(f"There is no type {self.old} any longer.")
        return Change(types=edit)


Action = (
    Accept
    | Reject
    | Delete
    | Revert
    | Transpose
    | Unvoice
    | TakeCandidate
    | Follow
    | Draw
    | MoveEdge
    | Split
    | Merge
    | Add
    | GiveType
    | NameType
)
ACTION: TypeAdapter[Action] = TypeAdapter(Annotated[Action, Field(discriminator="action")])
