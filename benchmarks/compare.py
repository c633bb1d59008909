"""``biopitch compare`` on synthetic calls.

python benchmarks/compare.py [CALLS...]   time and memory of the command; 5,000 calls by default
python benchmarks/compare.py null         how often the test finds a difference where there is none
"""

import sys
import tempfile
from pathlib import Path

import timing  # noqa: F401  (one thread)

# isort: split
import numpy as np
import pandas as pd
import soundfile as sf
from runs import biopitch

from biopitch.analysis.comparing.discrimination import discriminate
from biopitch.analysis.comparing.question import USUAL_MEASURES
from biopitch.study.synthetic import voice

RATE, CALL_S, PERIOD_S, FRAMES = 16_000, 0.2, 0.25, 100
CALLS_PER_BIRD, SITES = 50, 5
NULL_DATA_SETS = 200


def write_tracked_folder(folder: Path, n_calls: int) -> None:
    """Recordings, and the tables that tracking them would give. Only the comparison is timed."""
    rng, progress = np.random.default_rng(0), np.linspace(0, 1, FRAMES)
    (folder / "recordings").mkdir()
    (folder / "out").mkdir()
    calls, frames = [], []
    for bird in range(n_calls // CALLS_PER_BIRD):
        file, habit, samples = f"bird{bird}.wav", rng.normal(0, 0.1, 3), []
        for number in range(CALLS_PER_BIRD):
            pitch, slope, arch = habit + rng.normal(0, 0.05, 3)
            f0_hz = 2000 * 2 ** (pitch + (slope + 0.1 * (bird % SITES)) * progress + arch * np.sin(np.pi * progress))
            sung = voice(np.repeat(f0_hz, round(CALL_S * RATE / FRAMES)), RATE)
            samples.append(np.pad(0.1 * sung, (0, round(PERIOD_S * RATE) - len(sung))))
            begin_s, name = number * PERIOD_S, {"file": file, "selection": number + 1}
            box = {"begin_s": begin_s, "end_s": begin_s + CALL_S, "low_hz": None, "high_hz": None, "channel": 1}
            measures = {measure: rng.uniform(1, 2) for measure in USUAL_MEASURES[1:]}
            theirs = {"time_expansion": 1, "table": "", "bird": bird, "site": bird % SITES}
            calls.append(name | {"status": "ok", "reason": "", "reliability": 1} | box | measures | theirs)
            contour = {"time_s": begin_s + CALL_S * progress, "f0_hz": f0_hz, "candidate_hz": f0_hz, "confidence": 1}
            frames.append(pd.DataFrame(name | contour))
        sound = np.concatenate(samples)
        sf.write(folder / "recordings" / file, sound + rng.normal(0, 0.01, len(sound)), RATE)
    pd.DataFrame(calls).to_csv(folder / "out" / "calls.csv", index=False)
    pd.concat(frames).round(4).to_csv(folder / "out" / "contours.csv", index=False)


def time_command(n_calls: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        write_tracked_folder(Path(scratch), n_calls)
        run = biopitch(Path(scratch), "compare", "out", "--by", "site", "--within", "bird", "--out", "sites")
    print(run.output)
    print(f"{n_calls} calls: {run.wall_s:.0f} s, {run.cpu_s:.0f} CPU s, {run.peak_mb:.0f} MB")


def false_positives() -> None:
    """Ten individuals with 3 to 20 calls each, who differ as much as their calls vary; their two groups do not."""
    rng = np.random.default_rng(0)
    found = []
    for seed in range(NULL_DATA_SETS):
        units = np.repeat(np.arange(10), rng.integers(3, 21, 10))
        features = rng.normal(size=(10, 10))[units] + rng.normal(size=(len(units), 10))
        groups = (units < 4).astype(int)
        tests = (discriminate(features, groups, kept, n_permutations=19, seed=seed) for kept in (None, units))
        found.append([test.p_value <= 0.05 for test in tests])
    independent, within = np.mean(found, axis=0)
    print(f"p <= 0.05 in {independent:.1%} of {NULL_DATA_SETS} data sets without --within, and {within:.1%} with it")


if sys.argv[1:] == ["null"]:
    false_positives()
else:
    for count in map(int, sys.argv[1:] or [5000]):
        time_command(count)
