"""Lay corrections over the tracker's calls. The editor and the result tables both see a batch through this."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import count
from pathlib import PurePath

import numpy as np

from biopitch.analysis.measures.contour import median_f0_hz
from biopitch.core.box import Box
from biopitch.core.contour import Contour
from biopitch.core.errors import InputError, describe
from biopitch.io.fingerprint import fingerprint
from biopitch.lab.corrections.contours import is_same, notes
from biopitch.lab.corrections.matching import Timeline, match
from biopitch.lab.corrections.migration import from_version_1
from biopitch.lab.corrections.records import (
    CORRECTION_VERSION,
    DRAWN,
    Correction,
    RecordingId,
    Shape,
    StoredBox,
    StoredContour,
    TrackedCall,
    new_id,
    or_none,
)
from biopitch.results.folder import Results
from biopitch.results.run_record import CORRECTIONS

OVERLAPPED = "overlapping a reviewed call"  # the doubt on a call that ``is_overlapped``
_FIRST_ADDED_NUMBER = 1001  # far from the tracker's numbers, so that a rerun which finds more calls does not reach it


@dataclass(frozen=True)
class Call:
    """One call, reviewed or not."""

    file: str
    box: Box  # its name is the ``selection``
    row: int | None  # the tracked row whose place it takes
    columns_row: int | None  # the tracked row whose user's columns it has: its own, or the one it was split from
    correction: Correction | None = None
    is_overlapped: bool = False  # it is new since the review, and holds a call that was reviewed

    @property
    def is_rejected(self) -> bool:
        return self.correction is not None and self.correction.review == "rejected"


@dataclass
class Placed:
    """One recording's calls."""

    calls: list[Call] = field(default_factory=list)
    # By ``call``. Also those that have no row: merged into another, or without a place.
    corrections: dict[str, Correction] = field(default_factory=dict)
    pieces: dict[int, list[str]] = field(default_factory=dict)  # tracked rows that the corrections named stand for
    unapplied: list[str] = field(default_factory=list)  # for each correction that has no place, why
    next_selection: str = ""  # for a call that is added now


class _Numbers:
    """Gives out the ``selection`` of calls that have no row of the tracker's."""

    def __init__(self, tracked_names: Iterable[str], corrections: Sequence[Correction]) -> None:
        self._taken = set(tracked_names)
        self._last_tracked = max((int(name) for name in self._taken if name.isdecimal()), default=0)
        self._promised = {correction.selection for correction in corrections}
        self._of_version_1 = {correction.call for correction in corrections if correction.version == 1}

    def next_free(self, *, is_version_1: bool = False) -> str:
        """Version 1 numbered on from the tracker's last call, and its numbers may have been published."""
        round_number = 10 ** (len(str(self._last_tracked)) + 1)
        first = self._last_tracked + 1 if is_version_1 else max(_FIRST_ADDED_NUMBER, round_number + 1)
        return next(name for name in map(str, count(first)) if name not in self._taken and name not in self._promised)

    def take(self, correction: Correction) -> str:
        is_own_free = correction.selection and correction.selection not in self._taken
        name = (
            correction.selection if is_own_free else self.next_free(is_version_1=correction.call in self._of_version_1)
        )
        self._taken.add(name)
        return name


