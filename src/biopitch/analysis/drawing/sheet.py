"""Whole figures of calls: one with its scale of levels, or many on a contact sheet."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from biopitch.analysis.drawing.call import draw_call
from biopitch.analysis.drawing.style import COLUMN_WIDTH_IN, PAGE_WIDTH_IN, label_in_units, wrap_name
from biopitch.analysis.drawing.view import View
from biopitch.core.box import Box
from biopitch.core.contour import Contour
from biopitch.core.sound import Sound

SHEET_COLUMNS, SHEET_ROWS = 4, 6  # fills a journal's page
_PANEL_ASPECT = 1.5
_TITLE_POINTS = 6.5
_LETTERS_PER_INCH = 18  # of a title
# Room around a panel, in inches.
_FOR_TICKS, _FOR_LABEL, _FOR_TITLE_LINE, _EDGE = 0.2, 0.17, 0.11, 0.08
_FOR_WIDE_TICKS = 0.3  # frequencies have up to four digits


class Panel(NamedTuple):
    title: Sequence[str]  # its lines
    sound: Sound
    box: Box
    contour: Contour | None
    view: View


def _title(panel: Panel, width_in: float) -> str:
    return "\n".join(wrap_name(line, int(width_in * _LETTERS_PER_INCH), most_lines=2) for line in panel.title)


def _draw_panel(ax: Axes, panel: Panel, width_in: float) -> None:
    """Time is counted from the start of the call's box."""
    draw_call(panel.sound, panel.box, panel.contour, ax, view=panel.view, origin_s=panel.box.begin_s)
    ax.set_title(_title(panel, width_in), fontsize=_TITLE_POINTS)


def single_figure(panel: Panel) -> Figure:
    """One call, a column wide."""
    figure = Figure(figsize=(COLUMN_WIDTH_IN, 2.4), layout="constrained")
    ax = figure.subplots()
    _draw_panel(ax, panel, COLUMN_WIDTH_IN - 1)
    scale = figure.colorbar(ax.images[0], ax=ax, pad=0.02, aspect=25)
    label_in_units(scale.ax.yaxis, "Level", "dB re peak")
    return figure


def contact_sheet(places: Sequence[Panel | None], n_columns: int = SHEET_COLUMNS) -> Figure:
    """Calls in rows, a page wide. An axis that all panels share is labelled only at the sheet's edge.

    None leaves a place empty. The layout is worked out here because Matplotlib's own takes longer than the drawing.
    """
    panels = [panel for panel in places if panel]
    n_rows = math.ceil(len(places) / n_columns)
    same_band = len({(panel.view.low_hz, panel.view.high_hz) for panel in panels}) == 1
    same_time = len({f"{panel.view.duration_s:.6g}" for panel in panels}) == 1

    left = _FOR_WIDE_TICKS + _FOR_LABEL
    between_columns = 2 * _EDGE if same_band else left + _EDGE
    width = (PAGE_WIDTH_IN - left - 2 * _EDGE - (n_columns - 1) * between_columns) / n_columns
    height = width / _PANEL_ASPECT
    above = _EDGE + _FOR_TITLE_LINE * max(1 + _title(panel, width + _EDGE).count("\n") for panel in panels)
    below = _FOR_TICKS + _FOR_LABEL
    between_rows = above + (_FOR_TICKS if same_time else below)
    sheet_height = above + n_rows * height + (n_rows - 1) * between_rows + below

    figure = Figure(figsize=(PAGE_WIDTH_IN, sheet_height))
    for number, panel in enumerate(places):
        if panel is None:
            continue
        row, column = divmod(number, n_columns)
        x = left + column * (width + between_columns)
        y = sheet_height - above - height - row * (height + between_rows)
        ax = figure.add_axes((x / PAGE_WIDTH_IN, y / sheet_height, width / PAGE_WIDTH_IN, height / sheet_height))
        _draw_panel(ax, panel, width + _EDGE)
        ax.locator_params("x", nbins=6 if n_columns < SHEET_COLUMNS else 5)
        ax.xaxis.label.set_fontsize(7)
        ax.yaxis.label.set_fontsize(7)
        ax.xaxis.labelpad = ax.yaxis.labelpad = 2
        if same_band and column > 0:
            ax.tick_params(labelleft=False)
            ax.set_ylabel("")
        if same_time and number + n_columns < len(places):
            ax.set_xlabel("")
    return figure
