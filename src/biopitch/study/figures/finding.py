"""Everything that the report shows of call finding."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from biopitch.io.audio import Recording
from biopitch.study.figures import style, wording
from biopitch.study.figures.gallery import Drawing, Gallery
from biopitch.study.finding.scoring import LIKE, SCORES, UNAIDED

_NO_BOXES = "no recording has a usable table of boxes"
_TITLES = {"precision": "Precision", "recall": "Recall", "f1": "F1"}
_OUTCOME_COLOURS = {"right": style.BLUE, "spurious": "#d55e00"}
_EXCERPT_CALLS = 30  # the length of an excerpt, in typical calls
_WINDOWS_PER_CALL = 10
_BAR_HEIGHT = 0.05  # of a panel


def _scores_figure(scores: pd.DataFrame) -> Drawing:
    taxa = scores["taxon"].unique().tolist()
    looks = style.styles(scores["search"].unique())
    figure, axes = style.panels(3, 3, 0.35 * len(taxa), extra=0.9, sharey=True)
    for panel, score in zip(axes, SCORES, strict=True):
        for number, (search, look) in enumerate(looks.items()):
            own = scores[scores["search"] == search]
            rows = own["taxon"].map(taxa.index) + 0.25 * (number - (len(looks) - 1) / 2)
            panel.hlines(rows, own[f"{score}_ci_low"], own[f"{score}_ci_high"], color=look["color"], linewidth=0.9)
            panel.plot(own[score], rows, linestyle="", clip_on=False, **look)
        panel.set(xlabel=_TITLES[score], xlim=(0, 1), ylim=(len(taxa) - 0.5, -0.5))
        panel.grid(axis="x")
    axes[0].set_yticks(range(len(taxa)), list(map(style.label, taxa)))
    style.legend(figure, looks)
    return Drawing(figure, scores)


def _bars(axes: Axes, begin_s: pd.Series, end_s: pd.Series, level: int, colour: str) -> None:
    """Stretches of time, in rows from the panel's top."""
    spans = list(zip(begin_s, end_s - begin_s, strict=True))
    place = (1 - _BAR_HEIGHT * (1.3 * level + 1.3), _BAR_HEIGHT)
    axes.broken_barh(spans, place, transform=axes.get_xaxis_transform(), facecolor=colour, linewidth=0)


def _show_excerpt(axes: Axes, recording: Recording, calls: pd.DataFrame, middle_s: float) -> pd.DataFrame:
    """Draw the stretch around ``middle_s``, and return the calls in it."""
    labelled = calls.dropna(subset="labelled_begin_s")
    typical_s = float((labelled["labelled_end_s"] - labelled["labelled_begin_s"]).median())
    length_s = min(_EXCERPT_CALLS * typical_s, recording.duration_s)
    begin_s = float(np.clip(middle_s - length_s / 2, 0, recording.duration_s - length_s))
    start, stop = round(begin_s * recording.rate), round((begin_s + length_s) * recording.rate)
    highest_hz = calls["labelled_high_hz"].fillna(calls["high_hz"]).quantile(0.9)
    top_hz = float(np.fmin(1.5 * highest_hz, recording.rate / 2))
    samples = recording.read(start, stop)[0]
    style.show_spectrogram(axes, samples, recording.rate, typical_s / _WINDOWS_PER_CALL, top_hz, begin_s)
    axes.set_ylim(0, axes.get_ylim()[1] / (1 - 3 * _BAR_HEIGHT))
    _bars(axes, labelled["labelled_begin_s"], labelled["labelled_end_s"], 0, "black")
    for outcome, colour in _OUTCOME_COLOURS.items():
        found = calls[calls["outcome"] == outcome]
        _bars(axes, found["begin_s"], found["end_s"], 1, colour)
    return calls[calls["labelled_begin_s"].fillna(calls["begin_s"]).between(begin_s, begin_s + length_s)]


