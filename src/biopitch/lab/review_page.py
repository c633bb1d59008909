"""review.html, the page to send to a colleague: flagged calls, the least reliable, and a random sample."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from biopitch.analysis.measures.contour import strokes
from biopitch.core.arrays import Floats
from biopitch.core.box import Box
from biopitch.core.contour import Contour
from biopitch.core.errors import InputError, describe
from biopitch.core.sound import Sound
from biopitch.dsp.spectrogram import pale_noise_range_db, spectrogram_between
from biopitch.io.pages.page import data_uri, render
from biopitch.lab.review.media import View, as_audio, as_jpeg, first_view

# These bound the page to a few megabytes, and its making to a few seconds, whatever the size of the batch.
FLAGGED, LEAST_RELIABLE, RANDOM_SAMPLE, LISTED_ROWS = 60, 20, 20, 500
PAGE_NEEDS = (  # the columns of calls.csv that it shows or draws from
    *("file", "selection", "status", "reason", "review", "reliability", "f0_median_hz"),
    *("begin_s", "end_s", "low_hz", "high_hz", "channel"),
)
_WIDTH, _HEIGHT = 500, 220
_SHOWN_SAMPLES, _SHOWN_FRAMES = 2**20, 1500
_PLAYBACK_RATE, _PLAYBACK_S = 22_050, 4


@dataclass(frozen=True)
class _Drawing:
    view: View
    picture: str
    contour: str  # this and ``box`` are SVG paths
    box: str
    sound: str


@dataclass(frozen=True)
class _Card:
    call: "pd.Series[object]"
    drawing: _Drawing | None
    problem: str = ""


class _Listing(NamedTuple):
    columns: list[str]
    rows: list[list[object]]
    n_rows: int


class Chosen(NamedTuple):
    """Rows of the calls that the page draws."""

    flagged: list[int]
    least_reliable: list[int]
    sample: list[int]


def _drawing(sound: Sound, box: Box, contour: Contour) -> _Drawing:
    view = first_view(sound, box, contour, _SHOWN_SAMPLES)
    picture = spectrogram_between(
        sound, view.begin_s, view.end_s, window_s=view.window_s, top_hz=view.top_hz, columns=_WIDTH // 2, rows=_HEIGHT
    )

    def place(time_s: Floats, hz: Floats) -> list[str]:
        x = (time_s - view.begin_s) / (view.end_s - view.begin_s) * _WIDTH
        y = (1 - hz / view.top_hz) * _HEIGHT
        return [f"{across:.1f},{down:.1f}" for across, down in zip(x.tolist(), y.tolist(), strict=True)]

    in_view = (contour.time_s >= view.begin_s) & (contour.time_s <= view.end_s)
    every = 1 + in_view.sum() // _SHOWN_FRAMES
    parts = strokes(contour.f0_hz, contour.voiced & in_view)
    lines = [place(contour.time_s[part][::every], contour.f0_hz[part][::every]) for part in parts]
    low_hz, high_hz = np.fmax(box.low_hz, 0), np.fmin(box.high_hz, view.top_hz)
    corners = place(np.repeat([box.begin_s, box.end_s], 2), np.array([low_hz, high_hz, high_hz, low_hz]))
    shown = Box(view.begin_s, view.end_s)
    audio = as_audio(sound, shown, speed=view.speed, rate=_PLAYBACK_RATE, longest_s=_PLAYBACK_S, file_format="MP3")
    return _Drawing(
        view=view,
        picture=data_uri(as_jpeg(-picture.level_db / pale_noise_range_db(picture.level_db), quality=75), "image/jpeg"),
        contour="".join(f"M{' '.join(line)}h0" for line in lines),
        box=f"M{' '.join(corners)}Z",
        sound=data_uri(audio, "audio/mpeg"),
    )


def is_flagged(calls: pd.DataFrame) -> "pd.Series[bool]":
    """Calls that carry numbers and a doubt which no review has settled."""
    return (calls["status"] == "ok") & (calls["reason"] != "") & (calls["review"] == "")


def choose_calls(calls: pd.DataFrame) -> Chosen:
    """Flagged calls come first, whatever their reliability, and each kind of doubt gets its turn."""
    is_drawable = calls["status"].isin(["ok", "unvoiced"]) & (calls["end_s"] > calls["begin_s"])
    drawable = calls.loc[is_drawable, ["status", "reason", "review", "reliability"]].sort_values(
        "reliability", kind="stable"
    )
    flagged = drawable[is_flagged(drawable)]
    turn = flagged.groupby("reason").cumcount().sort_values(kind="stable")
    # Room that the other parts leave unused goes to flagged calls.
    n_shown = max(FLAGGED, FLAGGED + LEAST_RELIABLE + RANDOM_SAMPLE - (len(drawable) - len(flagged)))
    shown = flagged[flagged.index.isin(turn.index[:n_shown])]

    others = drawable.drop(flagged.index)
    unreviewed = others[others["review"] == ""]
    # Calls without a contour all score near 0, and would crowd out the doubtful ones that carry numbers.
    is_crowding = (unreviewed["status"] == "unvoiced") & (
        unreviewed.groupby("status").cumcount() >= LEAST_RELIABLE // 2
    )
    worst = unreviewed[~is_crowding][:LEAST_RELIABLE]
    rest = others.drop(worst.index)
    room = FLAGGED + LEAST_RELIABLE + RANDOM_SAMPLE - len(shown) - len(worst)
    sample = rest.sample(min(room, len(rest)), random_state=0)
    return Chosen(shown.index.tolist(), worst.index.tolist(), sample.index.tolist())


def _by_recording(calls: pd.DataFrame) -> pd.DataFrame:
    statuses = ["ok", "unvoiced", "failed", *(["rejected"] if (calls["status"] == "rejected").any() else [])]
    counted = {status: calls["status"] == status for status in statuses} | {"flagged": is_flagged(calls)}
    table = pd.DataFrame(counted).groupby(calls["file"]).sum()
    groups = calls.groupby("file")
    table["mean reliability"] = groups["reliability"].mean().astype(float).round(2)
    table["median F0 (Hz)"] = groups["f0_median_hz"].median().astype(float).round(1)
    return table.sort_values("mean reliability", na_position="first", kind="stable").reset_index()


def _listed(table: pd.DataFrame) -> _Listing:
    return _Listing(list(table.columns), table[:LISTED_ROWS].to_numpy(object, na_value="").tolist(), len(table))


def review_page(
    calls: pd.DataFrame, methods: str, contour_of: Callable[[int], Contour], sound_of: Callable[[int], Sound]
) -> str:
    """The page for the table of calls.csv. ``contour_of`` and ``sound_of`` take a row's index."""

    def card(row: int) -> _Card:
        call = calls.loc[row]
        box = Box(call["begin_s"], call["end_s"], call["low_hz"], call["high_hz"])
        try:
            return _Card(call, _drawing(sound_of(row), box, contour_of(row)))
        except InputError as error:  # moved or changed since it was tracked
            return _Card(call, None, describe(error))

    chosen = choose_calls(calls)
    # In the table's order, so that each recording is opened once.
    cards = {row: card(row) for row in sorted(row for part in chosen for row in part)}
    is_left_out = calls["status"].isin(["ok", "unvoiced"]) & calls["begin_s"].notna() & ~calls.index.isin(cards)
    flagged_left_out = calls[is_left_out & is_flagged(calls)].sort_values("reliability", kind="stable")
    return render(
        "review.html",
        title="biopitch review",
        counts=calls["status"].value_counts().to_dict(),
        n_drawn=len(cards),
        n_left_out=int(is_left_out.sum()),
        flagged=[cards[row] for row in chosen.flagged],
        worst=[cards[row] for row in chosen.least_reliable],
        sample=[cards[row] for row in chosen.sample],
        flagged_left_out=_listed(flagged_left_out[["file", "selection", "reliability", "reason"]]),
        failures=_listed(calls.loc[calls["status"] == "failed", ["file", "selection", "reason"]]),
        recordings=_listed(_by_recording(calls)),
        methods=methods,
        is_number=math.isfinite,
        width=_WIDTH,
        height=_HEIGHT,
    )
