"""Join the saved results of a batch into the files that the user gets."""

import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from pyarrow.parquet import ParquetFile

from biopitch.analysis.call import SPECTRAL
from biopitch.analysis.fm.recordings import COLUMNS as FM_COLUMNS
from biopitch.analysis.measures import contour as measures
from biopitch.io.files import read_json, write_text
from biopitch.io.output import write_csv
from biopitch.lab import exports
from biopitch.lab.methods import methods_paragraph
from biopitch.lab.review_page import review_page
from biopitch.lab.worker import CACHE

COLUMNS = [
    *("file", "selection", "status", "reason", "begin_s", "end_s", "low_hz", "high_hz", "channel", "reliability"),
    *measures.COLUMNS,
    *SPECTRAL,
    "time_expansion",
    "table",
]
CONTOUR_COLUMNS = ["file", "selection", "time_s", "f0_hz", "candidate_hz", "confidence"]
_DIGITS = {"time_s": 8, "f0_hz": 3, "candidate_hz": 3, "confidence": 4}


def _results(task: Mapping[str, Any], count: int) -> list[dict[str, Any]]:
    if task["problem"]:
        return [{"status": "failed", "reason": task["problem"]}] * count
    return list(read_json(CACHE / f"{task['key']}.json"))


def _calls(tasks: list[dict[str, Any]]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Our columns, with where each call's audio and frames are; and the user's own columns."""
    rows, own = [], []
    for task in tasks:
        boxes = task["boxes"] or [{"name": ""}]
        for number, (box, result) in enumerate(zip(boxes, _results(task, len(boxes)), strict=True)):
            place = {"path": task["path"], "frames": str(CACHE / f"{task['key']}.parquet"), "call": number}
            about = {"file": task["file"], "selection": box["name"], "time_expansion": task["time_expansion"]}
            rows.append({**box, **about, **place, **result, "table": task["tables"][number] if task["boxes"] else ""})
            own.append(task["columns"][number] if task["boxes"] else {})
    calls = pd.DataFrame(rows, columns=[*COLUMNS, "path", "frames", "call"])
    return calls, pd.DataFrame(own, index=calls.index)


def _contours(calls: pd.DataFrame) -> Iterator[pd.DataFrame]:
    yield pd.DataFrame(columns=CONTOUR_COLUMNS)
    for path, own in calls[calls["status"] != "failed"].groupby("frames", sort=False):
        for batch in ParquetFile(path).iter_batches(200_000):
            frames = batch.to_pandas().round(_DIGITS)
            yield frames.join(own.set_index("call")[["file", "selection"]], on="call")[CONTOUR_COLUMNS]


def collect(batch: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Write the outputs to ``folder``, and return counts and failures for the command to print."""
    shutil.rmtree(folder, ignore_errors=True)
    settings, tasks = batch["settings"], batch["tasks"]
    if settings["command"] == "fm":
        methods = settings["methods"]
        rows = [
            {**row, "file": task["file"], "method": method}
            for task in tasks
            for method, row in zip(methods, _results(task, len(methods)), strict=True)
        ]
        table = pd.DataFrame(rows, columns=FM_COLUMNS)
        write_csv(folder / "features.csv", table)
    else:
        table, own = _calls(tasks)
        own = own.rename(columns=lambda name: f"user_{name}" if name in COLUMNS else name)
        write_csv(folder / "calls.csv", table[COLUMNS].join(own))
        write_csv(folder / "contours.csv", _contours(table))
        paragraph = methods_paragraph(settings, has_selections=any(task["boxes"] for task in tasks))
        write_text(folder / "methods.txt", paragraph + "\n")
        write_text(folder / "review.html", review_page(table, paragraph))
        if batch["raven"]:
            exports.write_raven_tables(folder / "raven", table, own)
        if batch["pitchtiers"]:
            exports.write_pitchtiers(folder / "pitchtiers", table)
    failed = table.reindex(columns=["file", "selection", "reason"])[table["status"] == "failed"].fillna("")
    return {
        "counts": table["status"].value_counts().to_dict(),
        "doubtful": int(((table["status"] == "ok") & (table["reason"] != "")).sum()),
        "failures": failed.drop_duplicates().to_numpy().tolist(),
    }