def _examples_figure(calls: pd.DataFrame, recordings: pd.DataFrame, seed: int) -> Drawing | str:
    calls = calls[calls["search"] == UNAIDED]
    readable = recordings[(recordings["search"] == UNAIDED) & (recordings["error"] == "")]
    labelled = calls.dropna(subset="labelled_begin_s").merge(readable, on=["taxon", "file"])
    if labelled.empty:
        return _NO_BOXES
    drawn = labelled.groupby("taxon", sort=False).sample(1, random_state=seed)
    figure, axes = style.panels(len(drawn), 1, 1.5)
    shown = []
    for panel, (_, call) in zip(axes, drawn.iterrows(), strict=True):
        recording = Recording(call["path"], call["time_expansion"], overrule=True)
        own = calls[(calls["taxon"] == call["taxon"]) & (calls["file"] == call["file"])]
        shown.append(_show_excerpt(panel, recording, own, call["labelled_begin_s"]))
        panel.set(ylabel="Frequency (kHz)", title=f"{style.label(call['taxon'])}: {call['file']}")
    axes[-1].set_xlabel("Time (s)")
    colours = {"labelled": "black", **{f"found, {outcome}": c for outcome, c in _OUTCOME_COLOURS.items()}}
    style.legend(figure, {name: {"color": colour, "marker": "s"} for name, colour in colours.items()})
    return Drawing(figure, pd.concat(shown))


def _sentence(taxon: str, scores: pd.DataFrame) -> str:
    by_search = scores.set_index("search")

    def f1(search: str) -> str:
        return wording.in_sentence(*by_search.loc[search, ["f1", "f1_ci_low", "f1_ci_high"]])

    unaided = by_search.loc[UNAIDED]
    sentence = (
        f"In {taxon}, the finder finds {unaided['n_right']} of {unaided['n_labelled']} calls, and "
        f"{unaided['n_found'] - unaided['n_right']} more that have no box"
    )
    if pd.notna(unaided["f1"]):
        sentence += f": an F1 of {f1(UNAIDED)}"
    return f"{sentence}. Given examples, it scores {f1(LIKE)}." if LIKE in by_search.index else f"{sentence}."


def draw(
    gallery: Gallery,
    scores: pd.DataFrame,
    calls: pd.DataFrame,
    recordings: pd.DataFrame,
    problems: pd.DataFrame,
    seed: int,
) -> None:
    """The tables are those of ``finding/``; ``recordings`` also has each one's ``path`` and ``time_expansion``."""
    caption = (
        "Precision is the share of found calls that are right, recall the share of labelled calls that are found, and "
        "F1 their harmonic mean. Intervals are 95%, over groups. Examples come from other groups than the one scored."
    )
    if len(scores):
        table = scores[["taxon", "search", "n_groups", "n_labelled"]].copy()
        for score, title in _TITLES.items():
            table[title] = [
                wording.in_cell(*row) for row in scores[[score, f"{score}_ci_low", f"{score}_ci_high"]].to_numpy()
            ]
        gallery.answer([_sentence(str(name), own) for name, own in scores.groupby("taxon", sort=False)], caption, table)
        caveats = {
            "Recordings without a group count as independent, so the intervals are optimistic for": "n_ungrouped > 0",
            "With one group there is no interval, and no other to draw examples from": "n_groups == 1",
            "Two groups are too few for an interval": "n_groups == 2",
            "The finder failed on some recordings, whose calls count as missed": "n_failed > 0",
        }
        for text, condition in caveats.items():
            if taxa := ", ".join(scores.query(condition)["taxon"].unique()):
                gallery.note(f"{text}: {taxa}.")
    if taxa := ", ".join(problems["taxon"].unique()):
        gallery.note(f"Some recordings or boxes could not be scored; see Problems: {taxa}.")
    gallery.figure("scores", "Scores", caption, _scores_figure(scores) if len(scores) else _NO_BOXES)
    caption = "The unaided search, around a random labelled call of each taxon."
    gallery.figure("examples", "Examples", caption, _examples_figure(calls, recordings, seed))
    gallery.table(None, "Problems", "What was not read or searched; finding/problems.csv lists it all.", problems)
