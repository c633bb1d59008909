"""A comparison's tables."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.distance import squareform

from biopitch.analysis.comparing.clusters import Clusters
from biopitch.analysis.comparing.comparison import Comparison, column_as_names, natural_order
from biopitch.analysis.comparing.discrimination import Discrimination
from biopitch.analysis.comparing.effects import Effect, group_effects
from biopitch.io.files import atomic_write
from biopitch.io.output import as_text

DESCRIBED = {  # the measures whose medians describe a group, with their headings on the page
    "call": {
        "f0_median_hz": "Median F0 (Hz)",
        "f0_05pc_hz": "Low F0 (Hz)",
        "f0_95pc_hz": "High F0 (Hz)",
        "duration_s": "Duration (s)",
        "fm_med_oct_per_s": "FM (octaves/s)",
    },
    "bout": {
        "f0_median_hz": "Median F0 (Hz)",
        "f0_min_hz": "Lowest F0 (Hz)",
        "f0_max_hz": "Highest F0 (Hz)",
        "duration_s": "Duration (s)",
        "calls_per_s": "Calls per second",
        "interval_s": "Interval between calls (s)",
    },
}


def _names_of_calls(calls: pd.DataFrame) -> pd.DataFrame:
    return calls[["file", "selection"]].reset_index(drop=True)


def shapes_table(comparison: Comparison, clusters: Clusters) -> pd.DataFrame:
    n_points = comparison.question.n_points
    columns = [f"f0_{point:0{len(str(n_points))}}_hz" for point in range(1, n_points + 1)]
    shapes = pd.DataFrame(comparison.shapes_hz.round(3), columns=columns)
    return _names_of_calls(comparison.with_shape).assign(cluster=clusters.labels).join(shapes)


def map_table(comparison: Comparison, clusters: Clusters) -> pd.DataFrame:
    across, up = comparison.positions.astype(float).round(1).T + 0.0  # no negative zero
    return _names_of_calls(comparison.with_shape).assign(cluster=clusters.labels, x_cents=across, y_cents=up)


def discrimination_table(comparison: Comparison, test: Discrimination, cautions: Sequence[str]) -> pd.DataFrame:
    row = {
        "by": comparison.question.by,
        f"n_{comparison.question.nouns}": len(comparison.calls),
        "accuracy": round(test.accuracy, 4),
        "chance": round(test.chance, 4),
        "p_value": round(test.p_value, 8),
        "smallest_p": round(test.smallest_p, 8),
        "within": comparison.question.within,
        "design": test.design.kind,
        "n_groups": test.design.n_groups,
        "n_units": test.design.n_units,
        "n_left_out": len(comparison.left_out),
        "n_permutations": len(test.permuted),
        "seed": comparison.question.seed,
        "cautions": " ".join(cautions),
        "accuracy_ci_low": round(test.accuracy_interval[0], 4),
        "accuracy_ci_high": round(test.accuracy_interval[1], 4),
        "n_in_doubt": int(comparison.in_doubt.sum()),
    }
    return pd.DataFrame([row])


def assignments_table(comparison: Comparison, test: Discrimination) -> pd.DataFrame:
    names = np.array(comparison.group_names, dtype=object)
    units = column_as_names(comparison.calls, comparison.question.within).to_numpy()
    return _names_of_calls(comparison.calls).assign(
        unit=units, group=names[comparison.groups], assigned=names[test.predicted]
    )


def groups_table(comparison: Comparison, test: Discrimination) -> pd.DataFrame:
    """Each group's size, its share of calls assigned rightly, and the medians of its calls."""
    table = pd.DataFrame(
        {
            "group": comparison.group_names,
            f"n_{comparison.question.nouns}": np.bincount(comparison.groups),
            "n_units": np.bincount(test.design.group_of_cell),
            "accuracy": np.diag(test.confusion).round(4),
        }
    )
    return table.join(comparison.calls[list(DESCRIBED[comparison.question.noun])].groupby(comparison.groups).median())


def effects_table(comparison: Comparison, test: Discrimination) -> pd.DataFrame:
    """For each measure of the test, each group against the others. Of two groups, the first tells all."""
    names = comparison.group_names
    rows = []
    for measure in comparison.question.columns:
        effects = group_effects(pd.to_numeric(comparison.calls[measure]).to_numpy(float), test.design)
        if len(names) == 2:
            rows.append((measure, *names, *effects[0]))
        else:
            rows += [(measure, name, "the others", *effect) for name, effect in zip(names, effects, strict=True)]
    return pd.DataFrame(rows, columns=["measure", "group", "against", *Effect._fields])


def left_out_by_group(comparison: Comparison) -> pd.DataFrame:
    """The number of calls left out, for each group and reason."""
    counts = comparison.left_out.groupby(["group", "reason"]).size().reset_index(name="n_calls")
    return counts.sort_values("group", key=lambda names: names.map(natural_order), kind="stable")


def write_distances(path: Path, comparison: Comparison) -> None:
    """A square table: ``file``, ``selection``, then a column for each call, in the order of the rows.

    Written line by line, as pandas takes a minute over 5,000 columns.
    """
    names = _names_of_calls(comparison.with_shape).to_numpy().tolist()
    numbers = ",%.1f" * len(names) + "\n"
    with atomic_write(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        file.write(_cells(["file", "selection", *(f"{name}#{selection}" for name, selection in names)]) + "\n")
        for name, row in zip(names, squareform(comparison.distances.astype("f4")), strict=True):
            file.write(_cells(name) + numbers % tuple(row.tolist()))


def _cells(texts: Sequence[str]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(map(as_text, texts))
    return line.getvalue().removesuffix("\r\n")
