"""Imported first by each benchmark: one thread, and CPU time rather than wall time."""

import os
import time
from collections.abc import Callable

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"


def cpu_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The quickest of several runs."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)
