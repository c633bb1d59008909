"""The tracker's accuracy on real calls, through the command that a lab runs."""

import numpy as np
import pandas as pd
from helpers import biopitch, cents, read

CALLS_PER_TAXON = 8


def test_clips_of_six_taxa_keep_their_accuracy(data, tmp_path):
    clips = []
    for taxon in sorted(path for path in (data / "calls").iterdir() if path.is_dir()):
        files = sorted(taxon.glob("*.wav"))
        clips += [files[int(at)] for at in np.linspace(0, len(files) - 1, CALLS_PER_TAXON)]
    biopitch("track", *clips, "--clips", "--cores", 1, "--out", "out", cwd=tmp_path)
    calls = read(tmp_path / "out" / "calls.csv").set_index("file")
    contours = dict(iter(read(tmp_path / "out" / "contours.csv").groupby("file")))

    scores = []
    for clip in clips:
        labels, frames = pd.read_csv(clip.with_suffix(".csv")), contours[clip.name]
        found_hz = 2 ** np.interp(labels["Time"], frames["time_s"], np.log2(frames["candidate_hz"].fillna(1)))
        first, last = labels["Time"].iloc[[0, -1]]
        room = 0.1 * (last - first)
        scores.append(
            {
                "taxon": clip.parent.name,
                "accuracy": np.mean(cents(found_hz, labels["Freq"]) < 50),
                "stray": 1 - frames.dropna(subset="f0_hz")["time_s"].between(first - room, last + room).mean(),
                "median_right": cents(calls.loc[clip.name, "f0_median_hz"], labels["Freq"].median()) < 100,
            }
        )
    by_taxon = pd.DataFrame(scores).groupby("taxon").mean()
    assert by_taxon["accuracy"].mean() > 0.88
    assert by_taxon["accuracy"].min() > 0.68
    assert by_taxon["stray"].mean() < 0.08
    assert by_taxon["median_right"].mean() > 0.78
