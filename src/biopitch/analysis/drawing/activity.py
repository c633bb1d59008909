"""The figure of daily activity: for each group, its rate by hour of the day, and below that by date too."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.dates import DateFormatter, date2num
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import MaxNLocator

from biopitch.analysis.daily_activity import HOUR_S
from biopitch.analysis.drawing.style import COLOURS, COLUMN_WIDTH_IN, CONTOUR_COLOUR, PAGE_WIDTH_IN, wrap_name

MOST_PANELS = 12
_NOON, _DAY = 12, 24
_NOT_RECORDED: dict[str, Any] = {"facecolor": "white", "edgecolor": "#cccccc", "hatch": "////", "linewidth": 0}
_SUN: dict[str, dict[str, Any]] = {
    "sunrise": {"color": CONTOUR_COLOUR},
    "sunset": {"color": COLOURS[3], "linestyle": ":"},
}
_PANEL_HEIGHT_IN = 2.8


def activity_figure(table: pd.DataFrame) -> Figure:
    """From a table as ``biopitch plot --activity`` writes it. Of many groups, those with most calls are drawn."""
    by = None if table.columns[0] == "date" else table.columns[0]
    noun = "bouts" if "bouts_per_hour" in table else "calls"
    hours = table.assign(group=table[by] if by else "", n=table[f"n_{noun}"], rate=table[f"{noun}_per_hour"])
    busiest = hours.groupby("group", sort=False)["n"].sum().nlargest(MOST_PANELS).index
    hours = hours[hours["group"].isin(busiest)]
    first_hour = _first_hour(hours)
    hours = hours.assign(**_places(pd.to_datetime(hours["date"]) + pd.to_timedelta(hours["hour"], "h"), first_hour))

    n_columns = min(len(busiest), 2 if len(busiest) <= 4 else 3)
    n_rows = math.ceil(len(busiest) / n_columns)
    width_in = PAGE_WIDTH_IN if n_columns > 1 else 1.3 * COLUMN_WIDTH_IN
    figure = Figure(figsize=(width_in, n_rows * _PANEL_HEIGHT_IN + 0.3), layout="constrained")
    grid = figure.add_gridspec(2 * n_rows, n_columns, height_ratios=[1, 2] * n_rows)
    days = range(int(hours["day"].min()), int(hours["day"].max()) + 1)
    scale = Normalize(0, hours["rate"].max() or 1)
    means: list[Axes] = []
    for number, (name, own) in enumerate(hours.groupby("group", sort=False)):
        row, column = divmod(number, n_columns)
        by_date = figure.add_subplot(grid[2 * row + 1, column])
        means.append(figure.add_subplot(grid[2 * row, column], sharex=by_date, sharey=means[0] if means else None))
        _draw_mean(means[-1], own)
        _draw_dates(by_date, own, days, scale, first_hour)
        means[-1].set_title(wrap_name(str(name), int(16 * width_in / n_columns), most_lines=2))
        if column == 0:
            means[-1].set_ylabel(f"{noun.capitalize()} per\nrecorded hour")
            by_date.set_ylabel("Night of" if first_hour else "Date")
    means[0].set_ylim(bottom=0)
    means[0].yaxis.set_major_locator(MaxNLocator(4))

    figure.colorbar(by_date.images[0], ax=figure.axes, label=f"{noun.capitalize()} per recorded hour", aspect=35)
    keys = [
        Line2D([], [], label=name.capitalize(), **style) for name, style in _SUN.items() if _known(hours[name]).size
    ]
    figure.legend(handles=[Patch(label="Not recorded", **_NOT_RECORDED), *keys], loc="outside lower center", ncols=3)
    return figure


def _first_hour(hours: pd.DataFrame) -> int:
    """A day is drawn from midnight, or from noon if that cuts fewer recordings, or else fewer calls, in two."""

    def cut_at(hour: int) -> tuple[int, int]:
        sides = [hours[hours["hour"] == side % _DAY] for side in (hour - 1, hour)]
        return sum(len(side) > 0 for side in sides), sum(side["n"].sum() for side in sides)

    return min((0, _NOON), key=cut_at)


def _places(clock: "pd.Series[pd.Timestamp]", first_hour: int) -> dict[str, "pd.Series[float]"]:
    """Each time's ``day`` as Matplotlib counts them, and ``x`` in hours from the picture's left edge."""
    shifted = clock - pd.Timedelta(hours=first_hour)
    midnight = shifted.dt.normalize()
    return {"day": pd.Series(date2num(midnight), clock.index), "x": (shifted - midnight).dt.total_seconds() / HOUR_S}


def _known(times: "pd.Series[str]") -> "pd.Series[pd.Timestamp]":
    """Each time once, as its own clock shows it."""
    texts = times[times.notna() & (times != "")].drop_duplicates().astype(str)
    return pd.to_datetime(texts.str[: len("2026-05-04T00:00:05")])


def _draw_mean(ax: Axes, hours: pd.DataFrame) -> None:
    """All dates together: their calls over their recorded time."""
    sums = hours.groupby("x")[["n", "recorded_s"]].sum().reindex(range(_DAY))
    ax.plot(sums.index + 0.5, HOUR_S * sums["n"] / sums["recorded_s"], "o-", color=COLOURS[0], ms=2.5, clip_on=False)
    ax.tick_params(labelbottom=False)
    ax.spines[["top", "right"]].set_visible(False)


def _draw_dates(ax: Axes, hours: pd.DataFrame, days: range, scale: Normalize, first_hour: int) -> None:
    rates = np.full((len(days), _DAY), np.nan)
    rates[hours["day"].astype(int) - days.start, hours["x"].astype(int)] = hours["rate"]
    ax.add_patch(Rectangle((0, 0), 1, 1, transform=ax.transAxes, zorder=-1, **_NOT_RECORDED))
    extent = (0, _DAY, days.stop - 0.5, days.start - 0.5)
    ax.imshow(rates, "viridis", scale, aspect="auto", interpolation="none", extent=extent)
    for name, style in _SUN.items():
        places = _places(_known(hours[name]), first_hour)
        ax.vlines(places["x"], places["day"] - 0.5, places["day"] + 0.5, linewidth=1.2, **style)
    ax.set(xlim=extent[:2], ylim=extent[2:])

    ticks = range(0, _DAY + 1, 6)
    ax.set_xticks(ticks, [f"{(tick + first_hour) % _DAY:02}:00" for tick in ticks])
    zone = hours["time_zone"].iloc[0]
    ax.set_xlabel(f"Time of day ({zone})" if pd.notna(zone) and zone else "Time of day (the recorder's clock)")
    ax.yaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    ax.yaxis.set_major_formatter(DateFormatter("%Y-%m-%d"))
