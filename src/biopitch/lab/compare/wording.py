"""A comparison in words: the answer, and a paragraph for a methods section."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from biopitch.analysis.comparing.comparison import LOGGED, ROOTED, Comparison
from biopitch.analysis.comparing.discrimination import Discrimination
from biopitch.analysis.comparing.question import SHAPE, Question
from biopitch.analysis.comparing.shapes import WARP_SHARE
from biopitch.core.version import __version__
from biopitch.lab.compare.cautions import SIGNIFICANT, dependence_cautions, other_cautions
from biopitch.lab.compare.equipment import confounds
from biopitch.lab.compare.tables import left_out_by_group

_LISTED_GROUPS = 30
_MEASURE_WORDS = {
    SHAPE: "the shape",
    "duration_s": "duration",
    "voiced_s": "voiced time",
    "f0_05pc_hz": "5th-percentile F0",
    "f0_median_hz": "median F0",
    "f0_95pc_hz": "95th-percentile F0",
    "fm_med_oct_per_s": "median FM rate",
    "fm_95pc_oct_per_s": "95th-percentile FM rate",
    "n_inflections": "the number of inflections",
    "f0_min_hz": "lowest F0",
    "f0_max_hz": "highest F0",
    "n_calls": "the number of calls",
    "calls_per_s": "calls per second",
    "interval_s": "interval between calls",
    "f0_trend_oct_per_s": "the trend in F0",
}
# Kaufman and Rousseeuw's reading of the mean silhouette width.
_WEAK_SILHOUETTE, _NO_SILHOUETTE = 0.5, 0.25


class Words(NamedTuple):
    answer: str  # one short sentence
    evidence: str
    cautions: list[str]
    left_out: str
    left_out_by_group: list[str]  # a line for each group that lost calls
    clusters: str
    methods: str


def put_in_words(
    comparison: Comparison,
    user_columns: Sequence[str],
    tracked_by: str = __version__,
    equipment: pd.DataFrame | None = None,
) -> Words:
    """``tracked_by`` is the version of biopitch that measured the calls, and ``equipment`` is ``equipment_of`` them."""
    question, test = comparison.question, comparison.discrimination
    dependence = dependence_cautions(comparison, user_columns)
    confounded = confounds(comparison, user_columns, equipment)
    methods = [_left_out_methods(comparison), _cluster_methods(comparison)]
    if test is None:
        answer = f"{len(comparison.calls):,} {question.nouns} were compared by the shape of their contours."
        evidence = "To test whether individuals, sites or species differ, add --by COLUMN."
    else:
        answer = _answer(question, test, list(confounded), in_doubt=bool(dependence))
        evidence = _evidence(question, test)
        methods.insert(1, _test_methods(question, test))
        if confounded:
            methods.insert(2, f"The groups were confounded with the {_listed(list(confounded))}.")
    return Words(
        answer=answer,
        evidence=evidence,
        cautions=[*dependence, *confounded.values(), *other_cautions(comparison, tracked_by)],
        left_out=_left_out(comparison),
        left_out_by_group=_left_out_by_group(comparison) if test else [],
        clusters=_clusters(comparison),
        methods=" ".join(filter(None, methods)),
    )


def p_text(p_value: float) -> str:
    """Two significant digits, or more where rounding would hide which side of the threshold it lies on."""
    return f"{p_value:.4g}" if f"{p_value:.2g}" == f"{SIGNIFICANT:.2g}" else f"{p_value:.2g}"


def _answer(question: Question, test: Discrimination, confounded: Sequence[str], *, in_doubt: bool) -> str:
    if test.smallest_p > SIGNIFICANT:
        return f"These data cannot show whether {question.nouns} differ by {question.by}."
    if test.p_value > SIGNIFICANT or test.accuracy <= test.chance:
        return f"There is no evidence that {question.nouns} differ by {question.by}."
    if in_doubt:
        return f"{question.nouns.title()} seem to differ by {question.by}, but this test may overstate it."
    if confounded:
        return f"{question.nouns.title()} differ by {question.by}, or by the {confounded[0]} that goes with it."
    return f"{question.nouns.title()} differ by {question.by}."


def _interval(test: Discrimination) -> str:
    low, high = test.accuracy_interval
    return f"95% interval {low:.0%} to {high:.0%}"


def _evidence(question: Question, test: Discrimination) -> str:
    unseen = (
        f"{question.nouns.title()} from {question.units} that were"
        if question.within
        else f"{question.nouns.title()} that were"
    )
    text = (
        f"{unseen} held out of training were assigned to the right one of {test.design.n_groups} groups "
        f"{test.accuracy:.0%} of the time ({_interval(test)}), where chance gives {test.chance:.0%} "
        f"(p = {p_text(test.p_value)})."
    )
    if test.exact:
        text += (
            f" The groups can be arranged over {test.design.n_units} {question.units} "
            f"in only {len(test.permuted) + 1} ways, so p cannot fall below {p_text(test.smallest_p)}."
        )
    elif test.p_value == test.smallest_p:
        text += f" None of {len(test.permuted):,} permutations did as well."
    if test.smallest_p > SIGNIFICANT:
        text += f" That is too few for a test at {SIGNIFICANT:g}"
        text += f": more {question.units} are needed, not more {question.nouns} of each." if question.within else "."
    elif test.p_value > SIGNIFICANT:
        text += " This does not show that the groups are alike."
    return text


def _reasons(comparison: Comparison) -> str:
    return "; ".join(f"{why}: {count:,}" for why, count in comparison.left_out["reason"].value_counts().items())


def _left_out(comparison: Comparison) -> str:
    used, lost = len(comparison.calls), len(comparison.left_out)
    if not lost:
        return f"All {used:,} {comparison.question.nouns} were used."
    return f"{used:,} {comparison.question.nouns} were used, and {lost:,} left out ({_reasons(comparison)})."


def _left_out_by_group(comparison: Comparison) -> list[str]:
    lines = [
        f"  {group or '(no group)'}: " + ", ".join(rows["n_calls"].astype(str) + " (" + rows["reason"] + ")")
        for group, rows in left_out_by_group(comparison).groupby("group", sort=False)
    ]
    more = [f"  and {len(lines) - _LISTED_GROUPS} more groups; see left_out.csv"] if len(lines) > _LISTED_GROUPS else []
    return lines[:_LISTED_GROUPS] + more


def _clusters(comparison: Comparison) -> str:
    if comparison.clusters is None:
        return f"Too few {comparison.question.nouns} have a pitch for their contours to be drawn or clustered."
    count, width = comparison.clusters.count, comparison.clusters.silhouette
    if count == 1:
        return "The contours were kept as one cluster."
    text = f"The contours were split into {count} clusters"
    if math.isnan(width):  # every call is a cluster of its own
        return f"{text}."
    how = "" if width > _WEAK_SILHOUETTE else ", which overlap" if width > _NO_SILHOUETTE else ", which hardly differ"
    return f"{text}{how} (mean silhouette width {width:.2f})."


def _left_out_methods(comparison: Comparison) -> str:
    lost, n_corrected = len(comparison.left_out), int((comparison.calls["review"] == "corrected").sum())
    question = comparison.question
    text = f"We compared {len(comparison.calls):,} {question.nouns} in biopitch {__version__}"
    text += f" (those of at least {question.min_calls} calls)" if question.min_calls > 1 else ""
    text += f", after leaving out {lost:,} ({_reasons(comparison)})" if lost else ""
    text += f"; {n_corrected:,} of their contours had been corrected in review" if n_corrected else ""
    text += f". Of those used, {comparison.in_doubt.sum():,} were flagged as doubtful and had not been reviewed"
    if n_pitchless := int((~comparison.has_shape).sum()):
        text += f", and {n_pitchless:,} had no pitch, and so count in the test but not among the shapes"
    return (
        f"{text}. A {question.noun}'s shape was its log F0 at {question.n_points} evenly spaced points, "
        "with unvoiced gaps closed up."
    )


def _measures(measures: Sequence[str]) -> str:
    by_scale: dict[str, list[str]] = {"": [], "the logarithm of ": [], "the square root of ": []}
    for name in measures:
        scale = (
            "the logarithm of " if LOGGED.fullmatch(name) else "the square root of " if ROOTED.fullmatch(name) else ""
        )
        by_scale[scale].append(_MEASURE_WORDS.get(name, name))
    return "; ".join(scale + _listed(names) for scale, names in by_scale.items() if names)


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _test_methods(question: Question, test: Discrimination) -> str:
    by, unit, units, design = question.by, question.unit, question.units, test.design
    if question.within is None:
        folds = f"stratified by group, with {question.nouns} taken as independent"
        shuffle = f"among {question.nouns}"
    else:
        folds = f"that kept all {question.nouns} of each of the {design.n_units:,} {units} together"
        shuffle = {
            "crossed": f"within each {unit}, keeping its {question.nouns} of one group together (a crossed design",
            "partly crossed": f"among and within {units}, keeping each one's {question.nouns} of one group together "
            "(a partly crossed design",
        }.get(design.kind, f"among whole {units} (a nested design")
        shuffle += ", after Mundry & Sommer 2007, Animal Behaviour 74: 965–976)"
    tried = f"all {len(test.permuted):,} other arrangements" if test.exact else f"{len(test.permuted):,} permutations"
    return (
        f"Differences by {by} ({design.n_groups} groups) were tested by linear discriminant analysis, with equal "
        f"priors and a shrunken covariance, of {_measures(question.measures)}. "
        f"Accuracy was measured by {design.n_folds}-fold cross-validation {folds}, and averaged with equal weight "
        f"for each group{f' and for each {unit} in it' if question.within else ''}. "
        f"It was compared with {tried} of the groups {shuffle}, with seed {question.seed}: "
        f"accuracy {test.accuracy:.1%} (Wilson's {_interval(test)}, over {units}), chance {test.chance:.1%}, "
        f"p = {p_text(test.p_value)}."
    )


def _cluster_methods(comparison: Comparison) -> str:
    if comparison.clusters is None:
        return ""
    count = comparison.clusters.count
    chosen = "" if comparison.question.n_clusters else ", the number with the highest mean silhouette width"
    return (
        f"Distances between shapes were found by dynamic time warping, limited to {WARP_SHARE:.0%} of a "
        f"{comparison.question.noun}. They were mapped by classical multidimensional scaling, and grouped by Ward's "
        f"method into {count} cluster{'s' if count > 1 else ''}{chosen}."
    )
