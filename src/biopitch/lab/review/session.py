"""A batch under review: its calls as they now stand, and the one way to change them."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from biopitch.analysis.row import PREDICTED_COLUMNS
from biopitch.core.contour import Contour
from biopitch.core.errors import InputError
from biopitch.core.sound import Sound
from biopitch.lab.corrections.contours import is_same
from biopitch.lab.corrections.estimate import Estimate, estimate_errors
from biopitch.lab.corrections.log import CorrectionLog
from biopitch.lab.corrections.placing import Batch, Call, Placed, unapplied_notices
from biopitch.lab.corrections.records import Correction, Edit, TypeEdit, new_id
from biopitch.lab.review.regrouping import Change
from biopitch.lab.review.retracking import Retracker
from biopitch.lab.review.typed_calls import FoundTypes, TypeOfCall
from biopitch.results.folder import Results

_OPEN_SOUNDS = 2
_IDENTIFYING_COLUMNS = [
    "file",
    "selection",
    "status",
    "begin_s",
    "end_s",
    "low_hz",
    "high_hz",
    "f0_median_hz",
    "reliability",
    "score",
    "channel",
]


class ConflictError(InputError):
    """The page acted on something that has changed since it was shown."""


class _Step(NamedTuple):
    """What an edit did to each call that it touched; None is a call without a verdict."""

    before: dict[str, Correction | None]
    after: dict[str, Correction | None]
    ids: list[str]  # of the calls that the page must show anew
    types: TypeEdit | None
    types_before: TypeEdit | None


def call_id(call: Call) -> str:
    """How the page knows a call, for as long as the tracked tables stay the same."""
    if call.row is not None:
        return str(call.row)
    assert call.correction
    return f"added-{call.correction.call}"


def _revision(correction: Correction | None) -> str:
    return correction.revision if correction else ""


def revision(call: Call) -> str:
    return _revision(call.correction)


def _shown_columns(tracked: Results) -> list[str]:
    predicted = [name for name in PREDICTED_COLUMNS if name in tracked.record.learned_columns]
    return [*_IDENTIFYING_COLUMNS, *tracked.user_columns, *predicted]


def _state(call: Call) -> tuple[str, str, bool]:
    return revision(call), call.box.name, call.is_overlapped


class Session:
    """Use it within ``current``, which also takes in a rerun, or edits that another process made."""

    def __init__(self, folder: Path, recordings: Path | None) -> None:
        self.folder = folder
        self.recordings = recordings
        self._lock = threading.RLock()
        self._take(Results.open(folder, recordings, as_tracked=True))
        self._begin()

    def _take(self, tracked: Results) -> None:
        self.batch = Batch(tracked)
        self._found_types = FoundTypes(self.batch, None)
        self.retracker = Retracker(tracked.settings)
        self.sound = lru_cache(_OPEN_SOUNDS)(self._sound)

    def _take_rerun(self) -> None:
        """A rerun that changed no call leaves the pages, and what they can undo, as they are."""
        before = self.batch.tracked
        self._take(Results.open(self.folder, self.recordings, as_tracked=True))
        columns = _shown_columns(before)
        after = self.batch.tracked
        if columns != _shown_columns(after) or not before.calls[columns].equals(after.calls[columns]):
            self._begin()

    def _begin(self) -> None:
        self.log = CorrectionLog(self.folder)
        self.run_id = new_id()  # a page from before a rerun holds ids that mean nothing now
        self.calls: dict[str, Call] = {}
        self.placed: dict[str, Placed] = {}
        self.types: dict[str, TypeOfCall] = {}  # by id
        self._n_type_edits = 0  # that ``types`` holds
        self.changed: list[str] = []  # ids, in the order in which they changed
        self._reviewable = set(self.batch.reviewable_rows)
        self._laid: dict[str, list[Correction]] = {}
        self._steps: dict[str, _Step] = {}
        self._lay_corrections()
        self.changed.clear()

    @contextmanager
    def current(self, run_id: str | None = None) -> Iterator[None]:
        """A request that names calls by id gives the ``run_id`` that they are from."""
        with self._lock:
            if not self.batch.tracked.is_current():
                self._take_rerun()
            self.log.catch_up()
            if self.log.n_bytes != self._n_bytes_laid:
                self._lay_corrections()
            if run_id not in (None, self.run_id):
                raise ConflictError("The batch has been tracked again since this page was loaded.")
            yield

    def _lay_corrections(self) -> None:
        """Place the calls anew in each recording whose corrections differ."""
        by_file, unapplied = self.batch.by_recording(self.log.corrections.values())
        types = self.log.types
        if types.sorting is not self._found_types.sorting:
            self._found_types = FoundTypes(self.batch, types.sorting)
        for file in self.batch.files:
            corrections = by_file.get(file, [])
            if has_changed := corrections != self._laid.get(file):
                self._laid[file] = corrections
                self._replace_calls(file, self.batch.place(file, corrections))
            if types.n_edits != self._n_type_edits or (has_changed and types):
                self._replace_types(file)
            unapplied[file] += self.placed[file].unapplied
        self._n_type_edits = types.n_edits
        self._n_bytes_laid = self.log.n_bytes
        self.notices = unapplied_notices(unapplied)

    def _replace_calls(self, file: str, placed: Placed) -> None:
        shown = {call_id(call): call for call in placed.calls if call.correction or call.row in self._reviewable}
        earlier = map(call_id, self.placed[file].calls if file in self.placed else [])
        for gone in [each for each in earlier if each not in shown and each in self.calls]:
            del self.calls[gone]
            self.changed.append(gone)
        for each, call in shown.items():
            was = self.calls.get(each)
            if was is None or _state(was) != _state(call):
                self.changed.append(each)
            self.calls[each] = call
        self.placed[file] = placed

    def _replace_types(self, file: str) -> None:
        calls = [call for call in self.placed[file].calls if call_id(call) in self.calls]
        kept = [call for call in calls if not call.is_rejected]
        types = dict(zip(map(call_id, kept), self._found_types.of_recording(file, kept, self.log.types), strict=True))
        for each in map(call_id, calls):
            if (now := types.get(each, TypeOfCall())) != self.types.get(each, TypeOfCall()):
                self.types[each] = now
                self.changed.append(each)

    def find(self, wanted: str, seen_revision: str | None = None) -> Call:
        call = self.calls.get(wanted)
        if call is None or seen_revision not in (None, revision(call)):
            raise ConflictError("This call has changed since it was shown, perhaps in another tab. Look at it again.")
        return call

    def estimate(self) -> Estimate | None:
        sample = self.log.sample
        return estimate_errors(self.batch, sample, self.log.corrections.values(), self.placed) if sample else None

    def _sound(self, file: str, channel: int | None) -> Sound:
        return self.batch.tracked.recording(file).sound(channel or 1)

    def shown_contours(self, call: Call) -> list[Contour]:
        """A call's contour, and then the tracker's own if that is another."""
        contour = self.batch.contour(call)
        if call.correction is None or call.row is None:
            return [contour]
        tracked = self.batch.tracked.contour(call.row)
        return [contour] if is_same(contour, tracked) else [contour, tracked]

    def save(self, action: str, change: Change, edit_id: str | None = None) -> str:
        """Put an edit on disk, and return the id by which to undo it."""
        edit_id = edit_id or new_id()
        after: dict[str, Correction | None] = dict.fromkeys(change.withdrawn)
        after |= {each.call: each for each in change.corrections}
        touched = [placed for placed in self.placed.values() if not placed.corrections.keys().isdisjoint(after)]
        touched += [
            self.placed[self.batch.find_recording(each)] for each in {new.recording for new in change.corrections}
        ]
        standing = {name: each for placed in touched for name, each in placed.corrections.items()}
        # What placing had to work out from the boxes, such as the links of version 1, is stored before they change.
        inferred = [each for name, each in standing.items() if name not in after and each != self.log.corrections[name]]
        edit = Edit(
            id=edit_id,
            action=action,
            corrections=(*inferred, *change.corrections),
            withdrawn=tuple(change.withdrawn),
            types=change.types,
        )
        n_changed = len(self.changed)
        before = {name: standing.get(name) for name in after}
        step = _Step(before, after, [], change.types, change.types and self.log.types.as_now(change.types))
        self._steps[edit_id] = step
        with self.log.locked():
            self.log.catch_up()
            if self.log.n_bytes != self._n_bytes_laid:
                raise ConflictError("Another run of biopitch saved an edit at the same moment. Look at the call again.")
            self.log.append(edit)
        self._lay_corrections()
        step.ids.extend(self.changed[n_changed:])
        return edit_id

    def _is_standing(self, step: _Step) -> bool:
        """Whether the calls are as an edit left them."""
        if step.types and self.log.types.as_now(step.types) != step.types:
            return False
        return all(_revision(self.log.corrections.get(name)) == _revision(left) for name, left in step.after.items())

    def is_saved(self, edit_id: str) -> bool:
        """A page that got no answer sends its edit again, and it must not be made twice."""
        return edit_id in self._steps and self._is_standing(self._steps[edit_id])

    def changed_by(self, edit_id: str) -> list[str]:
        return self._steps[edit_id].ids

    def reversal(self, edit_id: str) -> Change:
        """The change that undoes an edit. Reversing that one in turn is a redo."""
        step = self._steps.get(edit_id)
        if step is None or not self._is_standing(step):
            raise ConflictError("That cannot be undone, as the call has been changed since.")
        return Change(
            [was for was in step.before.values() if was],
            [name for name, was in step.before.items() if not was],
            step.types_before,
        )
