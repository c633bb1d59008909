"""Send a batch's tasks through Snakemake, for ``--profile``. See rules/batch.smk."""

import math
import os
import pickle
import shutil
import signal
import subprocess
from collections.abc import Generator, Sequence
from contextlib import suppress
from pathlib import Path

from biopitch.core.errors import InputError, MachineError
from biopitch.io.files import write_json
from biopitch.lab.tasks import Task
from biopitch.lab.worker import run_task
from biopitch.results.cache import Cache
from biopitch.workflow.pipeline import snakemake_command
from biopitch.workflow.shards import assign

# A shard of this size takes minutes, which is worth a place in a cluster's queue.
_SHARD_BYTES = 2**28
_SHARD_FILES = 500
_LOOK_EVERY_S = 2


def run_on_cluster(cache: Cache, tasks: Sequence[Task], profile: str, cores: int) -> Generator[Task, None, None]:
    """Yield each task as it ends. Those that a dead job leaves undone get a note of failure."""
    work = cache.work
    log_path = work / "snakemake.log"
    config = _write_shards(cache, tasks, cores)
    options = ["--directory", str(work), "--configfile", str(config), "--profile", profile, "--cores", str(cores)]
    pending = {task.key: task for task in tasks}
    with log_path.open("w") as log:
        # In a session of its own, Snakemake gets Ctrl-C from us alone. A second would stop it cancelling its jobs.
        process = subprocess.Popen(
            snakemake_command(*options), stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
        )
        try:
            while process.returncode is None:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_LOOK_EVERY_S)
                yield from [pending.pop(key) for key in cache.finished() & set(pending)]
        finally:
            _interrupt(process)

    if len(pending) == len(tasks):
        lines = log_path.read_text(errors="replace").splitlines()
        causes = sorted({line for line in lines if line.startswith("Error in ")}) or lines[-3:]
        raise InputError("\n".join([f"no job finished; see {log_path}", *causes]))
    for task in pending.values():
        cache.note_failure(task.key, f"its job did not finish (see {log_path}); the same command tries it again")
        yield task


def run_shard(shard: Path) -> None:
    """What one job does. It fails if the machine did, so that Snakemake can try again with more memory."""
    cache, tasks = pickle.loads(shard.read_bytes())
    begun = cache.work / "begun"
    begun.mkdir(exist_ok=True)
    troubled = []
    # A task that was begun and never ended may have killed its job. It goes last, so that it cannot stop the rest.
    for task in sorted(tasks, key=lambda task: (begun / task.key).exists()):
        (begun / task.key).touch()
        if not run_task(cache, task):
            troubled.append(task.file)
        (begun / task.key).unlink()
    if troubled:
        raise MachineError(f"the machine failed on {len(troubled)} recording(s), such as {troubled[0]}")


def _write_shards(cache: Cache, tasks: Sequence[Task], cores: int) -> Path:
    """Write each shard's tasks anew, and return the config that lists the shards."""
    work = cache.work
    for folder in ("shards", ".snakemake"):
        shutil.rmtree(work / folder, ignore_errors=True)
    (work / "shards").mkdir()
    by_key = {task.key: task for task in tasks}
    max_files = min(_SHARD_FILES, math.ceil(len(tasks) / cores))
    shards = assign({task.key: task.size for task in tasks}, max_files, _SHARD_BYTES)
    for shard, keys in shards.items():
        (work / "shards" / f"{shard}.pickle").write_bytes(pickle.dumps((cache, [by_key[key] for key in keys])))
    write_json(work / "config.json", {"batch": {"shards": list(shards)}})
    return work / "config.json"


def _interrupt(process: "subprocess.Popen[bytes]") -> None:
    """Stop Snakemake and its local jobs, if they still run. On Windows the console has already told them."""
    if process.poll() is None and os.name == "posix":
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGINT)
    process.wait()
