"""bouts.csv against the songs of ten chaffinches from Xeno-canto: python benchmarks/songs.py

The songs are model-labelled: read from spectrograms to about 0.1 s, for the nearest bird of each recording.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import timing  # noqa: F401  (one thread)
from checkouts import THIS_CHECKOUT
from runs import biopitch

RECORDINGS = THIS_CHECKOUT.parent / "shared" / "data" / "birdsong" / "Fringilla_coelebs"
SONGS_S = {
    "XC122549": [(0.9, 2.65), (9.85, 11.85)],
    "XC133828": [(0.1, 2.6), (5.4, 8.3), (11.8, 14.3)],
    "XC133829": [(0.1, 2.4), (8.35, 10.5)],
    "XC317523": [(1.4, 3.8), (8.5, 10.75)],
    "XC407715": [(2.7, 4.65), (11.1, 13.1)],
    "XC552886": [(1.15, 3.4), (4.85, 7.1)],
    "XC634918": [(3.5, 5.3), (9.3, 11.4)],
    "XC637770": [(1.15, 3.4)],
    "XC78394": [(2.7, 4.6)],
    "XC95057": [(0.1, 2.15), (6.9, 8.2), (11.85, 14.8)],
}
OPTIONS = ("", "--bout-gap 0.3", "--bout-above 20", "--bout-gap 0.3 --bout-above 20")
FEWEST_CALLS = 5  # in a song
LEAST_OVERLAP = 0.7  # of the time that a song and a bout cover together


def is_found(bouts: pd.DataFrame, begin_s: float, end_s: float) -> bool:
    shared_s = np.minimum(bouts["end_s"], end_s) - np.maximum(bouts["begin_s"], begin_s)
    covered_s = np.maximum(bouts["end_s"], end_s) - np.minimum(bouts["begin_s"], begin_s)
    return bool((shared_s > LEAST_OVERLAP * covered_s).any())


with tempfile.TemporaryDirectory() as scratch:
    for options in OPTIONS:
        biopitch(Path(scratch), "track", str(RECORDINGS), "--out", "out", "--cores", "1", *options.split())
        bouts = pd.read_csv(f"{scratch}/out/bouts.csv")
        long = bouts[bouts["n_calls"] >= FEWEST_CALLS]
        found = [is_found(long[long["file"] == f"{name}.mp3"], *song) for name in SONGS_S for song in SONGS_S[name]]
        print(f"{options or 'No options'}: {len(bouts)} bouts, {len(long)} of {FEWEST_CALLS} calls or more", end="; ")
        print(f"{sum(found)} of {len(found)} songs have a bout of their own")
