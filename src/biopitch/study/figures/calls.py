"""Figures 1 to 4 of Best et al. 2025: what the calls are like."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.ndimage import gaussian_filter1d

from biopitch.analysis.characterise import HARMONIC, SALIENT
from biopitch.io.calls import Call
from biopitch.study.f0.distributions import LOGARITHMIC, quantiles
from biopitch.study.figures import style
from biopitch.study.figures.gallery import Drawing

# Half heights, in rows.
_VIOLIN_REACH = 0.42
_QUARTILE_REACH = {"q1": 0.15, "median": 0.3, "q3": 0.15}
_UNDRAWN_TAIL = 0.001  # a few stray values would stretch a logarithmic axis by decades
_MARGIN_DECADES = 0.06  # room for a violin's tails


class Example(NamedTuple):
    taxon: str
    call: Call
    window_s: float
    frames: pd.DataFrame  # every tracker's


def _show_call(axes: Axes, example: Example, headroom: float) -> None:
    call = example.call
    top_hz = headroom * float(np.nanmax(call.label_hz))
    style.show_spectrogram(axes, call.samples(), call.rate, example.window_s, top_hz, call.origin_s)


def terms(example: Example) -> Drawing:
    """Figure 1."""
    figure, (axes,) = style.panels(1, 1, 2.7)
    _show_call(axes, example, 3.6)
    frames = example.frames.drop_duplicates("time_s").dropna(subset="reference_hz")[["time_s", "reference_hz"]]
    time, f0 = frames["time_s"].to_numpy(), frames["reference_hz"].to_numpy() / 1000
    axes.plot(time, f0, ".", color=style.ORANGE, markersize=3)
    top, middle = axes.get_ylim()[1], len(time) // 2
    box = {"facecolor": "white", "edgecolor": "none", "pad": 1.5, "alpha": 0.9}
    line = {"arrowstyle": "->", "color": "#d7191c"}
    for order, text in enumerate(("fundamental frequency (F0)", "first overtone (2 × F0)"), 1):
        if (order + 0.5) * f0[middle] < top:
            place = (time[middle], order * f0[middle])
            axes.annotate(text, place, (time[-1], (order + 0.45) * f0[middle]), ha="right", arrowprops=line, bbox=box)
    axes.annotate("", (time[0], 0.95 * top), (time[-1], 0.95 * top), arrowprops={**line, "arrowstyle": "<->"})
    axes.text((time[0] + time[-1]) / 2, 0.95 * top, "voiced section", ha="center", va="center", bbox=box)
    start = axes.get_xlim()[0] + example.window_s / 4
    axes.axvspan(start, start + example.window_s, color=style.BLUE, alpha=0.3, linewidth=0)
    axes.text(start, 0.04 * top, "one frame", bbox=box)
    axes.set(xlabel="Time (s)", ylabel="Frequency (kHz)", title=style.label(example.taxon))
    return Drawing(figure, frames.assign(taxon=example.taxon, file=example.call.file))


def _violin(axes: Axes, counts: pd.DataFrame, row: int, colour: str, logarithmic: bool) -> None:
    """The density of one histogram. A logarithmic one has no place for 0, which ``_mark_zeros`` adds."""
    counts = counts[counts["value"] > 0] if logarithmic else counts
    if counts.empty:
        return
    values = np.log10(counts["value"]) if logarithmic else counts["value"].clip(upper=1)
    limits = (0.0, 1.0)
    if logarithmic:
        low, high = np.log10(quantiles(counts, [_UNDRAWN_TAIL, 1 - _UNDRAWN_TAIL]))
        limits = (low - _MARGIN_DECADES, high + _MARGIN_DECADES)
    density, edges = np.histogram(values, 100, limits, weights=counts["count"])
    density = gaussian_filter1d(density.astype(float), 3)
    centres = (edges[1:] + edges[:-1]) / 2
    reach = _VIOLIN_REACH * density / density.max()
    place = 10**centres if logarithmic else centres
    axes.fill_between(place, row - reach, row + reach, where=reach > 0.002, color=colour, linewidth=0)


def _mark_zeros(axes: Axes, summary: pd.DataFrame) -> float:
    """Give 0 a column at the left of a logarithmic axis, with each taxon's share. Returns where it lies."""
    low, high = axes.get_xlim()
    ticks = [tick for tick in axes.get_xticks() if low <= tick <= high]
    labels = axes.xaxis.get_major_formatter().format_ticks(ticks)
    room = (high / low) ** 0.11
    zero_at = low / room**1.8
    axes.set_xticks([zero_at, *ticks], ["0", *labels])
    axes.set_xticks([], minor=True)
    axes.set_xlim(zero_at / room**0.3, high)
    axes.axvline(low, color=style.GREY, linestyle=":", linewidth=0.6)
    for row, share in enumerate(summary["share_zero"]):
        if share > 0:
            text = f" {share:.0%}" if share >= 0.005 else " <1%"
            axes.text(zero_at, row, text, va="center", fontsize=6.5)
    return zero_at


