"""Choose where PyTorch computes, so that the processes of one machine share its GPUs evenly."""

import logging
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import product
from pathlib import Path

import torch
from filelock import FileLock, Timeout

from biopitch.core.errors import MachineError
from biopitch.io.files import digest

log = logging.getLogger(__name__)

_PROCESSES_PER_GPU = 2  # one reads audio while the other computes; more would only risk its memory
_WAIT_S = 2.0  # between looks for a free place

_places_held: list[FileLock] = []  # the system frees them when this process ends, however it ends


@contextmanager
def flushing_denormals() -> Iterator[None]:
    """Take tiny numbers as zero, which is faster, but only for a while: a notebook's own arithmetic must not change."""
    was_flushing = sys.float_info.min / 2 == 0
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(was_flushing)


def torch_device() -> str:
    """The device for training. That has its process to itself, so tiny numbers stay flushed to zero from now on."""
    torch.set_flush_denormal(True)
    return choose_device()


@cache
def choose_device() -> str:
    """This process's device: a place on the least busy GPU, or else the CPU.

    A study's job that asked for a GPU has ``BIOPITCH_GPU=required``. It waits for a place, and fails where no GPU
    is usable. A job that asked for none is shown none.
    """
    torch.backends.cudnn.deterministic = True
    is_required = os.environ.get("BIOPITCH_GPU") == "required"
    n_gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0
    problems = {number: _problem_with(number) for number in range(n_gpus)}
    usable = [number for number, problem in problems.items() if not problem]

    if not usable:
        why = "; ".join(problems.values()) or f"PyTorch {torch.__version__} finds none"
        if is_required:
            raise MachineError(f"the config says `gpus: 1`, but no GPU is usable: {why}. See docs/clusters.md")
        if problems:
            log.warning("Using the CPU: %s. See docs/clusters.md", why)
        return "cpu"
    while (number := _take_place(usable, is_required)) is None:
        if not is_required:
            return "cpu"
        time.sleep(_WAIT_S)
    torch.cuda.set_device(number)
    return f"cuda:{number}"


def _problem_with(number: int) -> str:
    """Why PyTorch cannot compute on a GPU that it lists; empty if it can."""
    built_for = [
        int(name.partition("_")[2].rstrip("af")) for name in torch.cuda.get_arch_list() if name.startswith("sm_")
    ]
    major, minor = torch.cuda.get_device_capability(number)
    if built_for and 10 * major + minor < min(built_for):
        return (
            f"{torch.cuda.get_device_name(number)} has compute capability {major}.{minor}, "
            f"and this build of PyTorch needs {min(built_for) / 10:.1f}"
        )
    return ""


def _take_place(gpus: list[int], is_required: bool) -> int | None:
    """Lock the first free place, filling every GPU once before any gets a second process."""
    # A GPU's number means the same only within one allocation. Notebooks, which may hold a place for days, count
    # apart from the jobs that would wait for it.
    allocation = [os.environ.get(name) for name in ("SLURM_JOB_ID", "CUDA_VISIBLE_DEVICES", "HOME")]
    prefix = f"biopitch-gpu-{digest([allocation, is_required])}"
    for place, number in product(range(_PROCESSES_PER_GPU), gpus):
        lock = FileLock(Path(tempfile.gettempdir(), f"{prefix}-{number}-{place}.lock"))
        try:
            lock.acquire(timeout=0)
        except Timeout:
            continue
        _places_held.append(lock)
        return number
    return None
