"""From a table of calls and their contours to shapes, clusters and a test of the groups."""

import difflib
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from biopitch.analysis.comparing.clusters import Clusters, cluster_calls, map_calls
from biopitch.analysis.comparing.discrimination import Discrimination, discriminate
from biopitch.analysis.comparing.question import FEWEST_CALLS, MOST_GROUPS, SHAPE, Question
from biopitch.analysis.comparing.shapes import FEWEST_FRAMES, contour_shape, dtw_distances
from biopitch.core.arrays import Bools, Floats, Ints
from biopitch.core.contour import Contour
from biopitch.core.errors import InputError

# These are skewed, and vary more in groups where they are large, while the discriminant pools the groups' spreads.
LOGGED = re.compile(r"f0_\w+_hz|duration_s|voiced_s")
ROOTED = re.compile(r"fm_\w+_per_s|n_inflections")  # as these can be 0
COPY_OF = "a copy of "  # begins the reason for leaving out a call that is there twice


@dataclass(frozen=True)
class Comparison:
    """``calls`` keeps the index of the whole table. Shapes and what follows from them cover only ``with_shape``."""

    question: Question
    calls: pd.DataFrame
    left_out: pd.DataFrame  # file, selection, group, reason
    has_shape: Bools  # for each call; a test on other measures also takes calls without a pitch
    shapes_hz: Floats
    distances: Floats  # in cents, condensed
    clusters: Clusters | None  # None if too few calls have a shape
    positions: Floats  # on the map
    group_names: list[str]  # none without a column to compare by
    groups: Ints  # indexes of those names
    discrimination: Discrimination | None

    @property
    def with_shape(self) -> pd.DataFrame:
        return self.calls[self.has_shape]

    @property
    def in_doubt(self) -> pd.Series:
        """The calls that have a reason to be doubted, and that nobody has reviewed."""
        return self.calls["reason"].ne("") & self.calls["review"].eq("")


def compare_calls(
    calls: pd.DataFrame,
    contour_of: Callable[[int], Contour],
    question: Question,
    fingerprints: Mapping[str, str] | None = None,
) -> Comparison:
    """Compare the calls of a table like calls.csv, given a function from its index to their contours.

    ``fingerprints`` of the recordings, by ``file``, show which are copies of another.

    Raises
    ------
    InputError
        If a column is missing, or there are too many or too few calls or groups.
    """
    _require_columns(calls, question)
    group = column_as_names(calls, question.by)
    unit = column_as_names(calls, question.within) if question.within else pd.Series(calls.index, calls.index)

    reason = _reasons_in_table(calls, question)
    reason.update(_copied_calls(calls[reason == ""], fingerprints or {}, group))
    question.require_within_limits(int((reason == "").sum()))
    shapes_hz = {}
    for row in calls.index[(reason == "") & (calls["status"] == "ok")]:
        contour = contour_of(row)
        if contour.voiced.sum() >= FEWEST_FRAMES:
            shapes_hz[row] = contour_shape(contour, question.n_points)
        elif question.needs_shape:
            reason[row] = f"fewer than {FEWEST_FRAMES} voiced frames"
    if question.by:
        # Holding out a group's only unit would leave nothing to learn the group from.
        units_in_group = unit[reason == ""].groupby(group).transform("nunique")
        reason[units_in_group.index[units_in_group < 2]] = f"its group has only one {question.unit}"

    kept = reason == ""
    _require_enough(reason, group[kept], question)
    has_shape = calls.index[kept].isin(shapes_hz)
    shapes = np.array([shapes_hz[row] for row in calls.index[kept][has_shape]]).reshape(-1, question.n_points)
    can_cluster = len(shapes) >= max(FEWEST_CALLS, question.n_clusters or 0)
    group_names = sorted(set(group[kept]) - {""}, key=natural_order)
    groups = pd.Index(group_names).get_indexer(pd.Index(group[kept]))
    discrimination = None
    if question.by:
        discrimination = discriminate(
            _features(calls[kept], shapes, question),
            groups,
            pd.factorize(unit[kept])[0],
            n_permutations=question.n_permutations,
            seed=question.seed,
        )
    distances = dtw_distances(shapes)
    return Comparison(
        question=question,
        calls=calls[kept],
        left_out=calls[["file", "selection"]].assign(group=group, reason=reason)[~kept],
        has_shape=has_shape,
        shapes_hz=shapes,
        distances=distances,
        clusters=cluster_calls(distances, question.n_clusters) if can_cluster else None,
        positions=map_calls(distances) if can_cluster else np.empty((0, 2)),
        group_names=group_names,
        groups=groups,
        discrimination=discrimination,
    )


