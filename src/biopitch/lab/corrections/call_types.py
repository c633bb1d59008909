"""The types of calls as they stand: those that ``biopitch types`` found, under the user's names and corrections."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from biopitch.analysis.learning.labeller import Labeller
from biopitch.core.box import Box
from biopitch.lab.corrections.records import GivenType, TypeEdit

_SAME_CALL = 0.5  # of the time that either of two boxes covers, they share


@dataclass
class CallTypes:
    """The state that the type edits in corrections.jsonl add up to."""

    sorting: Labeller | None = None
    names: dict[str, str] = field(default_factory=dict)  # the user's, for types of the sorting
    given: dict[str, dict[str, GivenType]] = field(default_factory=dict)  # by fingerprint and place, oldest first
    n_edits: int = 0

    def __bool__(self) -> bool:
        return self.sorting is not None or self.is_edited

    @property
    def is_edited(self) -> bool:
        return any(found != name for found, name in self.names.items()) or any(self.given.values())

    def take(self, edit: TypeEdit) -> None:
        self.n_edits += 1
        if edit.sorting:
            self.sorting, self.names, self.given = edit.sorting, {}, {}
        self.names |= edit.names
        for given in edit.given:
            own = self.given.setdefault(given.recording.fingerprint, {})
            own.pop(given.place, None)
            if given.call_type is not None:
                own[given.place] = given

    def as_now(self, edit: TypeEdit) -> TypeEdit:
        """Today's values of all that an edit names. Before the edit is made, that is its reversal."""
        standing = (self.given.get(each.recording.fingerprint, {}).get(each.place) for each in edit.given)
        return TypeEdit(
            names={found: self.names.get(found, found) for found in edit.names},
            given=tuple(
                now or each.model_copy(update={"call_type": None})
                for each, now in zip(edit.given, standing, strict=True)
            ),
        )

    def renaming(self, old: str, new: str) -> TypeEdit:
        """To take another type's name is to merge with it."""
        found = self.sorting.labels if self.sorting else ()
        given = (each for own in self.given.values() for each in own.values() if each.call_type == old)
        return TypeEdit(
            names={name: new for name in found if self.names.get(name, name) == old},
            given=tuple(each.model_copy(update={"call_type": new}) for each in given),
        )

    def of_calls(
        self, fingerprint: str, time_expansion: float, boxes: Sequence[Box], found: Sequence[str]
    ) -> list[str]:
        """The types of one recording's calls, from those that the sorting ``found``.

        A type that was given goes to the box that it overlaps most, so it outlasts a rerun that cuts otherwise.
        """
        types = [self.names.get(name, name) for name in found]
        if not (boxes and self.given.get(fingerprint)):
            return types
        limits = [(box.begin_s, box.end_s, *box.band, box.channel or 1) for box in boxes]
        begins_s, ends_s, lows_hz, highs_hz, channels = np.transpose(limits)
        for given in self.given[fingerprint].values():
            box = given.box.load(time_expansion / given.recording.time_expansion)
            shared_s = np.minimum(ends_s, box.end_s) - np.maximum(begins_s, box.begin_s)
            union_s = np.maximum(ends_s, box.end_s) - np.minimum(begins_s, box.begin_s)
            may_be = (channels == (box.channel or 1)) & (lows_hz < box.band.high_hz) & (box.band.low_hz < highs_hz)
            shares = shared_s / union_s * may_be
            if shares.max() >= _SAME_CALL:
                types[int(shares.argmax())] = given.call_type or ""
        return types
