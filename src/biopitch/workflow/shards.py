"""Split a folder's recordings into shards that stay put when files come and go.

A shard is named ``s`` plus some binary digits, and holds the files whose name hashes to
a number that starts with them. A shard that outgrows its limit splits in two; no other moves.
"""

import hashlib
import math
import os
import re
from collections.abc import Collection, Iterable
from functools import cached_property
from pathlib import Path

from biopitch.io.annotations.matching import Recordings
from biopitch.io.files import ANNOTATION_SUFFIXES, AUDIO_SUFFIXES, StrPath, digest, find_files, stamp, suffix_of

_BITS = 32
_NAMES_RECORDINGS = re.compile(
    rb"(?=.*(file|path|recording|wav\b|flac\b|mp3\b))(?=.*(begin|start|onset|offset|tmin))", re.IGNORECASE | re.DOTALL
)
_HEADER_BYTES = 2000


def _address(file: str) -> str:
    number = int.from_bytes(hashlib.blake2s(os.fsencode(file), digest_size=_BITS // 8).digest())
    return f"s{number:0{_BITS}b}"


def in_shard(file: str, shard: str) -> bool:
    return _address(file).startswith(shard)


def even_shards(n_files: int, max_files: int) -> list[str]:
    """Shards for data that are not on disk yet."""
    depth = max(0, math.ceil(math.log2(max(1, n_files) / max_files)))
    return [f"s{number:0{depth}b}" for number in range(2**depth)] if depth else ["s"]


def split(sizes: dict[str, int], max_files: int, max_bytes: int) -> list[str]:
    """The fewest shards that keep within both limits."""

    def divide(shard: str, members: list[tuple[str, int]]) -> list[str]:
        fits = len(members) <= max_files and sum(size for _, size in members) <= max_bytes
        if fits or len(members) < 2 or len(shard) > _BITS:
            return [shard]
        halves = {bit: [member for member in members if member[0][len(shard)] == bit] for bit in "01"}
        return [name for bit, half in halves.items() for name in divide(shard + bit, half)]

    return divide("s", [(_address(file), size) for file, size in sizes.items()])


class Folder:
    """The recordings below a folder and, if ``annotations`` names a folder, their annotation files."""

    def __init__(self, root: StrPath, annotations: StrPath | None = None) -> None:
        self.root, self.annotation_root = Path(root), Path(annotations or root)
        found = find_files(root, AUDIO_SUFFIXES | ANNOTATION_SUFFIXES)
        self.audio = [file for file in found if suffix_of(file) in AUDIO_SUFFIXES]
        if self.annotation_root != self.root:
            found = find_files(self.annotation_root, ANNOTATION_SUFFIXES)
        wanted = ANNOTATION_SUFFIXES if annotations else ()
        self.annotations = [file for file in found if suffix_of(file) in wanted and file != "manifest.csv"]

    @cached_property
    def audio_paths(self) -> dict[str, Path]:
        root = Path(os.path.abspath(self.root))
        return {file: root / file for file in self.audio}

    @cached_property
    def _recordings(self) -> Recordings:
        return Recordings.of(self.audio)

    @cached_property
    def _by_stem(self) -> dict[str, str]:
        return {os.path.splitext(file)[0]: file for file in self.audio}

    def owners(self, annotation: str) -> list[str]:
        """The files in whose shards an annotation goes; none for a table that may name any recording."""
        stem, suffix = os.path.splitext(annotation)
        if suffix.lower() in (".csv", ".pitchtier") and stem in self._by_stem:
            return [self._by_stem[stem]]
        path = self.annotation_root / annotation
        if os.access(path, os.R_OK) and suffix.lower() != ".pitchtier":
            with path.open("rb") as file:
                opening = file.read(_HEADER_BYTES).replace(b"\0", b"")
            if b"ooTextFile" not in opening and _NAMES_RECORDINGS.match(opening):
                return []
        return self._recordings.named_like(annotation) or [annotation]

    def audio_in(self, shard: str) -> list[str]:
        return [file for file in self.audio if in_shard(file, shard)]

    def annotations_in(self, shard: str) -> list[str]:
        def belongs(annotation: str) -> bool:
            owners = self.owners(annotation)
            return not owners or any(in_shard(owner, shard) for owner in owners)

        return list(filter(belongs, self.annotations))

    def stamps(self) -> dict[str, list[str]]:
        """Each file's name and version, by address; the empty address is every shard's."""
        found: dict[str, list[str]] = {}
        for file in self.audio:
            found.setdefault(_address(file), []).append(f"{file}:{stamp(f'{self.root}/{file}')}")
        for file in self.annotations:
            for address in list(map(_address, self.owners(file))) or [""]:
                found.setdefault(address, []).append(f"{file}:{stamp(f'{self.annotation_root}/{file}')}")
        return found

    def shards(self, max_files: int, max_bytes: int) -> list[str]:
        paths = ((file, f"{self.root}/{file}") for file in self.audio)
        sizes = {file: os.path.getsize(path) if os.path.exists(path) else 0 for file, path in paths}
        return split(sizes, max_files, max_bytes)


def fingerprints(stamps: dict[str, list[str]], shards: list[str]) -> dict[str, str]:
    """For each shard, a digest that changes when one of its files does."""
    members = {shard: list(stamps.get("", [])) for shard in shards}
    for address, files in stamps.items():
        if shard := _shard_at(address, members):
            members[shard] += files
    return {shard: digest(sorted(files)) for shard, files in members.items()}


def remove_outdated(current: Iterable[StrPath]) -> None:
    """Delete the files of shards that have since split or merged, so that a folder holds each call once."""
    keep = set(map(Path, current))
    for folder in {path.parent for path in keep}:
        for path in set(folder.glob("s*.parquet")) - keep:
            if re.fullmatch(r"s[01]*", path.stem):
                path.unlink()


def assign(sizes: dict[str, int], max_files: int, max_bytes: int) -> dict[str, list[str]]:
    """The files of each shard that has any."""
    shards: dict[str, list[str]] = {shard: [] for shard in split(sizes, max_files, max_bytes)}
    for file in sizes:
        shards[_shard_at(_address(file), shards)].append(file)
    return {shard: files for shard, files in shards.items() if files}


def _shard_at(address: str, shards: Collection[str]) -> str:
    """The shard that holds an address; empty if none of these does."""
    return next((address[:length] for length in range(1, len(address) + 1) if address[:length] in shards), "")
