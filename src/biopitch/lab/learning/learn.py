"""``biopitch learn``: from what a user did in an output folder to a model."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from biopitch.analysis.bouts.grouping import counts_as_call
from biopitch.analysis.finding.finder import LEAST_SCORE
from biopitch.analysis.learning.detector import Detector
from biopitch.analysis.learning.fit_detector import learn_detector
from biopitch.analysis.learning.fit_labeller import learn_labeller
from biopitch.analysis.learning.labeller import LABELLER_NEEDS
from biopitch.analysis.learning.validation import validate_detector, validate_labeller
from biopitch.analysis.row import CALL_TYPE
from biopitch.core.arrays import evenly_spread
from biopitch.core.errors import InputError
from biopitch.core.version import __version__
from biopitch.io.tables import heading_for
from biopitch.lab.inside import SPECIES_KEYS
from biopitch.lab.learning import wording
from biopitch.lab.learning.model_file import FORMAT_NAME, FORMAT_VERSION, Model
from biopitch.lab.learning.patches import some_recordings, with_patches
from biopitch.lab.learning.verdicts import VERDICTS_NEED, is_unwanted, judged_calls
from biopitch.results.folder import Results

MOST_LABELS = 200
_MOST_TRIED, _EXAMPLES_NAMED = 150, 3  # of the rows without a verdict
_CALLER_KEYS = (*SPECIES_KEYS, "individual", "caller", "animal", "bird", "id")
_MOST_LABELLED_CALLS = 12_000  # more add time and memory, and little else


@dataclass(frozen=True)
class Learned:
    """What ``biopitch.learn`` returns.

    Attributes
    ----------
    methods : str
        What the model learned from and how often it errs, as sentences for a paper.
    confusion : pandas.DataFrame or None
        With ``label``, the held-out calls by your label (rows) and the model's (columns).
    notes : list of str
        What else the command would print.
    """

    model: Model
    notes: list[str]

    @property
    def methods(self) -> str:
        return f"{self.model.about_detector} {self.model.about_labeller}".strip()

    @property
    def confusion(self) -> pd.DataFrame | None:
        return wording.confusion_table(self.model.labeller_score) if self.model.labeller_score else None

    def __repr__(self) -> str:
        return "\n".join([*self.notes, self.methods])


def learn_model(results: Results, label: str | None, *, all_marked: bool) -> Learned:
    """With ``label``, which calls are wanted is learned too only if something shows which are not."""
    model = Model(format=FORMAT_NAME, version=FORMAT_VERSION, made_by=f"biopitch {__version__}")
    notes: list[str] = []
    if label is not None:
        model = _with_labeller(model, results, label)
    verdicts = replace(results, columns=[*VERDICTS_NEED, *([label] if label else [])])
    if label is None or all_marked or (is_unwanted(verdicts.calls).any() and results.settings.boxes != "clips"):
        marks, source, notes, unjudged = judged_calls(verdicts, all_marked=all_marked, label=label)
        detector, score = learn_detector(marks), validate_detector(marks)
        notes += _what_it_would_drop(detector, verdicts, unjudged)
        model = model.changed(
            detector=detector,
            detector_score=score,
            about_detector=wording.of_detector(source, score, were_chosen=results.record.were_chosen),
        )
    return Learned(model, notes)


def _what_it_would_drop(detector: Detector, results: Results, unjudged: Sequence[int]) -> list[str]:
    """Verdicts are seldom a random sample, so the stated error cannot show a kind of call that has none."""
    if not unjudged:
        return []
    tried = results.calls.loc[evenly_spread(unjudged, _MOST_TRIED)]
    dropped = []
    for _, own in tried.groupby(["file", "channel"]):
        sound = results.sound(own.index[0])
        dropped += [row for row in own.index if detector.probability(sound, results.box(row)) < LEAST_SCORE]
    said = (
        f"The recordings in which you accepted calls have {len(unjudged):,} more without a verdict. The model's error "
        f"leaves those out, and it would drop {len(dropped) / len(tried):.0%} of them"
    )
    if not dropped:
        return [f"{said}."]
    examples = tried.loc[evenly_spread(dropped, _EXAMPLES_NAMED)]
    named = "; ".join(f"{row.file}, selection {row.selection}" for row in examples.itertuples())
    return [f"{said}, such as {named}. If those are your animal's, accept some of each kind, and learn again."]


def _with_labeller(model: Model, results: Results, column: str) -> Model:
    choices = [*results.user_columns, *({CALL_TYPE} & set(results.source.columns))]
    if column not in choices:
        nearest = difflib.get_close_matches(column, choices, n=1) or choices
        advice = f"; choose from {', '.join(nearest)}" if choices else ", and none of yours. Add it with --metadata."
        raise InputError(f"--label: {results.folder} has no column {column!r} to learn{advice}")
    every = results.source.table([column, "file", "status", "begin_s"]).loc[counts_as_call]
    by_label = every["file"].groupby(every[column].str.strip().where(lambda label: label != ""))
    if (n_labels := by_label.ngroups) > MOST_LABELS:
        raise InputError(f"--label: {column!r} has {n_labels:,} different labels, and the limit is {MOST_LABELS}")
    if n_labels < 2:
        raise InputError(f"--label: the calls have {n_labels} label(s) in {column!r}, and it takes two to tell apart")

    # Each label gets its share of recordings, so that a rare one is not sampled away.
    files = {file for _, own in by_label for file in some_recordings(own, _MOST_LABELLED_CALLS // n_labels)}
    calls = with_patches(results, [*LABELLER_NEEDS, column], files)
    labels = calls[column].str.strip().where(counts_as_call(calls), "")
    score = validate_labeller(calls, labels)
    about = wording.of_labeller(
        column, labels[labels != ""], calls.loc[labels != "", "file"], score, column in results.record.metadata_columns
    )
    return model.changed(
        column=column,
        is_callers=column in results.record.metadata_columns or bool(heading_for(_CALLER_KEYS, [column])),
        labeller=learn_labeller(calls, labels),
        labeller_score=score,
        about_labeller=about,
    )
