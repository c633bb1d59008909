"""Find users' files, and write ours so that they are whole or absent."""

import hashlib
import json
import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from biopitch.core.errors import InputError

AUDIO_SUFFIXES = frozenset(
    {".wav", ".wave", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".aif", ".aiff", ".aifc", ".w64", ".rf64", ".caf"}
    | {".m4a", ".aac", ".3gp", ".wma", ".wv", ".au", ".bwf"}
    | {".wac", ".w4v"}  # cannot be decoded; listed so that such files are reported, not passed over
)
ANNOTATION_SUFFIXES = frozenset(
    {".txt", ".csv", ".tsv", ".pitchtier", ".textgrid", ".xml", ".svl"} | {".ctr", ".xlsx", ".xls"}  # likewise
)
WORK_FOLDER = ".biopitch"
_NOT_DATA = (".", "~$", "__MACOSX", "$RECYCLE.BIN", "System Volume Information", "lost+found")

StrPath = str | Path


def suffix_of(name: str) -> str:
    return os.path.splitext(name)[1].lower()


def find_files(folder: StrPath, suffixes: Collection[str]) -> list[str]:
    """Sorted paths below ``folder``, relative to it, without hidden files or tables that we wrote."""
    found: list[str] = []
    visited: set[str] = set()  # links can lead in a circle
    output_folders: list[str] = []
    for parent, folders, names in os.walk(folder, followlinks=True, onerror=_raise_unless_absent):
        if (real := os.path.realpath(parent)) in visited:
            folders.clear()
            continue
        visited.add(real)
        prefix = "" if parent == os.fspath(folder) else Path(parent).relative_to(folder).as_posix() + "/"
        if prefix and WORK_FOLDER in folders:  # one that is asked for by name is read like any other
            output_folders.append(prefix)
        is_output = prefix.startswith(tuple(output_folders))
        wanted = AUDIO_SUFFIXES & set(suffixes) if is_output else suffixes
        folders[:] = sorted(name for name in folders if not name.startswith(_NOT_DATA))
        found += [prefix + name for name in names if suffix_of(name) in wanted and not name.startswith(_NOT_DATA)]
    return sorted(found)


def named_files(paths: Sequence[Path], suffixes: Collection[str]) -> dict[str, Path]:
    """Files by their path within the folder given. If names would clash, from the folder that holds them all."""
    if absent := [str(path) for path in paths if not path.exists()]:
        raise InputError(f"no such file or folder: {', '.join(absent)}")
    names: dict[Path, str] = {}
    for given in paths:
        path = Path(os.path.abspath(given))
        if not path.is_dir():
            names.setdefault(path, path.name)
            continue
        for file in find_files(path, suffixes):
            names.setdefault(path / file, file)
    if len(set(names.values())) < len(names):
        on_one_drive = len({path.anchor for path in names}) == 1
        common = os.path.commonpath(list(names)) if on_one_drive else None
        names = {path: (path.relative_to(common) if common else path).as_posix().replace(":/", "/") for path in names}
    return dict(sorted((printable(name), path) for path, name in names.items()))


def _raise_unless_absent(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError | NotADirectoryError):
        raise InputError(f"{error.filename}: {error.strerror}") from error


def printable(name: str) -> str:
    """A file's name with any bytes that are not UTF-8, as old archives leave them, spelt out."""
    return os.fsencode(name).decode(errors="backslashreplace")


def stamp(path: StrPath) -> str:
    """Size and modification time, which change when the file does."""
    try:
        status = os.stat(path)
    except OSError as error:
        return str(error.strerror)
    return f"{status.st_size}:{status.st_mtime_ns}"


def digest(value: Any) -> str:
    """A short fingerprint of plain data."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:24]


@contextmanager
def atomic_write(path: StrPath) -> Iterator[Path]:
    """Yield a hidden path to write to, which takes the real name only if all goes well."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{digest(path.name)}{path.suffix}")
    try:
        yield partial
        sync(partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def sync(path: StrPath) -> None:
    """Wait until a file is on the disk. One that is renamed before that can be empty after a power cut."""
    with open(path, "r+b") as file:  # Windows syncs only what is open for writing
        os.fsync(file.fileno())


def write_text(path: StrPath, text: str) -> None:
    with atomic_write(path) as partial:
        partial.write_text(text, encoding="utf-8")


def write_json(path: StrPath, value: Any) -> None:
    write_text(path, json.dumps(value, indent=1, default=str))


def read_json(path: StrPath) -> Any:
    return json.loads(Path(path).read_bytes())
