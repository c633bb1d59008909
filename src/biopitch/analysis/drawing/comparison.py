"""The figures of a comparison: contours by group or cluster, the test, and the map."""

import math
from collections.abc import Sequence
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from biopitch.analysis.comparing.discrimination import Discrimination
from biopitch.analysis.drawing.style import (
    COLOURS,
    GREY,
    MARKERS,
    PAGE_WIDTH_IN,
    frequency_unit,
    label_in_units,
    wrap_name,
)
from biopitch.core.arrays import Floats, Ints

MOST_PANELS = 24  # of contours: a page of them
MOST_LINES = 60  # in a panel; more are a smudge
MOST_IN_LEGEND = 12  # colours and markers that can be told apart
_MOST_NAMED = 30  # groups along the confusion matrix
_MOST_NUMBERED = 10  # groups whose cells in that matrix hold a number
_NAME_LETTERS = 20
_TITLE_LETTERS = 108  # across a page
_LINE_IN = 0.11  # the height of a line of a title
_BELOW_LEGEND = 0.74  # of a panel's height
_LOG_AXIS_SPAN = 10  # highest over lowest F0, beyond which a linear axis flattens the low voices


def contours_figure(shapes_hz: Floats, sets: Ints, names: Sequence[str]) -> Figure:
    """A panel for each of the first sets of calls, numbered from 0: some of its contours, and the median of all."""
    shown = names[:MOST_PANELS]
    n_rows = math.ceil(len(shown) / 4)
    n_columns = math.ceil(len(shown) / n_rows)
    titles = [
        wrap_name(f"{name} (n = {np.sum(sets == number):,})", _TITLE_LETTERS // n_columns)
        for number, name in enumerate(shown)
    ]
    height_in = 0.5 + n_rows * (min(1.9, 5 / n_columns) + _LINE_IN * max(title.count("\n") for title in titles))
    figure = Figure(figsize=(PAGE_WIDTH_IN, height_in), layout="constrained")
    axes = figure.subplots(n_rows, n_columns, sharex=True, sharey=True, squeeze=False).ravel()
    percent = np.linspace(0, 100, shapes_hz.shape[1])
    for number, (ax, title, colour) in enumerate(zip(axes, titles, cycle(COLOURS), strict=False)):
        members = shapes_hz[sets == number]
        if len(members):  # a group may have no call with a pitch
            some = members[np.unique(np.linspace(0, len(members) - 1, MOST_LINES).round().astype(int))]
            lines = [np.column_stack([percent, shape]) for shape in some]
            ax.add_collection(LineCollection(lines, colors=colour, linewidths=0.5, alpha=0.45))
            ax.plot(percent, np.median(members, axis=0), color="black", linewidth=1.2)
        ax.set_title(title, fontsize=7)
        ax.set_xticks([0, 50, 100])
        ax.spines[["top", "right"]].set_visible(False)
    for number in range(len(shown), len(axes)):
        axes[number].remove()
        axes[number - n_columns].tick_params(labelbottom=True)
    _label_f0_axis(axes[0], shapes_hz)
    figure.supylabel(axes[0].get_ylabel())
    axes[0].set_ylabel("")
    figure.supxlabel("Position in the voiced part (%)")
    return figure


def _label_f0_axis(ax: Axes, shapes_hz: Floats) -> None:
    unit, size = frequency_unit(float(shapes_hz.max()))
    label_in_units(ax.yaxis, "F0", unit, size, most_ticks=5)
    span = float(shapes_hz.max() / shapes_hz.min())
    if span > _LOG_AXIS_SPAN:
        ax.set_yscale("log")
        ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if span < _LOG_AXIS_SPAN**2 else (1,), numticks=9))
        ax.yaxis.set_major_formatter(lambda hz, _position: f"{hz / size:g}")
        ax.yaxis.set_minor_locator(NullLocator())


def discrimination_figure(test: Discrimination, names: Sequence[str], by: str) -> Figure:
    """The accuracy against that of the permutations, and where each group's calls went."""
    is_crowded = len(names) > _MOST_NUMBERED or max(map(len, names)) > _NAME_LETTERS
    figure = Figure(figsize=(PAGE_WIDTH_IN, 4.2 if is_crowded else 3.0), layout="constrained")
    permutations, confusion = figure.subplots(1, 2, width_ratios=[1, 1.6 if is_crowded else 1])
    _draw_permutations(permutations, test)
    _draw_confusion(confusion, test.confusion, names, wrap_name(by, _NAME_LETTERS))
    _letter([permutations, confusion])
    return figure