class Batch:
    """The tracker's own results, and where corrections fall among them."""

    def __init__(self, tracked: Results) -> None:
        self.tracked = tracked
        self._was_found = tracked.settings.boxes == "found"
        self._rows: dict[str, list[int]] = {}
        self._time_expansions: dict[str, float] = {}
        table = tracked.calls
        has_box = (table["end_s"] > table["begin_s"]).to_numpy()
        for row, (file, factor) in enumerate(
            zip(table["file"].tolist(), table["time_expansion"].tolist(), strict=True)
        ):
            self._time_expansions.setdefault(file, 1.0 if math.isnan(factor) else factor)
            self._rows.setdefault(file, []).extend([row] if has_box[row] else [])
        self.reviewable_rows = np.flatnonzero(has_box & (table["status"] != "failed")).tolist()
        self._boxes = [tracked.box(row) for row in range(len(table))]
        self._medians_hz = table["f0_median_hz"].tolist()
        self._reliabilities = table["reliability"].tolist()
        self.tracked_call = cache(self._tracked_call)
        self._timeline = cache(lambda file: Timeline([self._boxes[row] for row in self._rows[file]]))
        self._notes = cache(lambda row: notes(tracked.contour(row)))
        self.recording_id = cache(self._recording_id)

    @property
    def files(self) -> list[str]:
        return list(self._rows)

    @property
    def tracker(self) -> str:
        """The tracker and release, as the ``reviewed_from`` column names them."""
        name, release = PurePath(self.tracked.settings.tracker).name, f"biopitch {self.tracked.version}"
        return release if name == "biopitch" else f"{name} ({release})"

    def rows(self, file: str) -> list[int]:
        """A recording's tracked rows that have a box."""
        return self._rows[file]

    def _tracked_call(self, row: int) -> TrackedCall:
        box = self._boxes[row]
        return TrackedCall(
            box=StoredBox.of(box),
            selection=box.name,
            f0_median_hz=or_none(self._medians_hz[row]),
            reliability=or_none(self._reliabilities[row]),
            was_found=self._was_found,
        )

    def _recording_id(self, file: str) -> RecordingId:
        """Release 0.1 kept no fingerprints, so its recordings are taken as they are now."""
        content = self.tracked.fingerprint(file) or fingerprint(self.tracked.recording(file).path)
        return RecordingId(file=file, fingerprint=content, time_expansion=self._time_expansions[file])

    def time_expansion(self, file: str) -> float:
        return self._time_expansions[file]

    def speed_up(self, file: str, correction: Correction) -> float:
        return self._time_expansions[file] / correction.recording.time_expansion

    def find_recording(self, recording: RecordingId) -> str:
        """The batch's name for a recording: the one of that name and content, or else the only one of that content."""
        is_listed = recording.file in self._rows
        if is_listed and self.recording_id(recording.file).fingerprint == recording.fingerprint:
            return recording.file
        alike = [file for file in self._rows if self.tracked.fingerprint(file) == recording.fingerprint]
        if len(alike) == 1:
            return alike[0]
        if alike:
            raise InputError("several recordings have its content, and none its name")
        raise InputError("the recording has changed" if is_listed else "the recording is not in this batch")

    def by_recording(
        self, corrections: Iterable[Correction]
    ) -> tuple[dict[str, list[Correction]], dict[str, list[str]]]:
        """Corrections by the batch's name for their recording; and for the others, by their own, why each has none."""
        grouped: dict[tuple[str, str], list[Correction]] = defaultdict(list)
        for correction in corrections:
            grouped[correction.recording.file, correction.recording.fingerprint].append(correction)
        found: dict[str, list[Correction]] = defaultdict(list)
        lost: dict[str, list[str]] = defaultdict(list)
        for group in grouped.values():
            try:
                found[self.find_recording(group[0].recording)] += group
            except InputError as error:
                lost[group[0].recording.file] += [describe(error)] * len(group)
        return found, lost

    def place(self, file: str, corrections: Sequence[Correction]) -> Placed:
        """A recording's calls: the tracked ones in their order, and then those that review added."""
        rows = self._rows[file]
        calls = {row: Call(file, self._boxes[row], row, row) for row in rows}
        numbers = _Numbers((call.box.name for call in calls.values()), corrections)
        corrections = from_version_1(corrections)
        if not corrections:
            return Placed(list(calls.values()), next_selection=numbers.next_free())
        matches = match(
            [self.tracked_call(row) for row in rows],
            corrections,
            self._time_expansions[file],
            lambda position: self._notes(rows[position]),
        )
        placed = Placed(pieces={rows[position]: owners for position, owners in matches.pieces.items()})
        for position in matches.overlapped:
            calls[rows[position]] = replace(calls[rows[position]], is_overlapped=True)

        row_of = {call: rows[position] for call, position in matches.position_of.items()}
        row_of_parts = {each.first_part: row_of[each.call] for each in reversed(corrections) if each.call in row_of}
        # A person vouched for a found call, or marked it as false, whether or not the finder still sees it.
        applied = {
            each.call
            for each in corrections
            if each.first_part in row_of_parts or each.original is None or self._was_found
        }
        added = []
        for correction in corrections:
            box, row = correction.box.load(self.speed_up(file, correction)), row_of.get(correction.call)
            if row is not None:
                is_users_own = correction.original is None or correction.split_from is not None
                keeps_number = self._was_found and is_users_own and correction.selection
                name = numbers.take(correction) if keeps_number else calls[row].box.name
                calls[row] = Call(file, replace(box, name=name), row, row, correction)
            elif correction.call not in applied:
                placed.unapplied.append("no selection lies there any longer")
            elif not (correction.merged_into and correction.merged_into.call in applied):
                name = numbers.take(correction)
                if name != correction.selection:
                    correction = correction.model_copy(update={"version": CORRECTION_VERSION, "selection": name})
                added.append(
                    Call(file, replace(box, name=name), None, row_of_parts.get(correction.first_part), correction)
                )
            placed.corrections[correction.call] = correction
        placed.calls = [call for row, call in calls.items() if row not in placed.pieces] + added
        placed.next_selection = numbers.next_free()
        return placed

    def contour(self, call: Call) -> Contour:
        if call.correction:
            return call.correction.contour.load(self.speed_up(call.file, call.correction))
        assert call.row is not None
        return self.tracked.contour(call.row)

    def first_contour(self, call: Call) -> Contour | None:
        """The contour that the tracker gave, before any edit. None if a rerun no longer finds the call."""
        if call.columns_row is not None:
            return self.tracked.contour(call.columns_row)
        assert call.correction
        if call.correction.original or call.correction.split_from:
            return None
        return (call.correction.as_added or call.correction).contour.load(self.speed_up(call.file, call.correction))

    def is_as_tracked(self, row: int, box: Box, contour: Contour) -> bool:
        return StoredBox.of(box) == self.tracked_call(row).box and is_same(contour, self.tracked.contour(row))

    def accept(self, call: Call, among: Placed) -> Correction:
        is_edited = bool(call.correction and call.correction.is_edited)
        return self._record(call, among, call.box, self.contour(call), is_edited=is_edited)

    def reject(self, call: Call, among: Placed, reason: str) -> Correction:
        return self.accept(call, among).model_copy(update={"review": "rejected", "reason": reason})

    def correct(self, call: Call, among: Placed, box: Box, contour: Contour) -> Correction:
        """A call with a new box or contour. One that has come back to the tracker's own is merely accepted.

        ``call`` may have neither row nor correction: it is then a new one, which the tracker missed.
        """
        is_edited = True
        if call.row is not None and self.is_as_tracked(call.row, box, contour):
            earlier = call.correction
            # A later tracker may agree with the reviewer; the one that the review began from still did not.
            is_edited = bool(earlier and earlier.is_edited and earlier.original != self.tracked_call(call.row))
        return self._record(call, among, box, contour, is_edited=is_edited)

    def _record(self, call: Call, among: Placed, box: Box, contour: Contour, *, is_edited: bool) -> Correction:
        earlier = call.correction
        original, as_added, began_from = None, None, DRAWN
        if earlier:
            original = earlier.original and earlier.original.sped_up(self.speed_up(call.file, earlier))
            began_from = earlier.began_from
            if original is None and earlier.split_from is None:
                as_added = earlier.as_added or Shape(box=earlier.box, contour=earlier.contour)
                as_added = as_added.sped_up(self.speed_up(call.file, earlier))
        elif call.row is not None:
            original, began_from = self.tracked_call(call.row), self.tracker
        if began_from == DRAWN and (contour.confidence[contour.voiced] > 0).any():
            began_from = self.tracker

        reach = [box, original.box.load()] if original else [box]
        rows, timeline = self._rows[call.file], self._timeline(call.file)
        during = {rows[position] for own in reach for position in timeline.during(own)}
        beside = sorted(row for row in during - among.pieces.keys() if row != call.row)
        name = earlier.call if earlier else new_id()
        in_place_of = None if call.row is None else self.tracked_call(call.row)
        return Correction(
            version=CORRECTION_VERSION,
            call=name,
            recording=self.recording_id(call.file),
            review="corrected" if is_edited else "accepted",
            is_edited=is_edited,
            box=StoredBox.of(box),
            contour=StoredContour.of(contour),
            f0_median_hz=or_none(median_f0_hz(contour)),
            began_from=began_from,
            original=original,
            beside=tuple(map(self.tracked_call, beside)),
            selection=earlier.selection if earlier else among.next_selection if call.row is None else "",
            split_from=earlier and earlier.split_from,
            as_added=as_added,
            replaces=None if in_place_of == original else in_place_of,
            pieces=tuple(self.tracked_call(row) for row, owners in among.pieces.items() if owners == [name]),
        )


def unapplied_notices(reasons_by_file: Mapping[str, Sequence[str]]) -> list[str]:
    """What to tell the user of corrections that have no place."""
    return [
        f"{file}: {n_calls} reviewed call(s) kept in {CORRECTIONS} but not applied: {reason}"
        for file, reasons in reasons_by_file.items()
        for reason, n_calls in Counter(reasons).items()
    ]
