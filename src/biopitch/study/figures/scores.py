"""Figures 5 to 8 of Best et al. 2025 and the thresholds: how the trackers do."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from biopitch.study.figures import style
from biopitch.study.figures.gallery import Drawing
from biopitch.study.figures.style import Look, Looks

_FEWEST_CALLS_PER_BIN = 3


def _taxon_legend(figure: Figure, taxa: Looks) -> None:
    """Shapes tell the taxa apart, and colours their groups of Table 2."""
    used = {look["color"] for look in taxa.values()}
    lines = {name: Look(color=c, linestyle="-", linewidth=3) for name, c in style.GROUP_COLOURS.items() if c in used}
    style.legend(figure, {**taxa, **lines}, 4)


def by_tracker(scores: pd.DataFrame, taxa: Looks, titles: Mapping[str, str]) -> Drawing:
    """Figures 5 and 8, and the thresholds: a box per tracker, a point per taxon."""
    trackers = scores["tracker"].unique().tolist()
    figure, axes = style.panels(len(titles), 1, 1.8, extra=1.15 + 0.15 * (len(taxa) // 4), sharex=True)
    offsets = dict(zip(taxa, np.linspace(-0.28, 0.28, len(taxa)) if len(taxa) > 1 else [0], strict=True))
    for panel, (metric, title) in zip(axes, titles.items(), strict=True):
        wide = scores.pivot(index="taxon", columns="tracker", values=metric)[trackers]
        lines = {"color": "#999999", "linewidth": 0.7}
        panel.boxplot(
            [wide[tracker].dropna() for tracker in trackers],
            positions=range(len(trackers)),
            widths=0.72,
            showfliers=False,
            showcaps=False,
            boxprops=lines,
            whiskerprops=lines,
            medianprops={"color": "black"},
        )
        for taxon, look in taxa.items():
            places = np.arange(len(trackers)) + offsets[taxon]
            panel.plot(places, wide.loc[taxon], linestyle="", markeredgewidth=0, markersize=5, clip_on=False, **look)
        panel.set(ylabel=title, ylim=(-0.03, 1.03))
        panel.grid(axis="y")
    axes[-1].set_xticks(range(len(trackers)), trackers, rotation=25, ha="right", rotation_mode="anchor")
    _taxon_legend(figure, taxa)
    return Drawing(figure, scores[["taxon", "tracker", *titles]])


def against(scores: pd.DataFrame, reference: str, taxa: Looks) -> Drawing:
    """Figure 6."""
    wide = scores.pivot(index="taxon", columns="tracker", values="pitch_accuracy")
    others = [tracker for tracker in scores["tracker"].unique() if tracker != reference]
    figure, axes = style.panels(
        len(others), 5 if len(others) > 8 else 4, 1.55 if len(others) > 8 else 1.9, extra=1.2, sharex=True, sharey=True
    )
    for panel, other in zip(axes, others, strict=True):
        panel.plot([0, 1], [0, 1], color="#999999", linewidth=0.6)
        for taxon, look in taxa.items():
            panel.plot(
                wide.at[taxon, other], wide.at[taxon, reference], clip_on=False, markeredgewidth=0, markersize=5, **look
            )
        panel.set(xlabel=other, xlim=(0, 1), ylim=(0, 1), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1], aspect="equal")
        panel.set_xticklabels(["0", "0.5", "1"])
        panel.tick_params(labelbottom=True)
    figure.supylabel(f"Pitch accuracy of {reference}", fontsize=8)
    _taxon_legend(figure, taxa)
    return Drawing(figure, wide.reset_index())


def salience_sums(call_scores: pd.DataFrame, characteristics: pd.DataFrame) -> pd.DataFrame:
    """One taxon's pitch accuracies, summed by tracker, harmonicity and tenth of salience."""
    calls = call_scores.merge(characteristics, on=["file", "selection"]).dropna(subset=["salience", "pitch_accuracy"])
    keys = [
        calls["tracker"],
        pd.Series(np.where(calls["ofr"] > 0.5, "harmonic", "non-harmonic"), calls.index, name="calls"),
        ((calls["salience"] * 10).clip(upper=9.5).astype(int) + 0.5) / 10,
    ]
    return calls.groupby(keys)["pitch_accuracy"].agg(total="sum", n_calls="count").reset_index()


