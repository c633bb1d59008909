"""Cut a loud echo from the end of a note."""

import numpy as np

from biopitch.analysis.finding.foreground import Foreground
from biopitch.analysis.finding.notes import Notes
from biopitch.analysis.finding.settings import Settings
from biopitch.core.arrays import Floats

_FALL_FRAMES = 2  # on each side of a sudden end, over which the window and the smoothing spread it
_AFTER_FRAMES = 8  # the sound must stay down this long


def end_before_echo(notes: Notes, foreground: Foreground, weights: Floats, settings: Settings) -> Notes:
    """Move a note's end back to a sudden fall, if a tail follows in which no bin sounds afresh.

    When an animal stops, its direct sound is gone at once, and its echo fades slowly.
    """
    rows, starts = notes.rows()
    lengths = notes.stop - notes.first
    power = foreground.power[rows]
    is_fresh = power > foreground.echo[rows] * np.float32(10 ** ((-settings.echo_db - settings.step_down_db) / 10))
    fresh = (foreground.direct[rows] * is_fresh) @ weights
    is_call = fresh >= np.repeat(np.maximum.reduceat(fresh, starts), lengths) * 10 ** (-settings.fresh_db / 10)
    place = np.arange(len(rows))
    last = np.maximum.reduceat(np.where(is_call, place, 0), starts)

    line = np.sqrt(np.square(power * weights).sum(axis=1))  # favours a line over its smeared echo
    before = line.take(np.maximum(last - _FALL_FRAMES, starts))
    after = line.take(last[:, None] + _FALL_FRAMES + np.arange(_AFTER_FRAMES), mode="clip").max(axis=1)
    stop = rows[last] + _FALL_FRAMES
    has_tail = (before > after * 10 ** (settings.step_down_db / 10)) & (stop + _AFTER_FRAMES < notes.stop)
    return notes._replace(stop=np.where(has_tail, stop, notes.stop), end=np.where(has_tail, stop - 1, notes.end))
