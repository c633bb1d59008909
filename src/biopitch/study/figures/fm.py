"""Figures 1 to 5 of Stowell & Plumbley 2014."""

from itertools import product

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection

from biopitch.analysis.fm.analysis import METHODS, chirp_table
from biopitch.analysis.fm.frames import Framed
from biopitch.analysis.fm.settings import FEATURES, Analysis
from biopitch.core.arrays import Floats
from biopitch.study.figures import style
from biopitch.study.figures.gallery import Drawing
from biopitch.study.fm.published import PAPER_GAIN, paper_dataset

_EXCERPT_S = 1.2
_DEGRADATIONS = {"noise": "White noise", "mp3": "MP3", "reverb": "Reverberation"}


def excerpt(samples: Floats, settings: Analysis, methods: list[str], title: str) -> tuple[Drawing, Drawing]:
    """Figures 1 and 2, for the stretch of a recording with most selected frames."""
    audio, rate = Framed(samples, settings), settings.sample_rate
    times = audio.selected * settings.hop / rate
    start = max(0.0, times[np.argmax(np.searchsorted(times, times + _EXCERPT_S - 0.1) - np.arange(len(times)))] - 0.05)
    part = samples[round(start * rate) : round((start + _EXCERPT_S) * rate)]
    view = {"xlim": (start, start + len(part) / rate), "ylim": (settings.low_hz / 1000, settings.high_hz / 1000)}
    first, (axes,) = style.panels(1, 1, 2.3)
    style.show_spectrogram(axes, part, rate, settings.frame / rate, settings.high_hz, start)
    axes.set(xlabel="Time (s)", ylabel="Frequency (kHz)", title=title, **view)

    second, panels = style.panels(len(methods), 1, 1.3, sharex=True)
    tables, ends = [], np.array([-0.5, 0.5]) * settings.frame / rate
    for panel, method in zip(panels, methods, strict=True):
        chirps = chirp_table(METHODS[method](audio), settings).dropna()
        chirps = chirps[chirps["time_s"].between(*view["xlim"])]
        time, hz, slope = (chirps[name].to_numpy()[:, None] for name in ("time_s", "freq_hz", "slope_hz_per_s"))
        segments = np.stack([time + ends, (hz + slope * ends) / 1000], axis=2)
        panel.add_collection(LineCollection(list(segments), colors=style.BLUE, linewidths=0.7))
        panel.set(ylabel="Frequency (kHz)", **view)
        panel.set_title(method, loc="left")
        tables.append(chirps.assign(method=method))
    panels[-1].set_xlabel("Time (s)")
    where = pd.DataFrame({"recording": [title], "begin_s": view["xlim"][0], "end_s": view["xlim"][1]})
    return Drawing(first, where), Drawing(second, pd.concat(tables))


def robustness(table: pd.DataFrame) -> Drawing:
    """Figure 3, with bias below correlation."""
    methods, looks = table["method"].unique().tolist(), style.styles(FEATURES)
    figure, axes = style.panels(6, 3, 1.9, extra=0.6, sharey="row", sharex=True)
    for column, (degradation, title) in enumerate(_DEGRADATIONS.items()):
        top, bottom = axes[column], axes[3 + column]
        for number, (feature, look) in enumerate(looks.items()):
            own = table[(table["degradation"] == degradation) & (table["feature"] == feature)]
            places = own["method"].map(methods.index) + (number - 3) * 0.08
            # As in the paper, the axis is stretched where the values crowd, near 1.
            top.plot(
                places,
                1 - (1 - own["r_squared"]).clip(lower=0) ** 0.4,
                linestyle="",
                clip_on=False,
                markersize=3,
                **look,
            )
            bottom.plot(places, 100 * own["relative_bias"], linestyle="", markersize=3, **look)
        ticks = np.array([0, 0.5, 0.8, 0.95, 0.99, 1])
        top.set(title=title, ylim=(0, 1.03), yticks=1 - (1 - ticks) ** 0.4, yticklabels=[f"{tick:g}" for tick in ticks])
        bottom.axhline(0, color=style.GREY, linewidth=0.6)
        bottom.set_xticks(range(len(methods)), methods)
        top.grid(axis="y")
        bottom.grid(axis="y")
    axes[0].set_ylabel("Squared correlation")
    axes[3].set_ylabel("Bias (% of the clean mean)")
    style.legend(figure, looks, 7)
    return Drawing(figure, table)


def auc(table: pd.DataFrame) -> Drawing:
    """Figure 4."""
    datasets = table["dataset"].unique()
    looks = style.styles(table["method"].unique())
    sets = table["feature_set"].unique().tolist()
    figure, axes = style.panels(2 * len(datasets), 2, 2.2, extra=0.5, sharey=True)
    kinds = {"auc": "probabilities", "auc_paper_protocol": "the paper's protocol"}
    lowest = 100 * table[[*kinds, *(f"{score}_ci_low" for score in kinds)]].min().min()
    for panel, (dataset, score) in zip(axes, product(datasets, kinds), strict=True):
        for number, (method, look) in enumerate(looks.items()):
            own = table[(table["dataset"] == dataset) & (table["method"] == method)]
            places = own["feature_set"].map(sets.index) + (number - (len(looks) - 1) / 2) * 0.15
            low, high = 100 * own[f"{score}_ci_low"], 100 * own[f"{score}_ci_high"]
            panel.vlines(places, low, high, color=look["color"], linewidth=0.9)
            panel.plot(places, 100 * own[score], linestyle="", clip_on=False, **look)
        panel.axhline(50, color=style.GREY, linestyle="--", linewidth=0.7)
        panel.set(title=f"{style.label(dataset)}: {kinds[score]}", ylim=(min(45, lowest - 2), 100))
        panel.set_xticks(range(len(sets)), sets)
        panel.grid(axis="y")
    for panel in axes[::2]:
        panel.set_ylabel("Weighted AUC (%)")
    style.legend(figure, looks)
    return Drawing(figure, table)


def information_gain(ranking: pd.DataFrame, methods: list[str]) -> Drawing:
    """Figure 5, with the paper's values where a dataset bears the name of one of its own."""
    looks = style.styles(methods)
    figure, axes = style.panels(ranking["dataset"].nunique(), 1, 1.7, extra=0.6, sharex=True)
    for panel, (dataset, own) in zip(axes, ranking.groupby("dataset", sort=False), strict=True):
        paper = PAPER_GAIN.get(paper_dataset(str(dataset)), {})
        for number, method in enumerate(methods):
            gains = own[own["method"] == method].set_index("feature")["information_gain"].reindex(FEATURES)
            places = np.arange(len(FEATURES)) + (number - (len(methods) - 1) / 2) * 0.19
            panel.bar(places, gains, 0.17, color=looks[method]["color"])
            if method in paper:
                looks["published"] = {"color": "black", "marker": "_"}
                panel.plot(places, paper[method], "k_")
        panel.set(title=style.label(str(dataset)), ylabel="Information gain (bits)", ylim=(0, None))
        panel.grid(axis="y")
    axes[-1].set_xticks(range(len(FEATURES)), FEATURES)
    style.legend(figure, {name: {**look, "marker": "s"} if name in methods else look for name, look in looks.items()})
    return Drawing(figure, ranking)