def by_salience(sums: pd.DataFrame, looks: Looks) -> Drawing:
    """Figure 7."""
    table = sums.groupby(["tracker", "calls", "salience"], as_index=False).sum()
    table = table.assign(pitch_accuracy=table["total"] / table["n_calls"]).drop(columns="total")
    figure, axes = style.panels(2, 2, 2.5, extra=0.7, sharey=True)
    for panel, (kind, rule) in zip(
        axes, {"non-harmonic": "≤ 0.5, or not measurable", "harmonic": "> 0.5"}.items(), strict=True
    ):
        shown = table[(table["calls"] == kind) & (table["n_calls"] >= _FEWEST_CALLS_PER_BIN)]
        for tracker, look in looks.items():
            line = shown[shown["tracker"] == tracker]
            panel.plot(line["salience"], line["pitch_accuracy"], markersize=3, clip_on=False, **look)
        panel.set(title=f"{kind.capitalize()} calls (OFR {rule})", xlabel="Salience", xlim=(0, 1), ylim=(0, 1))
        panel.grid()
    axes[0].set_ylabel("Pitch accuracy")
    style.legend(figure, looks)
    return Drawing(figure, table)


def by_slowdown(runs: pd.DataFrame, looks: Looks) -> Drawing:
    """A panel for each taxon that lists several slow-downs, from ``slowdowns.csv``."""
    runs = runs[runs.groupby("taxon")["slowdown"].transform("nunique") > 1]
    figure, axes = style.panels(runs["taxon"].nunique(), 4, 1.7, extra=0.6, sharey=True)
    for panel, (taxon, own) in zip(axes, runs.groupby("taxon", sort=False), strict=True):
        for tracker, look in looks.items():
            line = own[own["tracker"] == tracker].groupby("slowdown", dropna=False)["pitch_accuracy"].max()
            if line.index.hasnans:
                panel.axhline(line.iloc[0], color=look["color"])
            else:
                panel.plot(line.index, line, markersize=3, clip_on=False, **look)
        factors = sorted(own["slowdown"].dropna().unique())
        panel.set(title=style.label(str(taxon)), xlabel="Slow-down", xscale="log", ylim=(0, 1.02))
        panel.set_xticks(factors, [f"{factor:g}" for factor in factors])
        panel.minorticks_off()
        panel.grid(axis="y")
    figure.supylabel("Pitch accuracy", fontsize=8)
    style.legend(figure, looks)
    return Drawing(figure, runs)


def losses(models: pd.DataFrame, taxa: Looks) -> Drawing:
    """Loss curves: for CREPE, solid on training calls and dashed on held-out ones; for PESTO, each of its three."""
    rows = [
        {**{key: model[key] for key in ("tracker", "taxon", "fold")}, **point}
        for _, model in models.iterrows()
        for point in model["history"]
    ]
    table = pd.DataFrame(rows).melt(["tracker", "taxon", "fold", "step"], var_name="loss").dropna(subset="value")
    titles = table["tracker"].where(table["tracker"] != "pesto-bio", "pesto-bio: " + table["loss"])
    figure, axes = style.panels(titles.nunique(), 3, 1.8, extra=0.6)
    for panel, (title, own) in zip(axes, table.groupby(titles), strict=True):
        for (taxon, _, loss), curve in own.groupby(["taxon", "fold", "loss"]):
            colour = taxa.get(str(taxon), {"color": style.GREY})["color"]
            panel.plot(
                curve["step"], curve["value"], "--" if loss == "validation" else "-", color=colour, linewidth=0.8
            )
        panel.set(title=title, xlabel="Step", ylabel="Loss")
    style.legend(figure, {taxon: {"color": look["color"], "linestyle": "-"} for taxon, look in taxa.items()}, 4)
    return Drawing(figure, table)
