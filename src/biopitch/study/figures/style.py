"""A common look: print-sized type, and colours that stay with a tracker from figure to figure."""

import math
from collections.abc import Iterable, Mapping
from itertools import cycle
from typing import Any, Literal, TypedDict

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from biopitch.core.arrays import Floats
from biopitch.dsp.spectrogram import spectrogram


class Look(TypedDict, total=False):
    """How one tracker, taxon or method is drawn."""

    color: str
    marker: str
    linestyle: Literal["", "-"]
    linewidth: float


Looks = Mapping[str, Look]

WIDTH = 7.2  # inches: two columns
BLUE, ORANGE, GREEN, GREY = "#0072b2", "#e69f00", "#009e73", "#666666"
PALETTE = (BLUE, ORANGE, GREEN, "#cc79a7", "#56b4e9", "#d55e00", "#7b3294", "#8c6d31", GREY, "#a6b800")
MARKERS = "osD^vP<>Xh*pdH"
NO_GROUP = "not characterised"
GROUP_COLOURS = {
    "salient harmonic": BLUE,
    "salient non-harmonic": "#56b4e9",
    "non-salient harmonic": "#d55e00",
    "non-salient non-harmonic": ORANGE,
    NO_GROUP: GREY,
}
_TRACKER_COLOURS = {
    "biopitch": "#d7191c",
    "praat": GREY,
    "pyin": "#8c6d31",
    "basic-pitch": "#cc79a7",
    "swift-f0": "#7b3294",
    "pesto-music": "#a6b800",
    "pesto-bio": GREEN,
    "crepe-music": "#56b4e9",
    "crepe-heterosp": BLUE,
    "crepe-consp": ORANGE,
}

mpl.rcParams.update(
    {
        "font.size": 7.5,
        "axes.titlesize": 8,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.linewidth": 0.6,
        "axes.axisbelow": True,
        "grid.color": "#e6e6e6",
        "grid.linewidth": 0.5,
        "legend.frameon": False,
        "lines.linewidth": 1,
        "lines.markersize": 4,
        "pdf.fonttype": 42,
        "text.parse_math": False,  # users' names stay text
    }
)


def panels(count: int, columns: int, height: float, *, extra: float = 0.4, **shared: Any) -> tuple[Figure, list[Axes]]:
    """``count`` axes in rows of ``columns``, each row ``height`` inches tall."""
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(WIDTH, rows * height + extra), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for position in range(count, len(axes)):
        axes[position].remove()
        axes[position - columns].tick_params(labelbottom=True)
    return figure, axes[:count]


def blank(reason: str) -> Figure:
    figure = Figure(figsize=(WIDTH, 0.7), layout="constrained")
    figure.text(0.5, 0.4, f"Not drawn: {reason}", ha="center", color=GREY)
    return figure


def label(name: str) -> str:
    return name.replace("_", " ")


def tracker_styles(trackers: Iterable[str]) -> dict[str, Look]:
    spare = cycle(("black", "#00bfc4", "#f781bf", "#4d9221", "#543005"))
    return {
        name: {"color": _TRACKER_COLOURS.get(name) or next(spare), "marker": marker}
        for name, marker in zip(trackers, cycle(MARKERS))
    }


def styles(names: Iterable[str]) -> dict[str, Look]:
    return {name: {"color": c, "marker": m} for name, c, m in zip(names, cycle(PALETTE), cycle(MARKERS))}


def legend(figure: Figure, entries: Looks, columns: int = 5) -> None:
    handles = [Line2D([], [], **(Look(linestyle="") | look)) for look in entries.values()]
    figure.legend(handles, list(map(label, entries)), loc="outside lower center", ncols=columns)


def decades(axis: Axis) -> None:
    """Label a logarithmic axis 0.1, 1, 10, 100, 1k."""

    def text(value: float, _position: int) -> str:
        return f"{value / 1e6:g}M" if value >= 1e6 else f"{value / 1e3:g}k" if value >= 1e3 else f"{value:g}"

    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1,) if high > 50 * low else (1, 2, 5), numticks=6))
    axis.set_major_formatter(FuncFormatter(text))
    axis.set_minor_formatter(NullFormatter())


def show_spectrogram(
    axes: Axes, samples: Floats, rate: float, window_s: float, top_hz: float, start_s: float = 0
) -> None:
    """Draw with time in seconds and frequency in kilohertz."""
    image, top_hz = spectrogram(samples, rate, window_s, top_hz)
    extent = (start_s, start_s + len(samples) / rate, 0, top_hz / 1000)
    axes.imshow(image, origin="lower", aspect="auto", extent=extent, cmap="gray_r", vmin=0, vmax=1)
    axes.autoscale(False)