def distributions(histograms: pd.DataFrame, groups: Mapping[str, str], titles: Mapping[str, str]) -> Drawing:
    """Figures 2 and 3: a violin per taxon for each quantity in ``titles``."""
    figure, axes = style.panels(3, 3, 0.3 * len(groups), extra=1.1, sharey=True)
    summaries = []
    for panel, (quantity, title) in zip(axes, titles.items(), strict=True):
        logarithmic = quantity in LOGARITHMIC
        rows = []
        for row, (taxon, group) in enumerate(groups.items()):
            counts = histograms[(histograms["taxon"] == taxon) & (histograms["quantity"] == quantity)]
            _violin(panel, counts, row, style.GROUP_COLOURS[group], logarithmic)
            n, n_zero = counts["count"].sum(), counts.loc[counts["value"] == 0, "count"].sum()
            rows.append((taxon, quantity, n, *quantiles(counts, [0.25, 0.5, 0.75]), n_zero / n if n else np.nan))
        summary = pd.DataFrame(rows, columns=["taxon", "quantity", "n", *_QUARTILE_REACH, "share_zero"])
        summaries.append(summary)

        panel.set(xlabel=title, ylim=(len(groups) - 0.5, -0.5))
        panel.grid(axis="x")
        zero_at = 0.0
        if logarithmic:
            panel.set_xscale("log")
            style.decades(panel.xaxis)
            zero_at = _mark_zeros(panel, summary) if summary["share_zero"].any() else zero_at
        else:
            panel.set_xlim(0, 1)
        for quartile, reach in _QUARTILE_REACH.items():
            places = summary[quartile].replace(0, zero_at)
            panel.vlines(places, summary.index - reach, summary.index + reach, "black", linewidth=0.7)
        if limit := {"salience": SALIENT, "ofr": HARMONIC}.get(quantity):
            panel.axvline(limit, color=style.GREY, linestyle="--", linewidth=0.6)
    axes[0].set_yticks(range(len(groups)), list(map(style.label, groups)))
    style.legend(figure, {group: {"color": style.GROUP_COLOURS[group], "marker": "s"} for group in groups.values()}, 4)
    return Drawing(figure, pd.concat(summaries))


def predictions(examples: list[Example], looks: style.Looks) -> Drawing:
    """Figure 4."""
    figure, axes = style.panels(len(examples), 2 if len(examples) < 5 else 3, 1.75, extra=0.8)
    for panel, example in zip(axes, examples, strict=True):
        _show_call(panel, example, 2.3)
        truth = example.frames.drop_duplicates("time_s")
        panel.plot(truth["time_s"], truth["reference_hz"] / 1000, color="#fff176", linewidth=3)
        margin = 0.15 * (example.call.end_s - example.call.begin_s)
        panel.set_xlim(*np.clip([example.call.begin_s - margin, example.call.end_s + margin], *panel.get_xlim()))
        for number, (tracker, look) in enumerate(looks.items()):
            frames = example.frames[(example.frames["tracker"] == tracker) & example.frames["reference_hz"].notna()]
            # Trackers take turns along the call, or those that agree would hide each other.
            every = max(1, len(frames) // 9)
            shown = frames[number * every // len(looks) :: every]
            panel.plot(
                shown["time_s"], shown["candidate_hz"] / 1000, linestyle="", markersize=3.2, markeredgewidth=0, **look
            )
        panel.set(title=style.label(example.taxon), xlabel="Time (s)", ylabel="Frequency (kHz)")
    style.legend(
        figure,
        {"annotation": {"color": "#fff176", "linestyle": "-", "linewidth": 3}, **looks},
        6 if len(looks) > 6 else 7,
    )
    columns = ["taxon", "file", "tracker", "time_s", "reference_hz", "candidate_hz"]
    return Drawing(figure, pd.concat([e.frames.assign(taxon=e.taxon, file=e.call.file)[columns] for e in examples]))
