"""Run ``biopitch track`` and ``fm`` in this process, which spares each test seconds of imports."""

from contextlib import chdir
from functools import partial
from unittest.mock import patch

import numpy as np
import soundfile as sf
from helpers import read, with_calls
from typer.testing import CliRunner

from biopitch.cli import app
from biopitch.lab.dispatch import Workers

RATE = 16_000


def run(*arguments, cwd, status=0):
    """What the command prints. review.html is left blank, as it is slow to draw and has tests of its own."""
    in_process = patch("biopitch.lab.dispatch.Workers", partial(Workers, in_process=True))
    with chdir(cwd), in_process, patch("biopitch.lab.publish.review_page", lambda *_: "A page."):
        done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done.output


def record(path, seconds, calls, rate=RATE):
    """Write a synthetic recording with a tone for each (begin, duration, F0)."""
    path.parent.mkdir(parents=True, exist_ok=True)
    sf.write(path, with_calls(seconds, rate, calls), rate)


def contents(folder):
    """The bytes of every file in a folder, hidden ones included."""
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def outputs(out):
    """The bytes of the tables and exports in an output folder."""
    wanted = ("calls.csv", "bouts.csv", "contours.csv", "recordings.csv", "methods.txt", "raven/", "pitchtiers/")
    return {name: content for name, content in contents(out).items() if name.startswith(wanted)}


def cut_short(path, share=0.6):
    path.write_bytes(path.read_bytes()[: round(share * path.stat().st_size)])


def flip_a_bit(path, at):
    content = bytearray(path.read_bytes())
    content[at] ^= 1
    path.write_bytes(content)


def assert_contours_match_the_table(results):
    frames = read(results.folder / "contours.csv").astype({"selection": str})
    for row, (file, selection) in enumerate(results.calls[["file", "selection"]].to_numpy()):
        expected, contour = frames[(frames["file"] == file) & (frames["selection"] == selection)], results.contour(row)
        found = [contour.time_s, np.where(contour.voiced, contour.f0_hz, np.nan), contour.f0_hz, contour.confidence]
        np.testing.assert_allclose(np.transpose(found), expected.iloc[:, 2:].to_numpy())
