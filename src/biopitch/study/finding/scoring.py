"""Run the call finder on recordings whose calls people have boxed, and score it."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from biopitch.analysis.finding.matching import match_boxes
from biopitch.analysis.learning.detector import Detector
from biopitch.analysis.learning.examples import as_examples
from biopitch.analysis.learning.fit_detector import learn_detector
from biopitch.analysis.recording import RecordingCalls
from biopitch.core.box import Box
from biopitch.core.errors import InputError, describe, is_machine_failure
from biopitch.core.hints import Hints
from biopitch.core.sound import Sound
from biopitch.io.audio import Recording
from biopitch.io.output import concat
from biopitch.study.f0.intervals import ratio_interval
from biopitch.study.f0.settings import JobSettings
from biopitch.study.groups import assign_folds
from biopitch.trackers.native import Native

log = logging.getLogger(__name__)

UNAIDED, LIKE = "unaided", "like examples"  # the two searches
SCORES = ["precision", "recall", "f1"]
LIMITS = ["begin_s", "end_s", "low_hz", "high_hz"]
CALL_COLUMNS = ["search", "file", "outcome", *LIMITS, *(f"labelled_{name}" for name in LIMITS)]
RECORDING_COLUMNS = ["search", "file", "group", "has_group", "n_labelled", "n_found", "n_right", "error"]
RECORDING_COLUMNS += ["path", "time_expansion"]  # to open it again for a figure


class Search(JobSettings):
    fmin: float | None = None
    fmax: float | None = None
    min_overlap: float = 0.5
    examples: int = 0
    seed: int = 0


@dataclass(frozen=True)
class BoxedRecording:
    file: str
    path: str
    time_expansion: float
    group: str
    has_group: bool
    boxes: list[Box]

    def open(self) -> Recording:
        return Recording(self.path, self.time_expansion, overrule=True)

    def sound(self, box: Box | None = None) -> Sound:
        recording = self.open()
        return recording.sound(recording.channel_for(box))


class Half(NamedTuple):
    recordings: Sequence[BoxedRecording]
    examples: Sequence[tuple[BoxedRecording, Box]]  # to search them with


def draw_examples(recordings: Sequence[BoxedRecording], search: Search) -> list[Half]:
    """Split the groups in two, and draw the examples for each half from the other.

    Empty if examples are not wanted, or if fewer than two groups have calls.
    """
    groups = pd.Series([recording.group for recording in recordings for _ in recording.boxes], dtype=str)
    if not search.examples or groups.nunique() < 2:
        return []
    half_of = dict(zip(groups, assign_folds(groups, 2, search.seed), strict=True))
    first, second = ([r for r in recordings if half_of.get(r.group, 0) == half] for half in (0, 1))
    rng = np.random.default_rng(search.seed)
    halves = []
    for searched, others in ((first, second), (second, first)):
        calls = [(recording, box) for recording in others for box in recording.boxes]
        drawn = sorted(rng.permutation(len(calls))[: search.examples])
        halves.append(Half(searched, [calls[number] for number in drawn]))
    return halves


def _limits(box: Box, prefix: str = "") -> dict[str, float]:
    return {prefix + name: value for name, value in asdict(box).items() if name in LIMITS}


def _outcomes(labelled: Sequence[Box], found: Sequence[Box], min_overlap: float) -> pd.DataFrame:
    """A row for each call that was found ``right``, was ``missed``, or is ``spurious``, in order of time."""
    partners = match_boxes(labelled, found, min_overlap)
    rows: list[Mapping[str, object]] = []
    for box, partner in zip(labelled, partners, strict=True):
        outcome = {"outcome": "missed"} if partner < 0 else {"outcome": "right", **_limits(found[partner])}
        rows.append({**outcome, **_limits(box, "labelled_")})
    paired = set(partners.tolist())
    rows += [{"outcome": "spurious", **_limits(box)} for number, box in enumerate(found) if number not in paired]
    table = pd.DataFrame(rows, columns=CALL_COLUMNS[2:]).astype(dict.fromkeys(CALL_COLUMNS[3:], float))
    return table.iloc[np.argsort(table["labelled_begin_s"].fillna(table["begin_s"]), kind="stable")]


def _describe(examples: Sequence[tuple[BoxedRecording, Box]]) -> tuple[Detector | None, str]:
    """What to search like, if there are examples; or why these cannot serve."""
    try:
        marks = [marks for source, box in examples for marks in as_examples(source.file, source.open(), [box])]
        return learn_detector(marks) if examples else None, ""
    except InputError as error:
        return None, f"the examples drawn for it cannot be used: {describe(error)}"


def _find(recording: BoxedRecording, search: Search, like: Detector | None) -> tuple[list[Box], str]:
    """The boxes of the rows that ``biopitch track`` would give; or none, and the error."""
    try:
        calls = RecordingCalls(recording.open(), Native(), Hints(search.fmin, search.fmax), detector=like).found()
        return [call.box for call in calls if call.box.name], ""
    except Exception as problem:
        if is_machine_failure(problem):
            raise
        log.exception("%s failed", recording.file)
        return [], describe(problem)


def search_recordings(recordings: Sequence[BoxedRecording], search: Search) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Tables of ``RECORDING_COLUMNS`` and ``CALL_COLUMNS``. Where the finder fails, every call is missed."""
    counts, outcomes = [], [pd.DataFrame(columns=CALL_COLUMNS)]
    for searched, examples in (Half(recordings, []), *draw_examples(recordings, search)):
        like, unusable = _describe(examples)
        name = LIKE if examples else UNAIDED
        for recording in searched:
            found, error = ([], unusable) if unusable else _find(recording, search, like)
            calls = _outcomes(recording.boxes, found, search.min_overlap)
            outcomes.append(calls.assign(search=name, file=recording.file))
            counts.append(
                {
                    "search": name,
                    "file": recording.file,
                    "group": recording.group,
                    "has_group": recording.has_group,
                    "n_labelled": len(recording.boxes),
                    "n_found": len(found),
                    "n_right": int((calls["outcome"] == "right").sum()),
                    "error": error,
                    "path": recording.path,
                    "time_expansion": recording.time_expansion,
                }
            )
    return pd.DataFrame(counts, columns=RECORDING_COLUMNS), concat(outcomes)


