"""Decide which recording a table means, when its paths are stale and several folders may hold one name."""

import ntpath
import os
import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from biopitch.core.errors import InputError
from biopitch.io.annotations.deepsqueak import DATE_ENDING
from biopitch.io.files import AUDIO_SUFFIXES, StrPath, suffix_of

# What programs and people put after a recording's name; `dat` is USVSEG's.
_TOOL_ENDING = re.compile(r"[ _-](labels?|selections?|annotations?|table|stats|detections|results|boxes|dat)$")

Folders = tuple[str, ...]  # of a path, outermost first


def _plain(name: StrPath) -> str:
    """As Windows and macOS compare names."""
    return unicodedata.normalize("NFC", str(name).replace("\\", "/")).casefold()


@lru_cache(2**16)
def _folders(path: StrPath) -> Folders:
    drive, rest = ntpath.splitdrive(_plain(path))
    names = tuple(name for name in rest.split("/")[:-1] if name not in ("", ".", ".."))
    return names or ((drive,) if drive else ())


def _innermost_shared(a: Folders, b: Folders) -> int:
    pairs = list(zip(reversed(a), reversed(b), strict=False))
    return next((depth for depth, (ours, theirs) in enumerate(pairs) if ours != theirs), len(pairs))


def _likeness(clue: Folders, folders: Folders) -> tuple[int, int]:
    """How many of the innermost folders agree; then how many agree anywhere, as in site/tables and site/audio."""
    return _innermost_shared(clue, folders), len(set(clue) & set(folders))


class Claim(NamedTuple):
    """A table's reference to a recording."""

    table: str  # as results name it
    table_path: Path
    named: str  # in one of its cells; empty if the table's own name is all there is


class Match(NamedTuple):
    file: str  # empty if there is none
    problem: str = ""
    by_name_alone: bool = False  # the table names, or lies in, a folder that no recording has


class _Siblings:
    """Paths that differ in one folder alone, as those of two sites do."""

    def __init__(self, clues: Iterable[Folders]) -> None:
        self._names: dict[tuple[Folders, Folders], set[str]] = defaultdict(set)
        for clue in set(clues):
            for depth, name in enumerate(clue):
                self._names[clue[:depth], clue[depth + 1 :]].add(name)

    def pointing_to(self, clue: Folders, folders: Folders) -> set[Folders]:
        """The clue's siblings whose own folder is one of ``folders``, where the clue's is not."""
        found = set()
        for depth, name in enumerate(clue):
            outer, inner = clue[:depth], clue[depth + 1 :]
            if name not in folders:
                found |= {
                    (*outer, other, *inner) for other in self._names[outer, inner].intersection(folders) - {*clue}
                }
        return found


