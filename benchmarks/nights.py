"""The tutorial's job on synthetic nights: how it grows with the audio, and what a second core gives one long file.

    python benchmarks/nights.py [growth] [cores]

It ends with status 1 if a target is missed. ``cores`` takes wall time, so it needs two idle cores.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import soundfile as sf
import timing  # noqa: F401  (one thread)
from runs import Run, biopitch

from biopitch.study.night_example import NIGHTS, RATE, write_night_example

GROWTH, LEAST_SPEED_UP = 10, 1.6
ONE_FILE = "night_20260503_230000.wav"


def write_nights(folder: Path, times: int) -> None:
    """The example at so many times its size; and the same audio, end to end, in one file."""
    write_night_example(folder, n_nights=times * NIGHTS)
    with sf.SoundFile(folder / ONE_FILE, "w", RATE, 1) as whole:
        for path in sorted((folder / "nights").rglob("*.wav")):
            whole.write(sf.read(path, dtype="int16")[0])


def track(folder: Path, audio: str) -> Run:
    shutil.rmtree(folder / "out", ignore_errors=True)
    return biopitch(folder, "track", audio, "--out", "out", "--cores", "1")


def growth(scratch: Path) -> bool:
    runs: dict[str, list[Run]] = {}
    hours = []
    for times in (1, GROWTH):
        folder = scratch / str(times)
        write_nights(folder, times)
        hours.append(sf.info(folder / ONE_FILE).duration / 3600)
        for name, audio in (("one file", ONE_FILE), ("many files", "nights")):
            runs.setdefault(f"track, {name}", []).append(track(folder, audio))
            n_bouts, n_songs = (len(pd.read_csv(folder / table)) for table in ("out/bouts.csv", "true_songs.csv"))
            print(f"{hours[-1]:.2f} hours in {name}: {n_bouts} bouts for {n_songs} songs", flush=True)
        plot = ("plot", "out", "--activity", "--bouts", "--by", "folder", "--out", "activity.png")
        runs.setdefault("plot --activity", []).append(biopitch(folder, *plot))

    most = hours[1] / hours[0]
    print(f"With {most:.1f} times the audio:")
    for name, (small, large) in runs.items():
        print(f"  {name}: {large.cpu_s / small.cpu_s:.1f} times the CPU time ({large.cpu_s:.0f} s)", end=", ")
        print(f"{large.peak_mb / small.peak_mb:.2f} times the memory ({large.peak_mb:.0f} MB)")
    return all(max(large.cpu_s / small.cpu_s, large.peak_mb / small.peak_mb) <= most for small, large in runs.values())


def timed(folder: Path, n_cores: int) -> tuple[float, float]:
    """Wall time; and the CPU time of the command and its busiest worker, which holds on a busy machine too."""
    shutil.rmtree(folder / "out", ignore_errors=True)
    command = [Path(sys.executable).with_name("biopitch"), "track", ONE_FILE, "--out", "out", "--cores", str(n_cores)]
    start, cpu_s = time.perf_counter(), {}
    main = psutil.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)
    while main.poll() is None:
        with suppress(psutil.NoSuchProcess):
            cpu_s |= {process.pid: sum(process.cpu_times()[:2]) for process in [main, *main.children()]}
        time.sleep(0.1)
    return time.perf_counter() - start, cpu_s.pop(main.pid) + max(cpu_s.values())


def cores(folder: Path) -> bool:
    write_nights(folder, 4)
    times, tables = [], []
    for n_cores in (1, 2):
        times.append(timed(folder, n_cores))
        tables.append([(folder / "out" / name).read_bytes() for name in ("calls.csv", "bouts.csv", "contours.csv")])
    by_wall, by_cpu = (one / two for one, two in zip(*times, strict=True))
    print(f"One file on two cores, with the same tables ({tables[0] == tables[1]}), is faster by:")
    print(f"  {by_wall:.2f} times on the clock (at least {LEAST_SPEED_UP}), and {by_cpu:.2f} by CPU time")
    return by_wall >= LEAST_SPEED_UP and tables[0] == tables[1]


met = []
for part in (growth, cores):
    if part.__name__ in sys.argv or not sys.argv[1:]:
        with tempfile.TemporaryDirectory() as scratch:
            met.append(part(Path(scratch)))
sys.exit(not all(met))
