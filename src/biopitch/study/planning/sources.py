"""Where a taxon's or dataset's recordings are, whether a user's, generated or downloaded.

A rule that makes or fetches recordings ends by writing a receipt: the folder, and the
version of each file in it. Jobs find the folder there, and later edits show against it.
"""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import TypedDict

from biopitch.core.errors import InputError
from biopitch.io.files import StrPath, read_json, stamp, write_json
from biopitch.workflow.shards import Folder, even_shards, fingerprints


class Where(TypedDict):
    """What a job is told of its recordings, for ``locate``."""

    path: str | None
    receipt: str | None
    annotations: str | None
    manifest: str | None
    manifest_version: str | None


def write_receipt(path: StrPath, folder: StrPath | None, *, annotated: bool, manifest: StrPath | None = None) -> None:
    """``folder`` is None for optional data that turned out to be absent."""
    stamps = Folder(folder, folder if annotated else None).stamps() if folder else {}
    write_json(path, {"folder": folder, "manifest": manifest, "stamps": stamps})


def locate(where: Where) -> tuple[str | None, str | None]:
    """The folder and manifest behind ``Source.where``."""
    if not where["receipt"]:
        return where["path"], where["manifest"]
    receipt = read_json(where["receipt"])
    if receipt["folder"] and not os.path.isdir(receipt["folder"]):
        raise InputError(f"{receipt['folder']} is gone; delete {where['receipt']} to fetch it again")
    return receipt["folder"], receipt["manifest"] or where["manifest"]


@dataclass
class Source:
    path: str | None
    receipt: str | None
    manifest: str | None
    annotations: str | None
    annotated: bool
    expected_files: int
    max_files: int
    max_bytes: int

    def _folder(self, path: str) -> Folder:
        return Folder(path, (self.annotations or path) if self.annotated else None)

    @cached_property
    def folder(self) -> Folder:
        return self._folder(self.path or "")

    @property
    def inputs(self) -> list[str]:
        return [self.receipt] if self.receipt else []

    def where(self, *, manifest: bool = False) -> Where:
        """Only jobs that ask for the manifest rerun when it changes."""
        table = self.manifest if manifest else None
        return Where(
            path=self.path,
            receipt=self.receipt,
            annotations=self.annotations,
            manifest=table,
            manifest_version=table and stamp(table),
        )

    @cached_property
    def shards(self) -> list[str]:
        if self.receipt:
            return even_shards(self.expected_files, self.max_files)
        return self.folder.shards(self.max_files, self.max_bytes)

    @cached_property
    def fingerprints(self) -> dict[str, str]:
        """Per shard, a value that changes when a user edits, adds or removes one of its files."""
        if not self.receipt:
            return fingerprints(self.folder.stamps(), self.shards)
        receipt = read_json(self.receipt) if os.path.exists(self.receipt) else None
        if not receipt or not receipt["folder"] or not os.path.isdir(receipt["folder"]):
            return dict.fromkeys(self.shards, "")
        as_made = fingerprints(receipt["stamps"], self.shards)
        now = fingerprints(self._folder(receipt["folder"]).stamps(), self.shards)
        return {shard: "" if now[shard] == as_made[shard] else now[shard] for shard in self.shards}
