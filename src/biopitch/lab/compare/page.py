"""A comparison's figures, and the page that holds them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from biopitch.analysis.comparing.clusters import Clusters
from biopitch.analysis.comparing.comparison import Comparison
from biopitch.analysis.comparing.discrimination import Discrimination
from biopitch.analysis.drawing.comparison import (
    MOST_IN_LEGEND,
    MOST_LINES,
    MOST_PANELS,
    contours_figure,
    discrimination_figure,
    map_figure,
)
from biopitch.analysis.drawing.sheet import SHEET_COLUMNS, contact_sheet
from biopitch.analysis.drawing.style import figure_bytes
from biopitch.core.errors import InputError
from biopitch.io.pages.page import data_uri, render
from biopitch.lab.compare import tables
from biopitch.lab.compare.wording import Words
from biopitch.lab.plot import Choices, panels_of, views_of
from biopitch.results.folder import Results

_LISTED_ROWS = 500
_SCREEN_DOTS_PER_INCH = 150
_CLUSTERS_WITH_EXAMPLES = 12


class _Table(NamedTuple):
    columns: list[str]
    rows: list[list[str]]
    n_rows: int


def draw_figures(comparison: Comparison, results: Results) -> tuple[dict[str, Figure], list[str]]:
    """The figures by name, and why any is missing."""
    by, clusters, names = comparison.question.by, comparison.clusters, comparison.group_names
    figures = {}
    if by and comparison.discrimination:
        figures["discrimination"] = discrimination_figure(comparison.discrimination, names, by)
    if clusters is None:
        return figures, []
    numbers = [str(label) for label in range(1, clusters.count + 1)]
    colourings = [("cluster", clusters.labels - 1, numbers)]
    if by:
        groups = comparison.groups[comparison.has_shape]
        figures["groups"] = contours_figure(comparison.shapes_hz, groups, names)
        if len(names) <= MOST_IN_LEGEND:
            colourings.append((by, groups, names))
    figures["map"] = map_figure(comparison.positions, colourings)
    figures["clusters"] = contours_figure(comparison.shapes_hz, clusters.labels - 1, [f"Cluster {n}" for n in numbers])
    try:
        figures["examples"] = _examples(comparison, clusters, results)
    except InputError as error:
        return figures, [f"No examples were drawn: {error}"]
    return figures, []


def _examples(comparison: Comparison, clusters: Clusters, results: Results) -> Figure:
    """A row of the most typical calls for each cluster, those that are in no doubt first."""
    in_doubt = comparison.in_doubt[comparison.has_shape].tolist()
    typical = [
        (label, int(comparison.with_shape.index[call]))
        for label in range(1, min(clusters.count, _CLUSTERS_WITH_EXAMPLES) + 1)
        for call in sorted(clusters.typical(label), key=lambda call: in_doubt[call])[:SHEET_COLUMNS]
    ]
    rows = [row for _, row in typical]
    panels = panels_of(results, rows, views_of(results, rows, Choices()), Choices())
    return contact_sheet(
        [
            panel._replace(title=[f"Cluster {label}", *panel.title])
            for (label, _), panel in zip(typical, panels, strict=True)
        ]
    )


def _picture(figure: Figure) -> str:
    """As a picture, a figure's text is never part of the page."""
    return data_uri(figure_bytes([figure], "svg", dots_per_inch=_SCREEN_DOTS_PER_INCH), "image/svg+xml")


def comparison_page(
    comparison: Comparison, words: Words, figures: Mapping[str, Figure], notices: Sequence[str], tracking: str
) -> str:
    question, test = comparison.question, comparison.discrimination
    left_out = tables.left_out_by_group(comparison)
    left_out = left_out.assign(group=left_out["group"].replace("", "(none)"))
    left_out.columns = pd.Index([question.by or "", "Reason", question.nouns.title()])
    return render(
        "compare.html",
        title=words.answer,
        words=words,
        question=question,
        figures={name: _picture(figure) for name, figure in figures.items()},
        notices=notices,
        tracking=tracking,
        groups=_groups(comparison) if test else None,
        clusters=_clusters_by_group(comparison, comparison.clusters) if test and comparison.clusters else None,
        effects=_effects(comparison, test) if test and question.columns else None,
        left_out=_listed(left_out if test else left_out.iloc[:, 1:]),
        n_doubtful=int(comparison.in_doubt.sum()),
        n_groups=len(comparison.group_names),
        most_lines=MOST_LINES,
        most_panels=MOST_PANELS,
    )


def _listed(table: pd.DataFrame) -> _Table:
    return _Table(list(table.columns), table[:_LISTED_ROWS].astype(str).to_numpy().tolist(), len(table))


def _digits(value: float) -> str:
    return "" if np.isnan(value) else f"{value:,.0f}" if abs(value) >= 100 else f"{value:#.3g}"


def _groups(comparison: Comparison) -> _Table:
    assert comparison.discrimination
    question, table = comparison.question, tables.groups_table(comparison, comparison.discrimination)
    columns = [
        table["group"].rename(question.by),
        table[f"n_{question.nouns}"].rename(question.nouns.title()),
        *([table["n_units"].rename(question.units[0].upper() + question.units[1:])] if question.within else []),
        table["accuracy"].map("{:.0%}".format).rename("Assigned correctly"),
        *(table[name].map(_digits).rename(heading) for name, heading in tables.DESCRIBED[question.noun].items()),
    ]
    return _listed(pd.concat(columns, axis=1))


def _effects(comparison: Comparison, test: Discrimination) -> _Table:
    table = tables.effects_table(comparison, test)
    intervals = [
        f"{_digits(low)} to {_digits(high)}" if low < high else f"{comparison.question.units} too few or too alike"
        for low, high in zip(table["ci_low"], table["ci_high"], strict=True)
    ]
    columns = {
        "Measure": table["measure"],
        "Group": table["group"],
        "Against": table["against"],
        "Mean": table["mean"].map(_digits),
        "Difference": table["difference"].map(_digits),
        "95% interval": intervals,
        "Cohen's d": table["standardised_difference"].map(_digits),
    }
    return _listed(pd.DataFrame(columns))


def _clusters_by_group(comparison: Comparison, clusters: Clusters) -> _Table:
    counts = pd.crosstab(comparison.groups[comparison.has_shape], clusters.labels).iloc[:, :MOST_PANELS]
    counts = counts.reindex(range(len(comparison.group_names)), fill_value=0).add_prefix("Cluster ")
    counts.insert(0, comparison.question.by, comparison.group_names, allow_duplicates=True)
    return _listed(counts)