def failures(recordings: pd.DataFrame) -> pd.DataFrame:
    """The recordings on which the finder failed, as rows for the table of problems."""
    failed = recordings[recordings["error"] != ""].drop_duplicates(["taxon", "file", "error"])
    return failed[["taxon", "file"]].assign(selection="", status="finder failed", reason=failed["error"])


def summarise(recordings: pd.DataFrame) -> pd.DataFrame:
    """A row per ``taxon`` and ``search``: the scores over all calls, with 95% intervals over groups."""
    rows = []
    for (taxon, search), own in recordings.groupby(["taxon", "search"], sort=False):
        groups = own.groupby("group")[["n_labelled", "n_found", "n_right"]].sum().astype(int)
        row = {"taxon": taxon, "search": search, "n_recordings": len(own), "n_failed": (own["error"] != "").sum()}
        row |= {"n_groups": len(groups), "n_ungrouped": (~own["has_group"].astype(bool)).sum(), **groups.sum()}
        ratios = {
            "precision": (groups["n_right"], groups["n_found"]),
            "recall": (groups["n_right"], groups["n_labelled"]),
            "f1": (2 * groups["n_right"], groups["n_labelled"] + groups["n_found"]),
        }
        for score, (totals, counts) in ratios.items():
            interval = ratio_interval(totals, counts)
            low, high = interval.as_share()
            row |= {score: interval.mean, f"{score}_ci_low": low, f"{score}_ci_high": high}
        rows.append(row)
    return pd.DataFrame(rows) if rows else pd.DataFrame(columns=["taxon", "search", *SCORES])
