"""``biopitch plot``: choose calls of an output folder, draw them, and save the figure."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

import numpy as np
from matplotlib.figure import Figure

from biopitch.analysis.drawing.activity import MOST_PANELS, activity_figure
from biopitch.analysis.drawing.sheet import SHEET_COLUMNS, SHEET_ROWS, Panel, contact_sheet, single_figure
from biopitch.analysis.drawing.style import journal_style
from biopitch.analysis.drawing.view import View, share_scales, suit_view
from biopitch.core.box import Box
from biopitch.core.errors import InputError
from biopitch.core.sound import Sound
from biopitch.dsp.spectrogram import window_limits_s
from biopitch.lab.activity import ActivityChoices, activity_table
from biopitch.lab.figure_files import figure_kind, save_figure
from biopitch.lab.review_page import PAGE_NEEDS
from biopitch.results.folder import Results

MOST_CALLS_IN_PDF = 2400  # a hundred pages
MOST_CALLS_IN_PICTURE = 300  # an SVG or PNG is one sheet, and this many make it 2.5 m tall


@dataclass(frozen=True)
class Choices:
    """What the user has fixed; the rest follows from each call."""

    low_hz: float | None = None
    high_hz: float | None = None
    window_ms: float | None = None
    label: str | None = None  # the column that titles the panels
    show_contour: bool = True

    def __post_init__(self) -> None:
        for option, value in (("--high-hz", self.high_hz), ("--window-ms", self.window_ms)):
            if value is not None and not 0 < value < math.inf:
                raise InputError(f"{option} must be above 0, not {value:g}")
        if self.low_hz is not None and not 0 <= self.low_hz < (self.high_hz or math.inf):
            raise InputError(f"--low-hz must be 0 or more, and below --high-hz, not {self.low_hz:g}")


def write_figure(
    results: Results, files: Sequence[str], selections: Sequence[str], choices: Choices, out: Path
) -> list[str]:
    """Draw the calls with these names, or all. Returns what to tell the user."""
    kind, noun = figure_kind(out), results.noun
    if choices.label is not None and choices.label not in results.source.columns:
        raise InputError(f"--label: {noun}s.csv has no column {choices.label!r}")
    # All the columns of a season's calls would not fit in memory.
    results = replace(results, columns=list(dict.fromkeys([*PAGE_NEEDS, *filter(None, [choices.label])])))
    rows, notices = _choose_rows(results, files, selections)
    if len(rows) > (most := MOST_CALLS_IN_PDF if kind == "pdf" else MOST_CALLS_IN_PICTURE):
        raise InputError(
            f"{len(rows):,} {noun}s are more than the limit of {most:,} for a {kind.upper()} figure. Choose some with "
            "--file or --selection" + ("" if kind == "pdf" else ", or write a PDF, which has pages")
        )

    views = views_of(results, rows, choices)
    per_page = SHEET_COLUMNS * SHEET_ROWS if kind == "pdf" else len(rows)
    with journal_style():
        save_figure(out, _pages(results, rows, views, choices, per_page))
    n_pages = math.ceil(len(rows) / per_page)
    drawn = (
        f"1 {noun}" if len(rows) == 1 else f"{len(rows):,} {noun}s" + (f" on {n_pages} pages" if n_pages > 1 else "")
    )
    return [*notices, f"Wrote {drawn} to {out}", f"For the caption: {_caption(views, choices)}"]


def write_activity(results: Results, choices: ActivityChoices, out: Path) -> list[str]:
    """Draw calls per recorded hour, and write the numbers beside the figure. Returns what to tell the user."""
    figure_kind(out)
    table, notices = activity_table(results, choices)
    if choices.by and (n_groups := table.iloc[:, 0].nunique()) > MOST_PANELS:
        notices.append(f"Of {n_groups} groups, the {MOST_PANELS} busiest are drawn. The numbers are those of all.")
    with journal_style():
        save_figure(out, [activity_figure(table)], table)
    return [*notices, f"Wrote {out}, and its numbers to {out.with_suffix('.csv')}"]


def _choose_rows(results: Results, files: Sequence[str], selections: Sequence[str]) -> tuple[list[int], list[str]]:
    calls = results.calls
    if files:
        names = list(calls["file"].unique())
        calls = calls[calls["file"].isin([_find_file(wanted, names) for wanted in files])]
    if selections:
        if missing := [name for name in selections if not (calls["selection"] == name).any()]:
            kind = "bout" if results.noun == "bout" else "selection"
            raise InputError(f"--selection: {' or '.join(files) or results.folder} has no {kind} {missing[0]}")
        calls = calls[calls["selection"].isin(selections)]

    # What was asked for by name is drawn, to show why it was rejected or how a recording without calls looks.
    unwanted = {
        "failed": calls["status"] == "failed",
        "rejected in review": (calls["review"] == "rejected") & (not selections),
        "recording(s) without calls": calls["begin_s"].isna() & (not files),
    }
    reasons = np.select(list(unwanted.values()), list(unwanted), "")
    counts = ", ".join(f"{np.sum(reasons == why)} {why}" for why in unwanted if why in reasons)
    if (reasons != "").all():
        cause = f": {calls['reason'].iloc[0]}" if len(calls) == 1 and calls["reason"].iloc[0] else ""
        raise InputError(f"there is no {results.noun} to draw ({counts or f'{results.noun}s.csv has none'}){cause}")
    return calls.index[reasons == ""].tolist(), [f"Not drawn: {counts}"] if counts else []


def _find_file(wanted: str, names: Sequence[str]) -> str:
    """A name from the ``file`` column, given whole, without its folders or suffix, or as a longer path."""
    wanted = wanted.replace("\\", "/") if wanted not in names else wanted
    if wanted in names:
        return wanted
    found = [
        name
        for name in names
        if wanted.endswith(f"/{name}") or f"/{name}".endswith((f"/{wanted}", f"/{wanted}{PurePosixPath(name).suffix}"))
    ]
    if len(found) > 1:
        raise InputError(f"--file {wanted} could be {found[0]} or {found[1]}; give it as in calls.csv")
    if not found:
        example = f", whose names are like {names[0]}" if names else ""
        raise InputError(f"--file {wanted} is not in calls.csv{example}")
    return found[0]


def _box(results: Results, row: int) -> Box:
    """A row's box; for a recording without calls, all of it."""
    box = results.box(row)
    return replace(box, begin_s=0.0, end_s=results.sound(row).duration_s) if math.isnan(box.begin_s) else box


