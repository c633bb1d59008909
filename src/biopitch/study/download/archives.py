"""Unpack archives safely, and find a taxon's folder in what they held."""

import os
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from biopitch.core.errors import InputError
from biopitch.io.files import AUDIO_SUFFIXES, StrPath, digest, find_files, stamp, suffix_of
from biopitch.io.tables import key_of

SUFFIXES = frozenset({".zip", ".tar", ".gz", ".tgz", ".bz2", ".xz"})
_DEPTH = 3  # archives within archives
_PREDICTIONS = "f0predictions"  # the deposit also holds the outputs of the authors' trackers


def _extract(archive: Path, folder: Path) -> None:
    def check(names: Iterable[str], size: int) -> None:
        for name in names:
            parts = PurePosixPath(name.replace("\\", "/"))
            if parts.is_absolute() or ".." in parts.parts:
                raise InputError(f"{archive.name}: {name} would be written outside the archive's folder")
        if size > shutil.disk_usage(folder).free:
            raise InputError(f"{archive.name}: unpacks to {size >> 20} MB, more than the disk has free")

    try:
        if archive.suffix.lower() == ".zip":
            with zipfile.ZipFile(archive) as zipped:
                check(zipped.namelist(), sum(member.file_size for member in zipped.infolist()))
                zipped.extractall(folder)
        else:
            with tarfile.open(archive) as tarred:
                check(tarred.getnames(), sum(member.size for member in tarred))
                tarred.extractall(folder, filter="data")
    except (zipfile.BadZipFile, tarfile.TarError, EOFError, zlib.error, NotImplementedError) as error:
        raise InputError(f"{archive.name}: cannot be unpacked: {error}") from None


def archive_stem(archive: StrPath) -> str:
    return Path(archive).stem.removesuffix(".tar")


def may_hold_calls(file: StrPath) -> bool:
    """Whether a file is an archive that is worth fetching and unpacking."""
    return suffix_of(str(file)) in SUFFIXES and _PREDICTIONS not in key_of(archive_stem(file))


def _unpack_nested(archive: Path, folder: Path, depth: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    _extract(archive, folder)
    for inner in (folder / name for name in (find_files(folder, SUFFIXES) if depth else ())):
        if may_hold_calls(inner):
            _unpack_nested(inner, inner.with_name(archive_stem(inner)), depth - 1)
        inner.unlink()


def unpack(archives: Iterable[Path], into: Path) -> list[Path]:
    """Unpack each archive into a folder of its own, unless that is done. Returns the folders."""
    folders = []
    for archive in archives:
        if may_hold_calls(archive):
            folder = into / digest([archive.name, stamp(archive)])[:8]
            partial = folder.with_name(f".{folder.name}")
            if not folder.exists():
                try:
                    _unpack_nested(archive, partial / archive_stem(archive), _DEPTH)
                    partial.rename(folder)
                finally:
                    shutil.rmtree(partial, ignore_errors=True)
            folders.append(folder)
    return folders


def audio_folders(roots: Iterable[Path]) -> list[str]:
    """Every folder that has audio somewhere below it."""
    found = set()
    for root in roots:
        for parent in {os.path.dirname(file) for file in find_files(root, AUDIO_SUFFIXES)}:
            found |= {str(root / folder) for folder in (Path(parent), *Path(parent).parents)}
    return sorted(found)


def find_taxon(name: str, folders: list[str]) -> str | None:
    """The outermost folder named after a taxon, whatever its case, spaces and hyphens."""
    named = [Path(folder) for folder in folders if key_of(Path(folder).name) == key_of(name)]
    outermost = [folder for folder in named if not set(folder.parents) & set(named)]
    if len(outermost) > 1:
        raise InputError(
            f"several folders are named {name}: {', '.join(map(str, outermost))}; name one under `folders`"
        )
    return str(outermost[0]) if outermost else None