def _draw_permutations(ax: Axes, test: Discrimination) -> None:
    ax.hist(100 * test.permuted, bins=np.linspace(0, 100, 51).tolist(), color="#bbbbbb", label="Permuted groups")
    ax.axvline(
        100 * test.chance,
        ymax=_BELOW_LEGEND,
        color=GREY,
        linestyle="--",
        linewidth=0.8,
        label=f"Chance, {test.chance:.0%}",
    )
    ax.axvline(
        100 * test.accuracy,
        ymax=_BELOW_LEGEND,
        color=COLOURS[5],
        linewidth=1.5,
        label=f"Real groups, {test.accuracy:.0%}",
    )
    ax.set(xlim=(-2, 102), xlabel="Assigned correctly when held out (%)", ylabel="Permutations")
    ax.yaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    ax.set_ylim(0, ax.get_ylim()[1] / _BELOW_LEGEND)
    ax.legend(loc="upper left")
    ax.spines[["top", "right"]].set_visible(False)


def _draw_confusion(ax: Axes, confusion: Floats, names: Sequence[str], by: str) -> None:
    edges = np.arange(len(names) + 1) - 0.5
    cells = ax.pcolormesh(edges, edges, 100 * confusion, cmap="Blues", vmin=0, vmax=100)
    cells.set_rasterized(len(names) > _MOST_NAMED)
    ax.invert_yaxis()
    ax.figure.colorbar(cells, ax=ax, label="Share of the group (%)", aspect=25)
    # Many groups leave each the height of one line, which may then be longer.
    letters, most_lines = (_NAME_LETTERS + 8, 2) if len(names) <= _MOST_NUMBERED else (2 * _NAME_LETTERS, 1)
    labels = [wrap_name(name, letters, most_lines) for name in names] if len(names) <= _MOST_NAMED else []
    ax.set_xticks(range(len(labels)), labels, rotation=45, ha="right", rotation_mode="anchor")
    ax.set_yticks(range(len(labels)), labels)
    ax.set(xlabel=f"Assigned {by}", ylabel=f"True {by}")
    if len(names) <= _MOST_NUMBERED:
        for row, column in np.argwhere(confusion >= 0.005):
            share = confusion[row, column]
            colour = "white" if share > 0.6 else "black"
            ax.text(column, row, f"{100 * share:.0f}", ha="center", va="center", fontsize=6.5, color=colour)


def map_figure(positions: Floats, colourings: Sequence[tuple[str, Ints, Sequence[str]]]) -> Figure:
    """The map once for each colouring: a legend's title, each call's set from 0, and the sets' names."""
    figure = Figure(figsize=(PAGE_WIDTH_IN, 3.7), layout="constrained")
    axes = figure.subplots(1, len(colourings), squeeze=False).ravel().tolist()
    area = float(np.clip(3000 / len(positions), 2, 16))  # in square points
    for ax, (title, sets, names) in zip(axes, colourings, strict=True):
        marks = [
            ax.scatter(*positions[sets == number].T, s=area, color=colour, marker=marker, linewidths=0, alpha=0.8)
            for number, colour, marker in zip(range(len(names)), cycle(COLOURS), cycle(MARKERS))
        ]
        ax.set(xlabel="First principal coordinate (cents)", ylabel="Second principal coordinate (cents)")
        ax.locator_params(nbins=5)
        ax.set_aspect("equal", adjustable="datalim")
        ax.spines[["top", "right"]].set_visible(False)
        if len(names) <= MOST_IN_LEGEND:
            labels = [wrap_name(name, _NAME_LETTERS) for name in names]
            ax.legend(
                marks,
                labels,
                title=wrap_name(title, _NAME_LETTERS),
                title_fontsize=7,
                loc="upper center",
                bbox_to_anchor=(0.5, -0.16),
                ncols=max(2, min(6, 40 // (4 + min(_NAME_LETTERS, max(map(len, labels)))))),
                markerscale=math.sqrt(16 / area),
                handletextpad=0.1,
                columnspacing=0.8,
            )
    if len(axes) > 1:
        _letter(axes)
    return figure


def _letter(axes: Sequence[Axes]) -> None:
    for ax, letter in zip(axes, "ab", strict=True):
        ax.set_title(letter, fontweight="bold", fontsize=9)
