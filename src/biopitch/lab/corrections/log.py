"""corrections.jsonl: a header, then one edit a line. Lines are only ever added."""

import codecs
from contextlib import AbstractContextManager
from pathlib import Path

from pydantic import ValidationError

from biopitch.core.errors import InputError
from biopitch.lab.corrections.call_types import CallTypes
from biopitch.lab.corrections.records import (
    CORRECTION_VERSION,
    FORMAT_NAME,
    FORMAT_VERSION,
    Correction,
    Edit,
    Header,
    Sample,
)
from biopitch.results.verdict_files import VerdictFiles

_CUT_SHORT = b" (cut short)\n"  # closes a line that a kill or a full disk left unfinished


def _is_of_a_later_release(error: ValidationError) -> bool:
    """Whether a correction was refused for a version above ours. Its line is then sound, and must not be deleted."""
    versions = [fault["input"] for fault in error.errors() if fault["loc"][-1:] == ("version",)]
    return any(isinstance(version, int) and version > CORRECTION_VERSION for version in versions)


class CorrectionLog:
    """The state that the edits in an output folder add up to."""

    def __init__(self, folder: Path) -> None:
        self._files = VerdictFiles(folder)
        self.path = self._files.path
        self.corrections: dict[str, Correction] = {}  # by call, oldest call first
        self.sample: Sample | None = None
        self.types = CallTypes()
        self.imported: dict[str, str] = {}
        self.n_bytes = 0  # the file's size when it was last read
        self._n_bytes_taken = 0  # the same, less an unfinished last line
        self._n_lines = 0
        self._has_header = False
        self._unfinished_line_needs = b""
        if not self._files.are_alike():
            self._mend()
        self.catch_up()

    def catch_up(self) -> None:
        """Read what was added since last time, here or by another process."""
        if self._files.differ_in_size():
            self._mend()
        else:
            self._read_new_lines()

    def _mend(self) -> None:
        """Make the file and its second copy alike again, after a loss or a kill. A damaged file is never copied."""
        with self.locked():
            self._files.restore()
            self._read_new_lines()
            self._files.update_second_copy()

    def _read_new_lines(self) -> None:
        size = self.path.stat().st_size if self.path.exists() else 0
        if size < self.n_bytes:
            raise InputError(f"{self.path} was removed or shortened while in use; start biopitch again")
        if size == self.n_bytes:
            return
        with self.path.open("rb") as file:
            file.seek(self._n_bytes_taken)
            for line in file:
                if self._take_line(line):
                    self._n_bytes_taken += len(line)
                    self._n_lines += line.count(b"\n")
            self.n_bytes = file.tell()

    def locked(self) -> AbstractContextManager[None]:
        """Keep other processes from writing, between looking at the state and adding to it."""
        return self._files.locked()

    def append(self, edit: Edit) -> None:
        """Return only once the edit is on disk."""
        with self.locked():
            self.catch_up()
            records = [edit] if self._has_header else [Header(format=FORMAT_NAME, version=FORMAT_VERSION), edit]
            lines = b"".join(record.model_dump_json().encode() + b"\n" for record in records)
            self._files.append(self._unfinished_line_needs + lines)
            self.catch_up()

    def _take_line(self, line: bytes) -> bool:
        """Add a line to the state. Returns False for a last line that is unfinished, or still being written."""
        text = line.removeprefix(codecs.BOM_UTF8).strip()
        is_finished = line.endswith(b"\n")
        self._unfinished_line_needs = b"" if is_finished else b"\n"
        if not text or text.endswith(_CUT_SHORT.strip()):
            return True
        try:
            if self._has_header:
                self._take_edit(Edit.model_validate_json(text))
            else:
                self._take_header(Header.model_validate_json(text))
        except ValidationError as error:
            place = f"{self.path}, line {self._n_lines + 1}"
            if _is_of_a_later_release(error):
                raise InputError(f"{place}: a later release wrote this edit, which needs a newer biopitch") from None
            if not is_finished:
                self._unfinished_line_needs = _CUT_SHORT
                return False
            raise InputError(
                f"{place}: damaged ({error.errors()[0]['msg']}). "
                "Restore the file from a copy, or delete that line to give up its edit."
            ) from None
        return True

    def _take_header(self, header: Header) -> None:
        if header.format != FORMAT_NAME:
            raise InputError(f"{self.path} is not a file of biopitch's corrections")
        if header.version > FORMAT_VERSION:
            raise InputError(f"{self.path} has format version {header.version}, which needs a newer biopitch")
        self._has_header = True

    def _take_edit(self, edit: Edit) -> None:
        for call in edit.withdrawn:
            self.corrections.pop(call, None)
        for correction in edit.corrections:
            self.corrections[correction.call] = correction
        self.sample = edit.sample or self.sample
        if edit.types:
            self.types.take(edit.types)
        self.imported.update(edit.imported)
