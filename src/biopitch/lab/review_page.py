"""The review page: the least reliable calls and a random sample, to look at and listen to."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import soundfile as sf
from PIL import Image

from biopitch.analysis.measures.contour import strokes
from biopitch.core.arrays import Floats
from biopitch.core.errors import InputError, describe
from biopitch.dsp.resample import resample
from biopitch.dsp.spectrogram import spectrogram
from biopitch.io.audio import Recording
from biopitch.io.pages.page import data_uri, render

LEAST_RELIABLE, RANDOM_SAMPLE, LISTED_ROWS = 60, 40, 500
_WIDTH, _HEIGHT = 500, 220
_SHOWN_SAMPLES, _SHOWN_FRAMES = 2**21, 2500
_PLAYBACK_RATE, _PLAYBACK_S = 22_050, 8


def playback_speed(f0_hz: float) -> float:
    """1 for a call that is easy to hear; else the power of two that brings it near 1 kHz, or 200 Hz from below."""
    return 1.0 if 100 <= f0_hz <= 6000 else float(2 ** np.round(np.log2((1000 if f0_hz > 6000 else 200) / f0_hz)))


def _sound(samples: Floats, rate: float, speed: float) -> str:
    heard = resample(samples[: round(_PLAYBACK_S * rate * speed)], rate * speed, _PLAYBACK_RATE)
    file = io.BytesIO()
    sf.write(file, 0.8 * heard / np.abs(heard).max(initial=1e-9), _PLAYBACK_RATE, format="MP3")
    return data_uri(file.getvalue(), "audio/mpeg")


def _picture(darkness: Floats) -> str:
    image = Image.fromarray((255 * (1 - darkness[::-1])).astype(np.uint8))
    file = io.BytesIO()
    image.resize((_WIDTH, _HEIGHT), Image.Resampling.BILINEAR).save(file, "JPEG", quality=80)
    return data_uri(file.getvalue(), "image/jpeg")


def _view(call: Mapping[Any, Any]) -> dict[str, Any]:
    """The picture, contour and sound of a call; of a long one, the part around its middle voiced frame."""
    recording = Recording(call["path"], call["time_expansion"])
    frames = pd.read_parquet(call["frames"], columns=["time_s", "f0_hz"], filters=[("call", "==", call["call"])])
    rate, heard = recording.rate, frames.dropna()["time_s"]
    margin = 0.1 * (call["end_s"] - call["begin_s"])
    begin, end = max(0, call["begin_s"] - margin), call["end_s"] + margin
    longest = min(_SHOWN_SAMPLES / rate, np.nan_to_num(call["window_ms"], nan=np.inf))  # a thousand windows
    if end - begin > longest:
        begin = max(begin, (heard.iloc[len(heard) // 2] if len(heard) else begin) - longest / 2)
        end = min(end, begin + longest)
    samples, _ = recording.read(round(begin * rate), round(end * rate), int(call["channel"]))
    end = begin + len(samples) / rate
    top_hz = min(rate / 2, np.nan_to_num(np.fmax(3.3 * call["f0_95pc_hz"], 1.1 * call["high_hz"]), nan=np.inf))
    top_hz = float(np.fmin(top_hz, 12 * call["f0_95pc_hz"]))
    darkness, top_hz = spectrogram(
        samples, rate, np.nan_to_num(call["window_ms"] / 1000, nan=256 / top_hz / 2), top_hz, _WIDTH
    )

    def place(time_s: Any, hz: Any) -> tuple[Any, Any]:
        return np.round((time_s - begin) / (end - begin) * _WIDTH, 1), np.round((1 - hz / top_hz) * _HEIGHT, 1)

    time_s, f0_hz = frames[frames["time_s"].between(begin, end)].to_numpy().T
    x, y, every = *place(time_s, f0_hz), 1 + len(time_s) // _SHOWN_FRAMES
    lines = (zip(x[part][::every], y[part][::every], strict=True) for part in strokes(f0_hz, np.isfinite(f0_hz)))
    left, upper = place(call["begin_s"], np.fmin(call["high_hz"], top_hz))
    right, lower = place(call["end_s"], np.nan_to_num(call["low_hz"]))
    speed = playback_speed(np.nan_to_num(call["f0_median_hz"], nan=top_hz / 4))
    return {
        "picture": _picture(darkness),
        "contour": "".join("M" + " ".join(f"{a:g},{b:g}" for a, b in line) + "h0" for line in lines),
        "box": f"M{left},{upper}H{right}V{lower}H{left}Z" if call["selection"] else "",
        "from_s": begin,
        "to_s": end,
        "top_hz": top_hz,
        "speed": speed,
        "sound": _sound(samples, rate, speed),
    }


def _cards(calls: pd.DataFrame) -> list[dict[str, Any]]:
    cards = []
    for call in calls.to_dict("records"):
        try:
            cards.append({**call, "view": _view(call)})
        except InputError as error:  # moved or changed since it was tracked
            cards.append({**call, "view": None, "reason": describe(error)})
    return cards


def _by_recording(calls: pd.DataFrame) -> pd.DataFrame:
    flags = {status: calls["status"] == status for status in ("ok", "unvoiced", "failed")}
    groups = calls.assign(**flags, doubtful=flags["ok"] & (calls["reason"] != "")).groupby("file")
    table = groups[["ok", "doubtful", "unvoiced", "failed"]].sum()
    table["mean reliability"] = groups["reliability"].mean().astype(float).round(2)
    table["median F0 (Hz)"] = groups["f0_median_hz"].median().astype(float).round(1)
    return table.sort_values("mean reliability", na_position="first", kind="stable").reset_index()


def _listed(table: pd.DataFrame) -> tuple[list[str], list[Any], int]:
    return list(table.columns), table[:LISTED_ROWS].astype(object).fillna("").to_numpy().tolist(), len(table)


def review_page(calls: pd.DataFrame, methods: str) -> str:
    tracked = calls[calls["status"] != "failed"].sort_values("reliability", kind="stable")
    # Calls without a contour all score near 0, and would crowd out the doubtful ones that carry numbers.
    crowding = (tracked["status"] == "unvoiced") & (tracked.groupby("status").cumcount() >= LEAST_RELIABLE // 4)
    worst = tracked[~crowding][:LEAST_RELIABLE]
    rest = tracked.drop(worst.index)
    return render(
        "review.html",
        title="biopitch review",
        counts=calls["status"].value_counts().to_dict(),
        worst=_cards(worst),
        sample=_cards(rest.sample(min(RANDOM_SAMPLE, len(rest)), random_state=0)),
        failures=_listed(calls.loc[calls["status"] == "failed", ["file", "selection", "reason"]]),
        recordings=_listed(_by_recording(calls)),
        methods=methods,
        width=_WIDTH,
        height=_HEIGHT,
    )
