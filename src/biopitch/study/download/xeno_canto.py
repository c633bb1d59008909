"""Xeno-canto's API, version 3, and the frozen table of a sample."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd

from biopitch.core.errors import InputError
from biopitch.io.files import AUDIO_SUFFIXES, suffix_of
from biopitch.io.output import GUARD, write_csv
from biopitch.io.tables import key_of, read_table
from biopitch.study.download.client import Client, DownloadError, checksum, progress, safe_name

COLUMNS = ["id", "status", "file", "species", "recordist", "licence", "quality", "url", "sha256"]
_KEY = "XENO_CANTO_KEY"
_NEARBY = 500  # numbers this close share one query for a range, which fits in a page


def _key(client: Client) -> str:
    if not (key := os.environ.get(_KEY, "")):
        raise client.error(f"searches need {_KEY} in the environment; members find theirs at xeno-canto.org/account")
    client.secrets.append(key)
    return key


def _search(client: Client, query: str) -> Iterator[dict[str, Any]]:
    for page in count(1):
        fields = {"query": query, "key": _key(client), "page": page, "per_page": 500}
        reply = client.json("api/3/recordings", f"the results of {query}", params=fields)
        if "recordings" not in reply or (not reply["recordings"] and int(reply["numRecordings"])):
            raise client.error(f"page {page} of the results of {query} is empty, so the sample would be incomplete")
        yield from reply["recordings"]
        if page >= int(reply["numPages"]):
            return


def _row(recording: Mapping[str, Any]) -> dict[str, str]:
    def address(field: str) -> str:
        return re.sub(r"^//", "https://", recording.get(field) or "")

    species, suffix = f"{recording['gen']} {recording['sp']}", suffix_of(recording.get("file-name") or "")
    redacted = "file" in (recording.get("_meta") or {}).get("redacted_fields", ())
    restricted = redacted or not address("file").startswith("http")
    name = f"{safe_name(species)}/XC{int(recording['id'])}{suffix if suffix in AUDIO_SUFFIXES else '.mp3'}"
    return {
        "id": str(recording["id"]),
        "status": "restricted" if restricted else "ok",
        "file": "" if restricted else name,
        "species": species,
        "recordist": recording.get("rec") or "",
        "licence": address("lic"),
        "quality": recording.get("q") or "",
        "url": "" if restricted else address("file"),
    }


def _by_query(client: Client, query: str, identified_only: bool) -> list[dict[str, str]]:
    found = {int(recording["id"]): recording for recording in _search(client, query)}
    if not found:
        raise client.error(f"no recording matches {query}")
    doubted = {
        number for number, r in found.items() if identified_only and r.get("status", "identified") != "identified"
    }
    return [
        _row(found[number]) | ({"status": "in doubt", "file": ""} if number in doubted else {})
        for number in sorted(found)
    ]


def _by_number(client: Client, numbers: Sequence[int]) -> list[dict[str, str]]:
    wanted = pending = sorted(set(numbers))
    found: dict[int, dict[str, Any]] = {}
    while pending:
        batch = [number for number in pending if number < pending[0] + _NEARBY]
        query = f"nr:{batch[0]}" + (f"-{batch[-1]}" if len(batch) > 1 else "")
        found |= {int(recording["id"]): recording for recording in _search(client, query)}
        pending = pending[len(batch) :]
    return [_row(found[number]) if number in found else {"id": str(number), "status": "not found"} for number in wanted]


def numbers_in(cells: Sequence[str], source: str) -> list[int]:
    """Xeno-canto numbers from cells such as ``76967``, ``XC76967`` or ``XC76967-chiffchaff.wav``."""
    numbers = []
    for cell in cells:
        name = re.sub(r"\.(mp3|wav|flac|0)$", "", cell.rpartition("/")[2], flags=re.IGNORECASE)
        found = re.findall(r"XC[ _-]?(\d+)", name, re.IGNORECASE) or re.findall(r"\d+", name)
        if len(found) != 1:
            raise InputError(f"{source}: {cell!r} is not a Xeno-canto number; set the table's file_column")
        numbers.append(int(found[0]))
    return numbers


def read_sample(path: Path) -> pd.DataFrame:
    table = read_table(path, *COLUMNS)
    sample = pd.DataFrame({name: [re.sub(GUARD, "", c) for c in table.text(key_of(name))] for name in COLUMNS})
    return sample.assign(file=["/".join(map(safe_name, file.split("/"))) if file else "" for file in sample["file"]])


def fetch_sample(request: Mapping[str, Any], folder: Path, network: Mapping[str, Any]) -> pd.DataFrame:
    """Download a sample. ``sample.csv`` in ``folder`` freezes it: a rerun reads that and searches no more."""
    client, frozen = Client("Xeno-canto", network["xeno_canto"], network, credentials=_KEY), folder / "sample.csv"
    if frozen.exists() or request["sample"]:
        sample = read_sample(frozen if frozen.exists() else Path(request["sample"]))
    elif request["query"]:
        sample = pd.DataFrame(_by_query(client, request["query"], request["identified_only"]), columns=COLUMNS)
    else:
        sample = pd.DataFrame(_by_number(client, request["numbers"]), columns=COLUMNS)
    sample = sample.astype(object).fillna("").astype(str)
    write_csv(frozen, sample)
    try:
        for row in sample.index[sample["status"] == "ok"]:
            url, file, known = sample.loc[row, ["url", "file", "sha256"]]
            fields = {"key": _key(client)} if network["xeno_canto_key_for_audio"] and client.is_own(url) else {}
            try:
                client.download(url, folder / file, digest=("sha256", known) if known else None, params=fields)
                sample.loc[row, "sha256"] = known or checksum(folder / file, "sha256")
            except DownloadError as error:
                if error.status not in (404, 410):
                    raise
                sample.loc[row, "status"] = "not found"
    finally:
        write_csv(frozen, sample)
    progress.info("Xeno-canto: %s", ", ".join(f"{n} {status}" for status, n in sample["status"].value_counts().items()))
    return sample
