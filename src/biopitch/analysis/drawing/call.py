"""Draw one call: its spectrogram, and its contour as a line."""

import numpy as np
from matplotlib.axes import Axes

from biopitch.analysis.drawing.style import CONTOUR_COLOUR, DOTS_PER_INCH, frequency_unit, label_in_units
from biopitch.analysis.drawing.view import View, suit_view
from biopitch.analysis.measures.contour import strokes
from biopitch.core.box import Box
from biopitch.core.contour import Contour
from biopitch.core.sound import Sound
from biopitch.dsp.spectrogram import pale_noise_range_db, spectrogram_between

_MOST_ROWS = 4096  # from 0 Hz to the top, however narrow the band that is shown
_MILLISECONDS_BELOW_S = 0.5
_BELOW_F0 = 0.8  # a call's energy begins at this share of its low F0


def draw_call(
    sound: Sound,
    box: Box,
    contour: Contour | None,
    ax: Axes | None = None,
    *,
    view: View | None = None,
    origin_s: float | None = None,
) -> Axes:
    """Draw a call's spectrogram in grey, with the voiced parts of its contour over it.

    Parameters
    ----------
    sound, box, contour
        The recording, the call's place in it, and its F0. Without a contour only the spectrogram is drawn.
    ax
        Where to draw; by default, in a new pyplot figure.
    view
        The time, band and window to show; by default, those that suit the call.
    origin_s
        The time in the recording that is shown as 0; by default, the recording's start.

    Returns
    -------
    matplotlib.axes.Axes
        Its data are in seconds and hertz, whichever units label the ticks. ``ax.images[0]`` holds the levels, in
        decibels relative to the call's strongest point.
    """
    if ax is None:
        from matplotlib import pyplot  # which starts a window system, so only when it is needed

        _, ax = pyplot.subplots(figsize=(6, 3.5), layout="constrained")
    view = view or suit_view(sound, box, contour)
    shift_s = origin_s or 0.0

    _draw_spectrogram(ax, sound, view, shift_s, _lowest_of_call_hz(box, contour))
    if contour is not None:
        _draw_contour(ax, contour, shift_s)
    ax.set_xlim(view.begin_s - shift_s, view.end_s - shift_s)
    ax.set_ylim(view.low_hz, view.high_hz)

    in_milliseconds = origin_s is not None and view.duration_s < _MILLISECONDS_BELOW_S
    label_in_units(ax.xaxis, "Time", *(("ms", 0.001) if in_milliseconds else ("s", 1)))
    label_in_units(ax.yaxis, "Frequency", *frequency_unit(view.high_hz))
    return ax


def _lowest_of_call_hz(box: Box, contour: Contour | None) -> float:
    if contour is not None and contour.voiced.any():
        return _BELOW_F0 * float(np.percentile(contour.f0_hz[contour.voiced], 5))
    return box.low_hz if box.low_hz > 0 else 0.0


def _draw_spectrogram(ax: Axes, sound: Sound, view: View, shift_s: float, lowest_of_call_hz: float) -> None:
    """Black is the call's own peak: wind or a ship below it would otherwise leave the call unseen."""
    columns, rows_shown = np.maximum(np.array(ax.bbox.size) / ax.figure.dpi * DOTS_PER_INCH, 100)
    rows = min(_MOST_ROWS, rows_shown * view.high_hz / (view.high_hz - view.low_hz))
    picture = spectrogram_between(
        sound,
        view.begin_s,
        view.end_s,
        window_s=view.window_s,
        top_hz=view.high_hz,
        columns=int(columns),
        rows=int(rows),
    )
    row_hz = picture.frequency_hz[1]
    first_row = min(int(view.low_hz / row_hz), len(picture.level_db) - 1)
    first_of_call = min(max(int(lowest_of_call_hz / row_hz), first_row), len(picture.level_db) - 1)
    level_db = picture.level_db[first_row:] - picture.level_db[first_of_call:].max()
    ax.imshow(
        level_db.astype("f4"),
        extent=(view.begin_s - shift_s, view.end_s - shift_s, (first_row - 0.5) * row_hz, picture.top_hz + row_hz / 2),
        origin="lower",
        aspect="auto",
        cmap="gray_r",
        vmin=-pale_noise_range_db(level_db),
        vmax=0,
    )


def _draw_contour(ax: Axes, contour: Contour, shift_s: float) -> None:
    """One line, broken at gaps and leaps; a lone frame is a dot."""
    parts = strokes(contour.f0_hz, contour.voiced)
    if not parts:
        return
    time_s = np.concatenate([[*contour.time_s[part], np.nan] for part in parts]) - shift_s
    f0_hz = np.concatenate([[*contour.f0_hz[part], np.nan] for part in parts])
    ax.plot(time_s, f0_hz, color=CONTOUR_COLOUR, linewidth=0.8, solid_capstyle="round", label="F0")
    if lone := [part.start for part in parts if part.stop - part.start == 1]:
        ax.plot(contour.time_s[lone] - shift_s, contour.f0_hz[lone], ".", color=CONTOUR_COLOUR, markersize=1.5)
