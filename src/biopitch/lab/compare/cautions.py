"""What a reader must know before trusting a comparison's p-value."""

from collections.abc import Iterator, Sequence

import pandas as pd

from biopitch.analysis.comparing.comparison import COPY_OF, ROOTED, Comparison, column_as_names

SIGNIFICANT = 0.05
_UNEVEN_LOSS = 0.25  # the difference between two groups' shares of calls left out that is worth a word
_LOOKS_MISSING = {"na", "n/a", "nan", "null", "unknown", "?", "-"}


def dependence_cautions(comparison: Comparison, user_columns: Sequence[str]) -> list[str]:
    """Signs that the units which the test took as independent are not."""
    question, calls = comparison.question, comparison.calls
    if comparison.discrimination is None:
        return []
    found = []
    shared = calls["file"].duplicated(keep=False)
    if question.by == "file" and not question.within:
        found.append("Each group is one recording, so a difference may belong to the recordings, not the animals.")
    elif shared.any() and not question.within:
        recordings_per_group = calls["file"].groupby(comparison.groups).nunique()
        advice = (
            "Add --within with the column that names the individual or, if individuals are the groups, --within file."
            if (recordings_per_group > 1).sum() > 1
            else "The groups have too few recordings to tell a difference between them from one between recordings."
        )
        found.append(
            f"{shared.sum():,} of the {len(calls):,} {question.nouns} share a recording with another, yet the test "
            f"took every {question.noun} as independent. {question.nouns.title()} of one recording are alike, so the "
            f"p-value may be far too small. {advice}"
        )
    if larger := [column for column in user_columns if _gathers_units(comparison, column)]:
        found.append(
            f"The column {larger[0]} gathers {question.units} into sets inside the groups. If those of a set are "
            f"related, as an individual's are, the p-value may be far too small: use --within {larger[0]}."
        )
    return found


def _gathers_units(comparison: Comparison, column: str) -> bool:
    """Whether a column could be given as --within, and its values hold two or more whole units on average."""
    calls, within = comparison.calls, comparison.question.within
    table = pd.DataFrame(
        {
            "value": column_as_names(calls, column),
            "group": comparison.groups,
            "unit": column_as_names(calls, within) if within else calls.index,
        }
    )
    table = table[table["value"] != ""]
    return bool(
        (table.groupby("group")["value"].nunique() > 1).sum() > 1
        and table["value"].nunique() <= table["unit"].nunique() / 2
        and table.groupby("value")["group"].nunique().max() == 1
        and table.groupby("unit")["value"].nunique().max() == 1
    )


def other_cautions(comparison: Comparison, tracked_by: str) -> Iterator[str]:
    question, test = comparison.question, comparison.discrimination
    copies = comparison.left_out[comparison.left_out["reason"].str.startswith(COPY_OF)]
    if len(copies):
        yield (
            f"{copies['file'].iloc[0]} is {copies['reason'].iloc[0]}. {len(copies):,} {question.noun}(s) of such "
            "recordings are left out, so that none counts twice."
        )
    if test is None:
        return
    if tracked_by.startswith("0.1.") and any(map(ROOTED.fullmatch, question.columns)):
        yield (
            f"These {question.nouns} were measured by biopitch 0.1, whose FM rates and inflections vary with the "
            "sample rate. If the groups had different recorders, track them again."
        )
    if test.design.kind in ("crossed", "partly crossed") and question.within != "file":
        yield (
            f"Some {question.units} occur in more than one group, and each is taken as the same "
            f"{question.unit} throughout. If names were only reused, make them unique and run again."
        )
    for column in filter(None, [question.by, question.within]):
        yield from _doubtful_names(column, sorted(set(column_as_names(comparison.calls, column))))

    if n_copies := int(pd.DataFrame(comparison.shapes_hz).duplicated().sum()):
        yield (
            f"{n_copies:,} {question.noun}(s) have exactly the contour of another. If a recording or a box is there "
            f"twice, the test may have been trained on the {question.nouns} that it was scored on."
        )

    kept = column_as_names(comparison.calls, question.by).value_counts()
    lost = comparison.left_out["group"].value_counts().reindex(kept.index, fill_value=0)
    share_lost = lost / (lost + kept)
    if share_lost.max() - share_lost.min() > _UNEVEN_LOSS:
        yield (
            f"Groups lost unequal shares of their {question.nouns}, from {share_lost.min():.0%} "
            f"({share_lost.idxmin()}) to {share_lost.max():.0%} ({share_lost.idxmax()}). {question.nouns.title()} that "
            "are left out are rarely a random sample."
        )


def _doubtful_names(column: str, names: Sequence[str]) -> Iterator[str]:
    first_spelling: dict[str, str] = {}
    for name in names:
        plain = "".join(name.casefold().split())
        if plain in _LOOKS_MISSING:
            yield f"{name!r} is taken as a name in {column}. If it means that none is known, leave those cells empty."
        if first_spelling.setdefault(plain, name) != name:
            yield f"{first_spelling[plain]!r} and {name!r} are taken as two different names in {column}."