class Recordings:
    """Recordings by name. ``paths`` maps the name that results give each one to where it lies."""

    def __init__(self, paths: Mapping[str, StrPath]) -> None:
        self._paths = paths
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for file in paths:
            name = posixpath.basename(_plain(file))
            self._by_name[name].append(file)
            self._by_name[posixpath.splitext(name)[0]].append(file)
        self._best_likeness = cache(self._best_likeness_of_any)

    @classmethod
    def of(cls, files: Iterable[str] | Mapping[str, StrPath]) -> "Recordings":
        """From names with their paths, or from names alone."""
        return cls(files if isinstance(files, Mapping) else {file: file for file in files})

    def _folders_of(self, file: str) -> Folders:
        return _folders(self._paths[file])

    def named_like(self, table: str) -> list[str]:
        """Recordings that a table's own name points to, as ``a.Table.1.selections.txt`` does to ``a.wav``."""
        name = posixpath.basename(_plain(table))
        while "." in name:
            name = name.rpartition(".")[0]
            without_tool = _TOOL_ENDING.sub("", name)
            for stem in (name, without_tool, DATE_ENDING.sub("", without_tool)):
                if found := self._by_name.get(stem):
                    return found
        return []

    def named(self, cell: str) -> list[str]:
        """Recordings with the name in a cell, or with that name and another suffix."""
        name = posixpath.basename(_plain(cell))
        stem = posixpath.splitext(name)[0] if suffix_of(name) in AUDIO_SUFFIXES else name
        return self._by_name.get(name) or self._by_name.get(stem, [])

    def _candidates(self, claim: Claim) -> list[str]:
        return self.named(claim.named) if claim.named else self.named_like(claim.table)

    def match(self, claims: Iterable[Claim]) -> dict[Claim, Match]:
        """Each claim's recording. Claims are judged together, since two on one name may mean different sites."""
        claims = list(dict.fromkeys(claims))
        by_name: dict[str, list[Claim]] = defaultdict(list)
        for claim in claims:
            by_name[next(iter(self._candidates(claim)), "")].append(claim)
        siblings = _Siblings(_folders(claim.named) or _folders(claim.table_path) for claim in claims)
        matches = {}
        for namesakes in by_name.values():
            for claim in namesakes:
                try:
                    matches[claim] = self._match(claim, namesakes, siblings)
                except InputError as error:
                    matches[claim] = Match("", f"{claim.table}: {error}")
        return matches

    def _match(self, claim: Claim, namesakes: list[Claim], siblings: _Siblings) -> Match:
        candidates = self._candidates(claim)
        if not candidates and claim.named:
            raise InputError(f"no recording is named {claim.named}")
        if not candidates:
            raise InputError("no recording is named like this file; if a column names them, give --column file=HEADING")
        if len(exact := self._at_exact_place(claim, candidates)) == 1:
            return Match(exact[0])

        clue, home = _folders(claim.named), _folders(claim.table_path)
        # Tables that name a recording in the same way may still mean different ones, if they lie in different folders.
        alike = [other for other in namesakes if _folders(other.named) == clue and _folders(other.table_path) != home]
        if clue and claim.named in candidates and not alike:  # as results name it, and so our own tables
            return Match(claim.named)
        if clue:
            rivals = {_folders(other.named) for other in namesakes} - {clue, ()}
            candidates = self._narrow(candidates, clue, rivals, claim)
        if not clue or len(candidates) > 1 or alike:
            rivals = {_folders(other.table_path) for other in alike if self._is_rival(other, claim, candidates)}
            candidates = self._narrow(candidates, home, rivals, claim)
        if len(candidates) > 1:
            candidates = self._at_same_depth(claim, candidates) or candidates
        if len(candidates) > 1:
            raise InputError(
                f"several recordings are named {claim.named or 'like this file'}: {', '.join(candidates[:5])};"
                " name the folder in a file column, or keep the table beside its recording"
            )

        (file,), folders = candidates, self._folders_of(candidates[0])
        # Some tables may lie beside their recordings, and others in a folder next to them.
        if siblings.pointing_to(clue or home, folders) - (set() if clue else {folders}):
            raise self._elsewhere(claim, clue or home, file)
        is_inside = not clue and folders[: len(home)] == home
        return Match(file, by_name_alone=not (is_inside or any(self._visible_likeness(clue or home, file))))

    def _elsewhere(self, claim: Claim, clue: Folders, file: str) -> InputError:
        is_in_cell = _folders(claim.named) == clue
        wanted = claim.named if is_in_cell else f"{posixpath.basename(file)} for the folder {'/'.join(clue[-2:])}"
        return InputError(f"there is no {wanted}; {self._paths[file]} belongs to another folder")

    def _at_exact_place(self, claim: Claim, candidates: list[str]) -> list[str]:
        """Recordings that lie just where the claim says, counted from the table's folder."""
        folder = os.path.join(claim.table_path.parent, posixpath.dirname(claim.named.replace("\\", "/")))
        place = _folders(os.path.normpath(folder) + "/")
        return [file for file in candidates if self._folders_of(file) == place]

    def _at_same_depth(self, claim: Claim, candidates: list[str]) -> list[str]:
        """Recordings whose path below the folder given is the table's below its own."""
        return [file for file in candidates if _folders(file) == _folders(claim.named or claim.table)]

    def _is_rival(self, other: Claim, claim: Claim, candidates: list[str]) -> bool:
        """Tables from two programs may share a recording; those of one name, or that a folder tells apart, may not."""
        if _plain(other.table_path.name) == _plain(claim.table_path.name):
            return True
        ours, theirs = _folders(claim.table_path), _folders(other.table_path)
        places = [self._folders_of(file) for file in candidates]
        return any(_likeness(theirs, place) > _likeness(ours, place) for place in places)

    def _narrow(self, candidates: list[str], clue: Folders, rivals: Collection[Folders], claim: Claim) -> list[str]:
        """The recordings whose folders are most like the clue, unless they belong to another claim or site."""
        best = max(_likeness(clue, self._folders_of(file)) for file in candidates)
        nearest = [file for file in candidates if _likeness(clue, self._folders_of(file)) == best]
        for file in nearest:
            has_better_rival = any(_likeness(rival, self._folders_of(file)) > best for rival in rivals)
            if has_better_rival or self._best_likeness(clue) > self._visible_likeness(clue, file):
                raise self._elsewhere(claim, clue, file)
        folders, name = self._folders_of(nearest[0]), posixpath.basename(nearest[0])
        if len(nearest) == 1 and (tied := [rival for rival in rivals if _likeness(rival, folders) == best]):
            raise InputError(
                f"{name} is claimed for both {'/'.join(clue[-3:])} and {'/'.join(min(tied)[-3:])}, and its own folder"
                " is like neither; put it in a folder named as the one that it came from, or give only that one's table"
            )
        return nearest

    def _visible_likeness(self, clue: Folders, file: str) -> tuple[int, int]:
        """As ``_likeness``, but of the outer folders only those in the file's name count: the rest are chance."""
        return _innermost_shared(clue, self._folders_of(file)), len(set(clue) & set(_folders(file)))

    @cached_property
    def _examples(self) -> dict[str, list[str]]:
        """One recording from each folder, under the names by which a clue can be like that folder."""
        examples: dict[str, list[str]] = defaultdict(list)
        for file in {os.path.dirname(self._paths[file]): file for file in self._paths}.values():
            for name in {*self._folders_of(file)[-1:], *_folders(file)}:
                examples[name].append(file)
        return examples

    def _best_likeness_of_any(self, clue: Folders) -> tuple[int, int]:
        files = (file for name in clue for file in self._examples.get(name, ()))
        return max((self._visible_likeness(clue, file) for file in files), default=(0, 0))
