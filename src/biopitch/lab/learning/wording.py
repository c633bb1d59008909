"""What a model learned from and how often it errs, in sentences for the terminal and for methods.txt."""

import pandas as pd

from biopitch.analysis.learning.validation import (
    FEWEST_OF_A_LABEL,
    FEWEST_UNWANTED,
    FEWEST_WANTED,
    DetectorScore,
    LabellerScore,
)

NO_LABEL = "(no label)"


def _held_out(*, are_recordings: bool) -> str:
    if are_recordings:
        return "In cross-validation over whole recordings"
    return (
        "In cross-validation within recordings, which were too few to hold out whole, so that new ones may fare worse"
    )


def of_detector(source: str, score: DetectorScore | None, *, were_chosen: bool) -> str:
    """``were_chosen`` says that an earlier model had picked the rows that the user judged."""
    learned = f"Which sounds are wanted, and how they are cut, was learned from {source}."
    if score is None:
        return f"{learned} These are too few to tell its error; that takes {FEWEST_WANTED} wanted calls."
    recall = f"recall was {score.n_right / score.n_wanted:.2f} ({score.n_right} of {score.n_wanted} calls)"
    if were_chosen:
        learned += " An earlier model had chosen those rows, so calls that it missed are not counted."
    sentence = f"{learned} {_held_out(are_recordings=score.are_recordings)}, {recall}"
    if score.n_wrong is None:
        return f"{sentence}. Precision is not known; that takes {FEWEST_UNWANTED} rejected sounds, or --all-marked."
    if not (n_rows := score.n_right + score.n_wrong):
        return f"{sentence}, and it found nothing."
    return (
        f"{sentence} and precision {score.n_right / n_rows:.2f} ({score.n_right} of {n_rows} rows), among those calls "
        "and sounds. A row was right if it shared half of their joint time with a wanted call."
    )


def of_labeller(
    column: str, labels: "pd.Series[str]", files: "pd.Series[str]", score: LabellerScore | None, is_metadata: bool
) -> str:
    learned = (
        f"The column predicted gives one of {labels.nunique()} labels of {column!r}, learned by linear discriminant "
        f"analysis from {len(labels):,} calls in {files.nunique():,} recording(s); a call unlike all of them got none."
    )
    if score is None:
        return f"{learned} These are too few to tell its error; that takes {FEWEST_OF_A_LABEL} calls of most labels."
    tested = f"{_held_out(are_recordings=score.are_recordings)}, balanced accuracy was {score.balanced_accuracy:.2f}."
    noisy = "Every call of a recording was taken to have its label, though other animals may call there too."
    return " ".join([learned, tested, *([noisy] if is_metadata else [])])


def confusion_table(score: LabellerScore) -> pd.DataFrame:
    """Held-out calls by the user's label (rows) and the model's (columns)."""
    table = pd.DataFrame.from_dict(score.confusion, orient="index").reindex(columns=[*score.confusion, ""])
    return table.fillna(0).astype(int).rename(columns={"": NO_LABEL})


def confusion_lines(score: LabellerScore) -> list[str]:
    """For a terminal: the labels are numbered, so that long names do not make wide columns."""
    table = confusion_table(score)
    right = pd.Series(table.to_numpy().diagonal(), table.index)
    shares = {"recall": right / table.sum(axis=1), "precision": right / table.sum().iloc[:-1].to_numpy()}
    numbered = table.set_axis([*range(1, len(table) + 1), "none"], axis=1).assign(**shares)
    numbered.index = pd.Index([f"{number} {label}" for number, label in enumerate(table.index, start=1)])
    text = numbered.to_string(float_format="{:.2f}".format, na_rep="")
    return ["Held-out calls, by your label (rows) and the model's (columns):", *text.splitlines()]
