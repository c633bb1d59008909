"""A paragraph for the methods section of a paper, true to what was run."""

import platform
from pathlib import Path

import pandas as pd

from biopitch.analysis.measures.call import methods_text
from biopitch.core.version import __version__
from biopitch.lab.tasks import TrackJob, software
from biopitch.results.run_record import TrackSettings
from biopitch.trackers.pitchnet.notes import VOICING_THRESHOLD
from biopitch.trackers.registry import TRACKERS

_OUR_TRACKER = "the biopitch tracker"


def methods_paragraph(job: TrackJob, calls: pd.DataFrame, *, about_learning: str, slowdown_chosen: bool) -> str:
    """``calls`` are the rows of calls.csv. ``slowdown_chosen`` says that our tracker chose another's slow-down."""
    settings = job.settings
    versions = {"Python": platform.python_version(), **software(job)}
    measured = calls[calls["status"] != "failed"]
    sentences = [
        f"Fundamental frequency (F0) was estimated in biopitch {__version__} with {_tracker(settings.tracker)}.",
        _boxes(settings, measured),
        about_learning,
        f"F0 was at least {settings.fmin:g} Hz." if settings.fmin else "",
        f"F0 was at most {settings.fmax:g} Hz." if settings.fmax else "",
        _slowdown(measured["slowdown"], slowdown_chosen),
        _time_expansion(measured),
        methods_text(settings.resolution_s),
        _reliability(settings.tracker),
        f"A gap of more than {settings.bout_gap_s:g} s began a new bout." if settings.bout_gap_s else "",
        f"Calls under {above_db:g} dB above the background were in no bout."
        if (above_db := settings.bout_above_db)
        else "",
        f"Software: {', '.join(f'{package} {number}' for package, number in versions.items())}.",
    ]
    return " ".join(filter(None, sentences))


def _tracker(name: str) -> str:
    if name == "biopitch":
        return (
            f"{_OUR_TRACKER}, a convolutional network trained on synthetic calls that chooses its own time scale, "
            f"at a voicing threshold of {VOICING_THRESHOLD:g}"
        )
    return f"{name} ({TRACKERS[name].citation})" if name in TRACKERS else f"the trained model {Path(name).name}"


def _boxes(settings: TrackSettings, calls: pd.DataFrame) -> str:
    if settings.boxes == "clips":
        return "Each recording was taken as one call."
    if settings.boxes == "found":
        where = f"channel {settings.channel}" if settings.channel else "every channel"
        where += " of the spans given in a table" if settings.inside else ""
        return (
            f"Calls were found automatically in {where} by a convolutional network trained on synthetic field "
            "recordings, and each was tracked within the limits found for it."
        )
    has_limits = (calls["low_hz"] > 0) | (calls["high_hz"] > 0)
    if not has_limits.any():
        return "Each selection was tracked with the audio around it, without frequency limits."
    whose = "its frequency limits" if has_limits.all() else "its frequency limits, where given,"
    return f"Each selection was tracked with the audio around it, and {whose} guided the search."


def _listed(factors: "pd.Series[float]") -> str:
    *most, last = (f"{factor:g}" for factor in sorted(factors.dropna().unique()))
    return f"{', '.join(most)} or {last}" if most else last


def _slowdown(factors: "pd.Series[float]", chosen: bool) -> str:
    if factors.isna().all():
        return ""
    if chosen:
        return (
            f"For each call, the slow-down factor ({_listed(factors)}) was chosen from the F0 that "
            f"{_OUR_TRACKER} estimated, to bring the call into range."
        )
    return f"The slow-down factor was {_listed(factors)}."


def _time_expansion(calls: pd.DataFrame) -> str:
    expanded = calls[calls["time_expansion"] != 1]
    if expanded.empty:
        return ""
    share = f"{expanded['file'].nunique()} of {calls['file'].nunique()} recording(s)"
    return f"Time expansion by a factor of {_listed(expanded['time_expansion'])} was undone in {share}."


def _reliability(tracker: str) -> str:
    meaning = "Reliability is the share of a call expected to be voiced and within 50 cents of the true F0"
    if tracker == "biopitch":
        return f"{meaning}."
    return f"{meaning}: the estimate of {_OUR_TRACKER} for its own contour, times the share on which the two agreed."
