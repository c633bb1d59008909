"""The biopitch tracker's speed and accuracy on a study's calls: python benchmarks/tracker.py CONFIG

Its CPU time is set against what torchcrepe full needs for the same calls at the config's hops.
Accuracy is at the annotation's points, as recorded and with white noise as strong as the call.
"""

from timing import cpu_seconds  # isort: skip

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from crepe import torchcrepe_frames_per_s

import biopitch
from biopitch.io.calls import Call
from biopitch.io.shards import Folder
from biopitch.study.config.study import load_study
from biopitch.study.f0.dataset import read_calls


def score(call: Call, samples: np.ndarray) -> dict[str, float]:
    tracks = []
    seconds = cpu_seconds(lambda: tracks.append(biopitch.track(samples, call.rate)), 1)
    frames, row = tracks[0], {"cpu_s": seconds, "reliability": tracks[0].attrs["reliability"]}
    for name, column in (("pitch_accuracy", "candidate_hz"), ("voiced_and_correct", "f0_hz")):
        octaves = np.interp(call.label_s - call.origin_s, frames["time_s"], np.log2(frames[column].fillna(1)))
        row[name] = np.mean((np.abs(octaves - np.log2(call.label_hz)) < 1 / 24)[np.isfinite(call.label_hz)])
    return row


rng, rows, n_frames = np.random.default_rng(0), [], 0
for taxon in load_study(yaml.safe_load(Path(sys.argv[1]).read_text())).f0.taxa:
    for call in (call for call in read_calls(Folder(taxon.path, taxon.path), "s") if call.status == "ok"):
        clean, n_frames = call.samples(), n_frames + len(call.grid(taxon.window_ms, taxon.step))
        level = clean[round(call.begin_s * call.rate) - call.start : round(call.end_s * call.rate) - call.start].std()
        for version, samples in (("clean", clean), ("noisy", clean + level * rng.standard_normal(len(clean)))):
            rows.append({"version": version, "taxon": taxon.name, **score(call, samples)})
calls = pd.DataFrame(rows)
by_taxon = calls.drop(columns="cpu_s").groupby(["version", "taxon"]).mean()
print(by_taxon.round(3), by_taxon.groupby("version").mean().round(3), sep="\n")
print(
    f"Spearman, reliability and accuracy: {calls['reliability'].corr(calls['pitch_accuracy'], method='spearman'):.2f}"
)
ours, theirs = calls.query("version == 'clean'")["cpu_s"].sum(), n_frames / torchcrepe_frames_per_s()
print(f"{ours:.1f} s against {theirs:.0f} s for torchcrepe's {n_frames} frames: 1/{theirs / ours:.0f} (target 1/100)")