def natural_order(name: str) -> tuple[str, str]:
    """A sort key that puts "bird 2" before "bird 10"."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold()), name


def column_as_names(calls: pd.DataFrame, column: str | None) -> pd.Series:
    """A column as text, empty where it is missing."""
    if column is None:
        return pd.Series("", calls.index)
    if pd.api.types.is_numeric_dtype(calls[column]):
        return calls[column].map(lambda value: "" if pd.isna(value) else f"{value:.12g}")
    return calls[column].fillna("").str.strip()


def _numbers(calls: pd.DataFrame, column: str) -> pd.Series:
    """A measure on the scale that the discriminant sees; NaN where it has no value."""
    values = pd.to_numeric(calls[column], errors="coerce").astype(float)
    values = values.where(np.isfinite(values))
    if LOGGED.fullmatch(column):
        return values.where(values > 0).transform(np.log2)
    return values.abs().transform(np.sqrt) if ROOTED.fullmatch(column) else values


def _features(calls: pd.DataFrame, shapes_hz: Floats, question: Question) -> Floats:
    shape = [np.log2(shapes_hz)] if SHAPE in question.measures else []
    return np.column_stack([*shape, *(_numbers(calls, column) for column in question.columns)])


def _reasons_in_table(calls: pd.DataFrame, question: Question) -> pd.Series:
    """For each row, the first reason to leave it out; empty for none."""
    tests = {
        "rejected in review": calls["review"] == "rejected",
        "failed": calls["status"] == "failed",
        "no call in the recording": calls["begin_s"].isna(),
        "unvoiced": (calls["status"] != "ok") & question.needs_shape,
        # A contour that a person accepted or corrected no longer rests on the tracker's word.
        f"reliability below {question.min_reliability:g}": (calls["reliability"] < question.min_reliability)
        & (calls["review"] == ""),
    }
    for column in filter(None, [question.by, question.within]):
        tests[f"no {column}"] = column_as_names(calls, column) == ""
    for column in question.columns if question.by else []:
        tests[f"no number in {column}"] = _numbers(calls, column).isna()
    return pd.Series(np.select(list(tests.values()), list(tests), ""), calls.index, dtype=object)


def _copied_calls(calls: pd.DataFrame, fingerprints: Mapping[str, str], group: pd.Series) -> pd.Series:
    """Why to leave out each call that another name of its recording also holds. Of one group's, the first stays."""
    if calls.empty:
        return pd.Series(dtype=object)
    audio = calls["file"].map(lambda file: fingerprints.get(file) or file)
    places = calls.reindex(columns=["begin_s", "end_s", "channel"])
    same_call = calls.assign(_group=group).groupby([audio, *(places[name] for name in places)], dropna=False)
    first_file = same_call["file"].transform("first")
    reason = (COPY_OF + first_file.astype(str)).where(first_file != calls["file"])
    is_disputed = (same_call["file"].transform("nunique") > 1) & (same_call["_group"].transform("nunique") > 1)
    return reason.mask(is_disputed, COPY_OF + "a recording in another group").dropna()


def _require_columns(calls: pd.DataFrame, question: Question) -> None:
    for column in [question.by, question.within, *question.columns]:
        if column is not None and column not in calls:
            by_lower_case = {name.lower(): name for name in calls.columns}
            near = difflib.get_close_matches(column.lower(), by_lower_case, n=1)
            advice = (
                f"Did you mean {by_lower_case[near[0]]!r}?"
                if near
                else "To add species, individual or site, give a table of them with --metadata."
            )
            raise InputError(f"{question.nouns}.csv has no column {column!r}. {advice}")
    if question.by in question.columns:
        raise InputError(f"{question.by} cannot be both the groups and a measure that tells them apart")


def _require_enough(reason: pd.Series, groups: pd.Series, question: Question) -> None:
    counts = reason[reason != ""].value_counts()
    left_out = "; left out: " + ", ".join(f"{count} ({why})" for why, count in counts.items()) if len(counts) else ""
    if question.by and groups.nunique() < 2:
        raise InputError(
            f"a test needs two groups of {question.by} with at least two {question.units} each, "
            f"and there {'is one' if groups.nunique() else 'are none'}{left_out}"
        )
    if groups.nunique() > MOST_GROUPS:
        raise InputError(f"{question.by} has {groups.nunique():,} groups, more than the limit of {MOST_GROUPS}")
    if len(groups) < (fewest := max(FEWEST_CALLS, question.n_clusters or 0)):
        raise InputError(f"this comparison needs at least {fewest} {question.nouns}, and has {len(groups)}{left_out}")
