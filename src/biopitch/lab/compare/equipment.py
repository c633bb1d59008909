"""Whether the groups of a comparison were recorded with different equipment."""

import os
import re
from collections.abc import Sequence

import pandas as pd
from scipy.spatial.distance import pdist, squareform

from biopitch.analysis.comparing.comparison import Comparison, column_as_names
from biopitch.io.wav import notes_of
from biopitch.results.folder import Results

_NAMES_EQUIPMENT = re.compile(r"recorder|device|microphone|hydrophone|equipment|(^|[\W_])(mic|aru)($|[\W_])", re.I)
_UNLIKE_SHARE = 0.5  # two groups are confounded if over this share of one's calls would need other equipment to match


def equipment_of(results: Results) -> pd.DataFrame:
    """By ``file``: its sample rate, and the recorder that its GUANO metadata names. Empty where it is not known."""
    facts = {
        recording.file: (f"{recording.rate:g} Hz" if recording.rate else "", _recorder(recording.path))
        for recording in results.record.recordings
    }
    return pd.DataFrame.from_dict(facts, orient="index", columns=["sample rate", "recorder model"])


def _recorder(path: str | None) -> str:
    if not (path and os.path.isfile(path)):  # a comparison needs no audio
        return ""
    notes = notes_of(path)
    return notes.recorder if notes else ""


def confounds(comparison: Comparison, user_columns: Sequence[str], equipment: pd.DataFrame | None) -> dict[str, str]:
    """A caution for each kind of equipment that goes with the groups, by that kind's name."""
    by, nouns, calls = comparison.question.by, comparison.question.nouns, comparison.calls
    if by is None or _NAMES_EQUIPMENT.search(by):
        return {}
    kinds = {name: column_as_names(calls, name) for name in user_columns if _NAMES_EQUIPMENT.search(name)}
    if equipment is not None:
        kinds |= {name: calls["file"].map(equipment[name]).fillna("") for name in equipment.columns}

    found = {}
    for kind, values in kinds.items():
        known = values != ""
        shares = pd.crosstab(column_as_names(calls, by)[known], values[known], normalize="index")
        if len(shares) < 2:
            continue
        unlike = squareform(pdist(shares, "cityblock")) / 2
        if unlike.max() > _UNLIKE_SHARE:
            first, second = (shares.iloc[row] for row in divmod(unlike.argmax(), len(shares)))
            found[kind] = (
                f"{by} is confounded with the {kind}: {_usual(first, nouns)}, and {_usual(second, nouns)}. "
                f"Equipment changes what is measured, so the test cannot tell which of the two the {nouns} differ by."
            )
    return found


def _usual(shares: pd.Series, nouns: str) -> str:
    return f"{shares.max():.0%} of {shares.name}'s {nouns} have {shares.idxmax()}"
