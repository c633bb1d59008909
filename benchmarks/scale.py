"""How the F0 study grows with its calls: python benchmarks/scale.py [plan] [growth]"""

import re
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile as sf
import yaml
from runs import biopitch

from biopitch.study import synthetic

PAPER_TRACKERS = ["praat", "pyin", "basic-pitch", "pesto-music", "pesto-bio", "crepe-music", "crepe-consp", "swift-f0"]


def add_calls(folder: Path, numbers: range, *, empty: bool = False) -> None:
    """Short synthetic calls, each with its own noise; planning needs only their names."""
    rng = np.random.default_rng(numbers.start)
    samples, time_s, f0_hz = synthetic.call(synthetic.ANIMALS["howls"], rng)
    contour = pd.DataFrame({"Time": time_s, "Freq": f0_hz})[::3].to_csv(index=False)
    for number in numbers:
        path = folder / "calls" / f"{number // 1000}" / f"{number}.wav"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch() if empty else sf.write(path, samples + rng.normal(0, 0.01, len(samples)), 8000)
        path.with_suffix(".csv").write_text("" if empty else contour)


def study(folder: Path, trackers: list[str], *options: str) -> tuple[str, ...]:
    taxon = {"name": "calls", "path": "calls", "window_ms": 48, "step": 0.5}
    config = {"name": "scale", "f0": {"taxa": [taxon], "trackers": trackers, "praat": {"floor_hz": 200}}}
    (folder / "study.yaml").write_text(yaml.safe_dump(config))
    return ("run", "--configfile", "study.yaml", *options)


def jobs(output: str) -> dict[str, int]:
    return {rule: int(count) for rule, count in re.findall(r"^(\w+) +(\d+)$", output, re.MULTILINE)}


def plan(folder: Path) -> None:
    add_calls(folder, range(250_000), empty=True)
    run = biopitch(folder, *study(folder, PAPER_TRACKERS, "-n"))
    print(f"250,000 calls planned: {run.cpu_s:.0f} s of CPU (under 60), {jobs(run.output)['total']} jobs (under 5,000)")


def growth(folder: Path) -> None:
    runs = []
    for count in (2000, 20_000):
        add_calls(folder / str(count), range(count))
        runs.append(biopitch(folder / str(count), *study(folder / str(count), ["praat"], "--cores", "1")))
        print(f"{count} calls: {runs[-1].cpu_s:.0f} s of CPU, {runs[-1].peak_mb:.0f} MB")
    print(
        f"time x{runs[1].cpu_s / runs[0].cpu_s:.1f} (max 11), memory x{runs[1].peak_mb / runs[0].peak_mb:.2f} (max 2)"
    )
    add_calls(folder / "20000", range(20_000, 20_001))
    print(
        "one more recording reruns", jobs(biopitch(folder / "20000", *study(folder / "20000", ["praat"], "-n")).output)
    )


for part in (plan, growth):
    if part.__name__ in sys.argv or not sys.argv[1:]:
        with tempfile.TemporaryDirectory() as scratch:
            part(Path(scratch))
