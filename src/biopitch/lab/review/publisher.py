"""Keep calls.csv and the other outputs in step with the edits, without slowing the editor."""

import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

from biopitch.core.errors import InputError
from biopitch.results.folder import corrections_size, has_unapplied_edits

_PAUSE_S = 3.0  # without an edit, before the tables are written
_REST_FACTOR = 5  # a large batch is rewritten less often: for at most a sixth of the time
_LOW_PRIORITY = getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10)  # Windows has classes in place of nice values


class Publisher:
    """Runs ``biopitch review DIR --apply`` when the user pauses. In a thread, it would hold up every request."""

    def __init__(self, folder: Path, recordings: Path | None) -> None:
        self._folder = folder
        self._command = [
            sys.executable,
            "-P",
            "-c",
            "from biopitch.cli import app; app()",
            "review",
            str(folder),
            "--apply",
        ]
        self._command += ["--recordings", str(recordings)] if recordings else []
        self.problem = ""  # why the last attempt failed
        self.notices: list[str] = []  # of the last that succeeded, such as of edits that it could not apply
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)

    def is_up_to_date(self) -> bool:
        return not has_unapplied_edits(self._folder)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Wait for any writing that has begun."""
        self._stopping.set()
        self._thread.join()

    def _watch(self) -> None:
        size_before, rest_s = -1, 0.0
        while not self._stopping.wait(_PAUSE_S + rest_s):
            rest_s = 0.0
            with suppress(OSError, InputError):  # the drive may come back, and saving an edit reports it meanwhile
                size = corrections_size(self._folder)
                if size == size_before and not self.is_up_to_date():
                    began = time.monotonic()
                    self._publish()
                    rest_s = _REST_FACTOR * (time.monotonic() - began)
                size_before = size

    def _publish(self) -> None:
        with psutil.Popen(self._command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
            with suppress(psutil.Error):
                process.nice(_LOW_PRIORITY)
            said = process.communicate()[0].decode(errors="replace").strip()
        *notices, last_line = said.splitlines() or ["it was stopped"]
        self.problem = last_line.removeprefix("Error: ") if process.returncode else ""
        self.notices = [] if process.returncode else notices
