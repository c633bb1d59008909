"""What ``biopitch track`` costs beside finding, tracking and measuring, on synthetic recordings.

    python benchmarks/batch.py [--baseline CHECKOUT]

The baseline, such as a checkout of release 0.1, is compared on a 3-second file.
"""

import argparse
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import timing
from checkouts import NOTE_S, THIS_CHECKOUT, track, write_notes

from biopitch.analysis import recording as recording_calls
from biopitch.analysis.call import measure_box
from biopitch.analysis.finding.finder import find_calls
from biopitch.core.box import Box
from biopitch.io.audio import Recording
from biopitch.lab.batch import TrackRequest, run_track
from biopitch.lab.dispatch import Workers
from biopitch.results.folder import Results
from biopitch.results.run_record import TrackSettings
from biopitch.trackers import registry, runner

N_CALLS = 10_000
PERIOD_S = 0.36


def short_file(folder: Path, baseline: Path | None) -> None:
    write_notes(folder / "short.wav", 3, 1)
    ours_s = min(track(THIS_CHECKOUT, folder, "short.wav").cpu_s for _ in range(3))
    print(f"A 3-second file, whole command: {ours_s:.2f} CPU s")
    if baseline:
        baseline_s = min(track(baseline, folder, "short.wav").cpu_s for _ in range(3))
        print(f"  {ours_s / baseline_s:.2f} of the baseline's {baseline_s:.2f} s (at most 0.45 of release 0.1's)")


def many_calls(folder: Path) -> None:
    """Run a batch in which one call's answers stand in for all, so that only the batch's own work is left."""
    begins_s = write_notes(folder / "hour.wav", N_CALLS * PERIOD_S, PERIOD_S)
    tracker, sound = registry.load("biopitch"), Recording(folder / "hour.wav").sound(1)
    first = next(find_calls(sound))
    found = [replace(first, box=Box(begin_s, begin_s + NOTE_S, 2800, 10_500)) for begin_s in begins_s.tolist()]
    box = found[0].box
    tracked, call = runner.track(tracker, sound, box, TrackSettings().hints), measure_box(tracker, sound, box)
    call_ms = 1000 * timing.cpu_seconds(lambda: measure_box(tracker, sound, box))

    request = TrackRequest([folder / "hour.wav"], TrackSettings(), review_page=False)
    with patch.multiple(
        recording_calls,
        find_calls=lambda *_, **__: found,
        track=lambda *_, **__: replace(tracked, voices=tracked.voices[:1]),
        measure_tracked=lambda sound, box, *_, **__: replace(call, box=box),
    ):
        batch_s = timing.cpu_seconds(lambda: run_track(request, folder / "many", Workers(), lambda _: None), 1)
    overhead_ms = 1000 * batch_s / N_CALLS
    print(f"Saving and joining {N_CALLS} calls of {len(call.contour.time_s)} frames: {overhead_ms:.2f} ms each")
    print(f"  {overhead_ms / call_ms:.3f} of the {call_ms:.1f} ms that tracking and measuring one takes")

    start_s = time.process_time()
    results = Results.open(folder / "many")
    results.contour(0)
    print(f"Opening them and reading the first contour: {time.process_time() - start_s:.2f} CPU s")
    print(f"Reading the last: {1000 * timing.cpu_seconds(lambda: results.contour(N_CALLS - 1), 1):.2f} ms")


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("--baseline", type=Path)
with tempfile.TemporaryDirectory() as scratch:
    short_file(Path(scratch), parser.parse_args().baseline)
    many_calls(Path(scratch))
