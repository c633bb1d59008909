"""Start a run's jobs as forks of one process that has already imported their libraries.

Snakemake starts a new Python for each job, and importing pandas, SciPy and PyTorch takes longer than most jobs of a
small study do. A fork is still a process of its own, so a job that crashes or runs out of memory takes no other along.
"""

import atexit
import gc
import multiprocessing
import os
import runpy
import shutil
import sys
import threading
from collections.abc import Iterable, Mapping
from multiprocessing import connection, forkserver
from subprocess import CalledProcessError

from snakemake.script import PythonScript

# What Snakemake sets for a job of one thread. The libraries read these when they are imported.
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMEXPR_NUM_THREADS")
# A fork first imports the program that was started, which is one of these.
_COMMANDS = ("biopitch.cli", "snakemake.cli")
# Starting a process also reads the exit status of the others. If two threads read one, the second takes it for 255.
_READING_STATUS = threading.Lock()


def fork_jobs(modules: Iterable[str]) -> None:
    """Run every Python script from now on in a fork that has ``modules`` imported.

    Call this in Snakemake's own process, and only on Linux for jobs that use its Python and no GPU: neither macOS's
    libraries nor CUDA survive a fork.
    """
    os.environ.update(dict.fromkeys(_THREAD_LIMITS, "1"), CUDA_VISIBLE_DEVICES="-1")
    context = multiprocessing.get_context("forkserver")
    context.set_executable(shutil.which(sys.executable) or sys.executable)
    context.set_forkserver_preload([*(name for name in _COMMANDS if name in sys.modules), __name__, *modules])
    # A run that waits for the server counts its jobs' CPU time as its own, as ``time`` and clusters expect.
    atexit.register(forkserver._forkserver._stop)  # type: ignore[attr-defined]
    in_new_python = PythonScript.execute_script

    def execute_script(script: PythonScript, path: str, edit: bool = False) -> None:
        if script.threads > 1:  # the libraries in a fork are already set to one
            return in_new_python(script, path, edit)
        job = context.Process(target=_run_script, args=(path, {"TMPDIR": str(script.resources["tmpdir"])}))
        with _READING_STATUS:
            job.start()
        connection.wait([job.sentinel])
        with _READING_STATUS:
            job.join()
        if job.exitcode:
            raise CalledProcessError(job.exitcode, path)

    # Snakemake has no setting for how a script's Python is started.
    PythonScript.execute_script = execute_script


def _run_script(path: str, environment: Mapping[str, str]) -> None:
    gc.freeze()  # or collecting garbage would visit, and so copy, all that the libraries have in memory
    os.environ.update(environment)
    try:
        runpy.run_path(path, run_name="__main__")
    except Exception as error:
        sys.excepthook(type(error), error, error.__traceback__)  # the script's own, which names the rule
        sys.exit(1)
