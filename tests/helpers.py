"""Signals with known answers, and ways to run the product."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from biopitch.study import synthetic

ROOT = Path(__file__).resolve().parents[1]
HOWLS = {"window_ms": 48, "step": 0.25, "slowdown": 1}
TRILLS = {"window_ms": 6, "step": 0.5, "slowdown": 8}
RAVEN_HEADER = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)"


def tone(f0_hz, seconds, rate, partials=(1, 0.5, 0.25)):
    f0_hz = np.broadcast_to(f0_hz, round(seconds * rate)) if np.isscalar(f0_hz) else f0_hz
    return (0.2 * synthetic.voice(f0_hz, rate, partials)).astype("f4")


def noise(seconds, rate, level=0.002, seed=0):
    return (level * np.random.default_rng(seed).standard_normal(round(seconds * rate))).astype("f4")


def with_calls(seconds, rate, calls):
    """Faint noise with a tone for each (begin, duration, F0)."""
    samples = noise(seconds, rate)
    for begin, duration, f0_hz in calls:
        call = tone(f0_hz, duration, rate)
        samples[round(begin * rate) :][: len(call)] += call
    return samples


def cents(a, b):
    return 1200 * np.abs(np.log2(np.asarray(a, float) / b))


def raven_table(path, boxes, extra=""):
    rows = [f"{n}\tSpectrogram 1\t1\t" + "\t".join(map(str, box)) for n, box in enumerate(boxes, 1)]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join([RAVEN_HEADER + extra, *rows, ""]))


def require(available, what):
    """Skip where a program is absent, except in CI, which installs them all."""
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def command(*arguments):
    return [str(Path(sys.executable).with_name("biopitch")), *map(str, arguments)]


def biopitch(*arguments, cwd, status=0, env=None):
    done = subprocess.run(command(*arguments), cwd=cwd, capture_output=True, text=True, env=os.environ | (env or {}))
    output = done.stdout + done.stderr
    assert done.returncode == status, output[-6000:]
    return output


def run_study(folder, config, *options, **keywords):
    (folder / "study.yaml").write_text(yaml.safe_dump(config))
    return biopitch("run", *options, "--cores", 2, "--configfile", "study.yaml", cwd=folder, **keywords)


def planned_jobs(output):
    """Jobs by rule, from a dry run."""
    table = re.findall(r"^(\w+) +(\d+)$", output, re.MULTILINE)
    return {rule: int(count) for rule, count in table if rule not in ("total", "all")}


def read(path):
    return pd.read_csv(path, keep_default_na=False, na_values=[""])
