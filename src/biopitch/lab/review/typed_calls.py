"""The type of each call under review, as calls.csv will give it."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import pandas as pd

from biopitch.analysis.learning.labeller import APPEARANCE_NEEDS, Labeller
from biopitch.analysis.learning.patch import PATCH, patch_of_row
from biopitch.core.errors import InputError
from biopitch.lab.corrections.call_types import CallTypes
from biopitch.lab.corrections.placing import Batch, Call
from biopitch.lab.learning.patches import with_patches
from biopitch.results.folder import Results
from biopitch.results.sections import StoredCalls

_NO_TYPE = ("", float("nan"))


class TypeOfCall(NamedTuple):
    name: str = ""
    probability: float | None = (
        None  # of the type that the sorting found; None if a person gave another, or it has none
    )


def _in_parts(tracked: Results) -> list[Results]:
    """All the patches of a season would not fit in memory."""
    if not isinstance(tracked.source, StoredCalls):
        return [tracked]
    return [tracked.with_sections(part.sections) for part in tracked.stored.in_parts()]


class FoundTypes:
    """What one sorting makes of a batch's calls."""

    def __init__(self, batch: Batch, sorting: Labeller | None) -> None:
        self.sorting = sorting
        self._batch = batch
        self._of_edits: dict[str, tuple[str, float]] = {}
        self._of_rows: list[tuple[str, float]] = []
        if sorting:
            for part in _in_parts(batch.tracked):
                labelled = sorting.label(with_patches(part, APPEARANCE_NEEDS))
                self._of_rows += zip(labelled["label"], labelled["probability"], strict=True)

    def of_recording(self, file: str, calls: Sequence[Call], types: CallTypes) -> list[TypeOfCall]:
        """``calls`` are those of the recording that are not rejected."""
        found = [self._found(call) for call in calls]
        fingerprint = self._batch.recording_id(file).fingerprint if types.given else ""
        boxes, names = [call.box for call in calls], [name for name, _ in found]
        standing = types.of_calls(fingerprint, self._batch.time_expansion(file), boxes, names)
        return [
            TypeOfCall(name, probability if was and name == types.names.get(was, was) else None)
            for name, (was, probability) in zip(standing, found, strict=True)
        ]

    def _found(self, call: Call) -> tuple[str, float]:
        if not self.sorting:
            return _NO_TYPE
        correction = call.correction
        if call.row is not None and not (correction and correction.is_edited):
            return self._of_rows[call.row]
        assert correction
        if correction.revision not in self._of_edits:
            with suppress(InputError):  # its recording is gone, which the page shows when the call is opened
                sound = self._batch.tracked.recording(call.file).sound(call.box.channel or 1)
                patch = patch_of_row(sound, call.box, self._batch.contour(call))
                row = {"file": call.file, "status": "ok", "channel": 1, "begin_s": call.box.begin_s, PATCH: patch}
                label, probability = self.sorting.label(pd.DataFrame([row])).iloc[0]
                self._of_edits[correction.revision] = label, probability
        return self._of_edits.get(correction.revision, _NO_TYPE)
