"""Run the ``biopitch`` command, and measure it."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple


class Run(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float  # of the largest process
    output: str


def biopitch(folder: Path, *arguments: str) -> Run:
    start = time.perf_counter()
    command = [str(Path(sys.executable).with_name("biopitch")), *arguments]
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(output)
    return Run(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output)
