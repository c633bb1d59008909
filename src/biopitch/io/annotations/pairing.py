"""Decide which recording an annotation belongs to."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from biopitch.core.errors import InputError
from biopitch.io.annotations.selection import Selection
from biopitch.io.files import AUDIO_SUFFIXES, suffix_of

_TOOL_ENDING = re.compile(r"[ _-](labels?|selections?|annotations?|table)$")


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name.replace("\\", "/")).casefold()


def _shared_folders(a: str, b: str) -> int:
    """How many of the innermost folders of two paths agree."""
    ours, theirs = (["", *posixpath.dirname(_plain(path)).split("/")][::-1] for path in (a, b))
    return next((i for i, pair in enumerate(zip(ours, theirs, strict=False)) if pair[0] != pair[1]), len(ours))


class Recordings:
    """Recordings by name. Of several with one name, the one in the most alike folder is meant."""

    def __init__(self, files: Iterable[str]) -> None:
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for file in files:
            name = posixpath.basename(_plain(file))
            self._by_name[name].append(file)
            self._by_name[posixpath.splitext(name)[0]].append(file)

    def named_like(self, annotation: str) -> list[str]:
        """Recordings that an annotation's own name points to, as ``a.Table.1.selections.txt`` does to ``a.wav``."""
        name = posixpath.basename(_plain(annotation))
        while "." in name:
            name = name.rpartition(".")[0]
            if found := self._by_name.get(name) or self._by_name.get(_TOOL_ENDING.sub("", name)):
                return self._nearest(found, annotation)
        return []

    @staticmethod
    def _nearest(candidates: list[str], *clues: str) -> list[str]:
        for clue in clues if len(candidates) > 1 else ():
            scores = [_shared_folders(file, clue) for file in candidates]
            candidates = [file for file, score in zip(candidates, scores, strict=True) if score == max(scores)]
        return candidates

    def of(self, selection: Selection, annotation: str) -> str:
        """The recording of a selection read from the file ``annotation``."""
        if selection.recording:
            name = posixpath.basename(_plain(selection.recording))
            stem = posixpath.splitext(name)[0] if suffix_of(name) in AUDIO_SUFFIXES else name
            found = self._by_name.get(name) or self._by_name.get(stem, [])
            clues = [clue for clue in (selection.recording, selection.recording_path) if "/" in _plain(clue)]
            found = self._nearest(found, *clues, annotation)
        else:
            found = self.named_like(annotation)
        wanted = selection.recording or "like this file"
        if not found:
            raise InputError(f"{annotation}: no recording is named {wanted}")
        if len(found) > 1:
            raise InputError(f"{annotation}: several recordings are named {wanted}: {', '.join(found[:5])}")
        return found[0]