def views_of(results: Results, rows: Sequence[int], choices: Choices) -> list[View]:
    views = share_scales([suit_view(results.sound(row), _box(results, row), results.contour(row)) for row in rows])
    if choices.high_hz is not None:
        views = [replace(view, high_hz=choices.high_hz) for view in views]
    if choices.low_hz is not None:
        if choices.low_hz >= (top_hz := min(view.high_hz for view in views)):
            raise InputError(f"--low-hz lies above the top of a picture, {top_hz:.0f} Hz; give --high-hz too")
        views = [replace(view, low_hz=choices.low_hz) for view in views]
    if choices.window_ms is not None:
        for row, view in zip(rows, views, strict=True):
            shortest_s, longest_s = window_limits_s(results.sound(row).rate, view.high_hz)
            if not shortest_s <= choices.window_ms / 1000 <= longest_s:
                raise InputError(
                    f"--window-ms must lie between {1000 * shortest_s:.2g} and {1000 * longest_s:.0f} here"
                )
        views = [replace(view, window_s=choices.window_ms / 1000) for view in views]
    return views


def panels_of(results: Results, rows: Sequence[int], views: Sequence[View], choices: Choices) -> list[Panel]:
    panels = []
    for row, view in zip(rows, views, strict=True):
        box = _box(results, row)
        contour = results.contour(row) if choices.show_contour else None
        panels.append(Panel(_title(results, row, box, choices.label), _sound(results, row), box, contour, view))
    return panels


def _sound(results: Results, row: int) -> Sound:
    """A row's sound, which does not hold its file open: a sheet can have more recordings than macOS allows."""
    return replace(results.sound(row), read=lambda start, stop: results.sound(row).read(start, stop))


def _title(results: Results, row: int, box: Box, label: str | None) -> list[str]:
    call = results.calls.iloc[row]
    if label is not None:
        value = call[label]
        return [value if isinstance(value, str) else "" if math.isnan(value) else f"{value:.6g}"]
    name = str(PurePosixPath(call["file"]).with_suffix(""))
    if not box.name:
        return [name] if call["status"] == "ok" else [name, call["status"]]
    return [name, f"#{box.name}, " + (f"at {box.begin_s:.3f} s" if call["status"] == "ok" else call["status"])]


def _pages(
    results: Results, rows: Sequence[int], views: Sequence[View], choices: Choices, per_page: int
) -> Iterator[Figure]:
    if len(rows) == 1:
        yield single_figure(*panels_of(results, rows, views, choices))
        return
    n_columns = 2 if len(rows) in (2, 4) else 3 if len(rows) <= 9 else SHEET_COLUMNS
    for start in range(0, len(rows), per_page):
        page = slice(start, start + per_page)
        yield contact_sheet(panels_of(results, rows[page], views[page], choices), n_columns)


def _caption(views: Sequence[View], choices: Choices) -> str:
    windows_s = [view.window_s for view in views]
    lengths = dict.fromkeys(f"{float(f'{1000 * window_s:.2g}'):g}" for window_s in (min(windows_s), max(windows_s)))
    return (
        f"Spectrogram{'s' if len(views) > 1 else ''} (Hann window, {' to '.join(lengths)} ms)"
        + (", each scaled to its own peak" if len(views) > 1 else "")
        + (", with F0 in orange." if choices.show_contour else ".")
    )
