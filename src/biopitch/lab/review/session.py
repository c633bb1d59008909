"""A batch under review: its calls as they now stand, and the one way to change them."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from biopitch.core.contour import Contour
from biopitch.core.errors import InputError
from biopitch.core.sound import Sound
from biopitch.lab.corrections.contours import is_same
from biopitch.lab.corrections.log import CorrectionLog
from biopitch.lab.corrections.placing import Batch, Call, Placed, unapplied_notices
from biopitch.lab.corrections.records import Correction, Edit, new_id
from biopitch.lab.review.retracking import Retracker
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
]


class ConflictError(InputError):
    """The page acted on something that has changed since it was shown."""


class _Step(NamedTuple):
    """What an edit did to each call that it touched; None is a call without a verdict."""

    before: dict[str, Correction | None]
    after: dict[str, Correction | None]


def call_id(call: Call) -> str:
    """How the page knows a call, for as long as the tracked tables stay the same."""
    if call.row is not None:
        return str(call.row)
    assert call.correction
    return f"added-{call.correction.call}"


def revision(call: Call) -> str:
    return call.correction.revision if call.correction else ""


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
        self.retracker = Retracker(tracked.settings)
        self.sound = lru_cache(_OPEN_SOUNDS)(self._sound)

    def _take_rerun(self) -> None:
        """A rerun that changed no call leaves the pages, and what they can undo, as they are."""
        before = self.batch.tracked
        self._take(Results.open(self.folder, self.recordings, as_tracked=True))
        columns = [*_IDENTIFYING_COLUMNS, *before.user_columns]
        after = self.batch.tracked
        if before.user_columns != after.user_columns or not before.calls[columns].equals(after.calls[columns]):
            self._begin()

    def _begin(self) -> None:
        self.log = CorrectionLog(self.folder)
        self.run_id = new_id()  # a page from before a rerun holds ids that mean nothing now
        self.calls: dict[str, Call] = {}
        self.placed: dict[str, Placed] = {}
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
        for file in self.batch.files:
            corrections = by_file.get(file, [])
            if corrections != self._laid.get(file):
                self._laid[file] = corrections
                self._replace_calls(file, self.batch.place(file, corrections))
            unapplied[file] += self.placed[file].unapplied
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
            if was is None or (revision(was), was.box.name) != (revision(call), call.box.name):
                self.changed.append(each)
            self.calls[each] = call
        self.placed[file] = placed

    def find(self, wanted: str, seen_revision: str | None = None) -> Call:
        call = self.calls.get(wanted)
        if call is None or seen_revision not in (None, revision(call)):
            raise ConflictError("This call was changed in another tab. Look at it again.")
        return call

    def _sound(self, file: str, channel: int | None) -> Sound:
        return self.batch.tracked.recording(file).sound(channel or 1)

    def shown_contours(self, call: Call) -> list[Contour]:
        """A call's contour, and then the tracker's own if that is another."""
        contour = self.batch.contour(call)
        if call.correction is None or call.row is None:
            return [contour]
        tracked = self.batch.tracked.contour(call.row)
        return [contour] if is_same(contour, tracked) else [contour, tracked]

    def save(self, action: str, corrections: Sequence[Correction] = (), withdrawn: Sequence[str] = ()) -> str:
        """Put an edit on disk, and return the id by which to undo it."""
        edit = Edit(action=action, corrections=tuple(corrections), withdrawn=tuple(withdrawn))
        after: dict[str, Correction | None] = dict.fromkeys(withdrawn) | {each.call: each for each in corrections}
        before = {call: self.log.corrections.get(call) for call in after}
        with self.log.locked():
            self.log.catch_up()
            if self.log.n_bytes != self._n_bytes_laid:
                raise ConflictError("Another run of biopitch saved an edit at the same moment. Look at the call again.")
            self.log.append(edit)
        self._lay_corrections()
        self._steps[edit.id] = _Step(before, after)
        return edit.id

    def undo(self, edit_id: str) -> str:
        """Add the edit that reverses another. Reversing that one in turn is a redo."""
        step = self._steps.get(edit_id)
        if step is None or any(self.log.corrections.get(call) != left for call, left in step.after.items()):
            raise ConflictError("That cannot be undone, as the call has been changed since.")
        restored = [was for was in step.before.values() if was]
        return self.save("undo", restored, [call for call, was in step.before.items() if was is None])
