"""Run a batch through the workflow's rules, doing only the files that are new or changed."""

import os
import shutil
import signal
import subprocess
import time
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from biopitch.core.arrays import balance_loads
from biopitch.core.errors import InputError
from biopitch.io.files import digest, read_json, stamp, write_json
from biopitch.io.pipeline import library, snakemake_command
from biopitch.lab.inputs import Item

_BOX_FIELDS = ("name", "begin_s", "end_s", "low_hz", "high_hz", "channel", "problem")
_SHARD_BYTES, _SHARD_FILES = 2**30, 500


def make_tasks(items: list[Item], settings: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Each task's ``key`` changes with its audio, its boxes, the settings and the library, and names its result."""
    sources = library("measure_recordings", "trackers.native", *settings.get("modules", ()))
    code = [zlib.crc32(Path(file).read_bytes()) for file in sources]
    tasks = []
    for item in items:
        boxes = item.selections or []
        task: dict[str, Any] = {"file": item.file, "path": item.path, "time_expansion": item.time_expansion}
        task["boxes"] = [{name: getattr(box, name) for name in _BOX_FIELDS} for box in boxes]
        task["key"] = digest([task, stamp(item.path), settings, code])
        task |= {
            "problem": item.problem,
            "columns": [box.columns for box in boxes],
            "tables": [box.source for box in boxes],
        }
        tasks.append(task)
    return tasks


def _deal(tasks: list[dict[str, Any]], cores: int) -> list[list[dict[str, Any]]]:
    """Shards of about equal size: one per core, or more for a large batch."""
    sizes = {task["key"]: os.path.getsize(task["path"]) for task in tasks}
    count = min(len(tasks), max(cores, sum(sizes.values()) // _SHARD_BYTES, len(tasks) // _SHARD_FILES))
    shards: list[list[dict[str, Any]]] = [[] for _ in range(count)]
    order = sorted(tasks, key=lambda task: -sizes[task["key"]])
    for task, number in zip(order, balance_loads((sizes[task["key"]] for task in order), count), strict=True):
        shards[number].append(task)
    return shards


def _interrupt(process: psutil.Popen) -> None:
    with suppress(psutil.NoSuchProcess):
        for member in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                member.send_signal(signal.SIGINT)
    process.wait()


def run_batch(
    batch: Mapping[str, Any], work: Path, *, cores: int, profile: str | None, on_progress: Callable[[int, int], None]
) -> dict[str, Any]:
    """Leave the outputs in ``work/staged``, and return the summary with the number of files ``reused``."""
    tasks = [task for task in batch["tasks"] if not task["problem"]]
    cache = work / "cache"
    for folder in ("shards", "staged", ".snakemake"):
        shutil.rmtree(work / folder, ignore_errors=True)
    cache.mkdir(parents=True, exist_ok=True)

    def remaining(among: list[dict[str, Any]]) -> list[dict[str, Any]]:
        present = set(os.listdir(cache))
        return [task for task in among if f"{task['key']}.json" not in present]

    todo = remaining(tasks)
    shards = _deal(todo, cores)
    for number, shard in enumerate(shards):
        write_json(work / "shards" / f"{number}.json", {"tasks": shard, "settings": batch["settings"]})
    write_json(work / "batch.json", batch)
    write_json(work / "config.json", {"batch": {"shards": list(range(len(shards)))}})
    options = ["--directory", str(work), "--configfile", str(work / "config.json")]
    options += ["--profile", profile] if profile else []
    with (work / "snakemake.log").open("w") as log:
        process = psutil.Popen(snakemake_command(*options, "--cores", str(cores)), stdout=log, stderr=subprocess.STDOUT)
        try:
            while process.poll() is None:
                on_progress(len(todo) - len(remaining(todo)), len(todo))
                time.sleep(0.1)
        except KeyboardInterrupt:
            _interrupt(process)
            raise
    if process.returncode:
        causes = {line for line in (work / "snakemake.log").read_text().splitlines() if line.startswith("Error in ")}
        raise InputError("\n".join([f"the run stopped; see {work / 'snakemake.log'}", *sorted(causes)]))
    current = {task["key"] for task in tasks}
    for path in cache.iterdir():
        if path.stem not in current:
            path.unlink()
    summary = work / "staged" / "summary.json"
    found = read_json(summary)
    summary.unlink()
    return {**found, "reused": len(tasks) - len(todo)}
