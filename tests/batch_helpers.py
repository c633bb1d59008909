"""Run ``biopitch track`` and ``fm`` in this process, which spares each test seconds of imports."""

from contextlib import chdir
from functools import partial
from unittest.mock import patch

import soundfile as sf
from helpers import with_calls
from typer.testing import CliRunner

from biopitch.cli import app
from biopitch.lab.dispatch import Workers

RATE = 16_000


def run(*arguments, cwd, status=0):
    """What the command prints."""
    with chdir(cwd), patch("biopitch.lab.dispatch.Workers", partial(Workers, in_process=True)):
        done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done.output


def record(path, seconds, calls, rate=RATE):
    """Write a synthetic recording with a tone for each (begin, duration, F0)."""
    path.parent.mkdir(parents=True, exist_ok=True)
    sf.write(path, with_calls(seconds, rate, calls), rate)
