"""Xeno-canto's API, version 3, and the frozen table of a sample."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

import pandas as pd
from pydantic import AliasPath, BaseModel, Field

from biopitch.core.errors import InputError
from biopitch.io.files import AUDIO_SUFFIXES, suffix_of
from biopitch.io.output import GUARD, write_csv
from biopitch.io.tables import key_of, read_table
from biopitch.study.config.fm import XenoCanto
from biopitch.study.config.services import Services
from biopitch.study.download.client import Client, DownloadError, WrongDigestError, checksum, progress, safe_name

COLUMNS = ["id", "status", "file", "species", "recordist", "licence", "quality", "url", "sha256"]
TO_RETRY = ("failed", "changed")  # statuses that another run may mend
_KEY = "XENO_CANTO_KEY"
_NEARBY = 500  # numbers this close share one query for a range, which fits in a page
_MOST_FAILURES_IN_A_ROW = 10  # past this, the fault lies with the service or the connection
_GONE = (404, 410)
_STOP_AT_ONCE = (401, 429)  # a rejected key or a rate limit holds for every other recording too


class _Recording(BaseModel):
    id: int
    gen: str
    sp: str
    status: str | None = None  # not every reply has it
    rec: str | None = None
    lic: str | None = None
    q: str | None = None
    file: str | None = None
    file_name: str | None = Field(None, validation_alias="file-name")
    redacted: list[str] | dict[str, str] = Field([], validation_alias=AliasPath("_meta", "redacted_fields"))


class _Page(BaseModel):
    n_recordings: int = Field(validation_alias="numRecordings")
    n_pages: int = Field(validation_alias="numPages")
    recordings: list[_Recording]


def _key(client: Client) -> str:
    if not (key := os.environ.get(_KEY, "")):
        raise client.error(f"searches need {_KEY} in the environment; members find theirs at xeno-canto.org/account")
    client.secrets.append(key)
    return key


def _search(client: Client, query: str) -> Iterator[_Recording]:
    for number in count(1):
        fields = {"query": query, "key": _key(client), "page": number, "per_page": 500}
        page = client.json(_Page, "api/3/recordings", f"the results of {query}", params=fields)
        if page.n_recordings and not page.recordings:
            raise client.error(f"page {number} of the results of {query} is empty, so the sample would be incomplete")
        yield from page.recordings
        if number >= page.n_pages:
            return


def _with_scheme(address: str | None) -> str:
    return re.sub(r"^//", "https://", address or "")


def _row(recording: _Recording) -> dict[str, str]:
    species = f"{recording.gen} {recording.sp}"
    url = _with_scheme(recording.file)
    is_restricted = "file" in recording.redacted or not url.startswith("http")
    suffix = suffix_of(recording.file_name or "")
    file = f"{safe_name(species)}/XC{recording.id}{suffix if suffix in AUDIO_SUFFIXES else '.mp3'}"
    return {
        "id": str(recording.id),
        "status": "restricted" if is_restricted else "ok",
        "file": "" if is_restricted else file,
        "species": species,
        "recordist": recording.rec or "",
        "licence": _with_scheme(recording.lic),
        "quality": recording.q or "",
        "url": "" if is_restricted else url,
    }


def _by_query(client: Client, query: str, identified_only: bool) -> list[dict[str, str]]:
    found = {recording.id: recording for recording in _search(client, query)}
    if not found:
        raise client.error(f"no recording matches {query}")
    if identified_only and not any(recording.status for recording in found.values()):
        raise client.error(
            f"the results of {query} do not say whose identity is in doubt, so identified_only cannot be applied;"
            " set identified_only: false to take them all"
        )
    rows = []
    for _, recording in sorted(found.items()):
        row = _row(recording)
        if identified_only and recording.status != "identified":
            row |= {"status": "in doubt" if recording.status else "identity not stated", "file": ""}
        rows.append(row)
    return rows


def _by_number(client: Client, numbers: Sequence[int]) -> list[dict[str, str]]:
    wanted = pending = sorted(set(numbers))
    found: dict[int, _Recording] = {}
    while pending:
        batch = [number for number in pending if number < pending[0] + _NEARBY]
        query = f"nr:{batch[0]}" + (f"-{batch[-1]}" if len(batch) > 1 else "")
        found |= {recording.id: recording for recording in _search(client, query)}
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


def _choose_sample(client: Client, request: XenoCanto, frozen: Path) -> pd.DataFrame:
    if frozen.exists():
        return read_sample(frozen)
    if request.sample:
        return read_sample(Path(request.sample))
    if request.query:
        rows = _by_query(client, request.query, request.identified_only)
    else:
        rows = _by_number(client, request.numbers or [])
    return pd.DataFrame(rows, columns=COLUMNS).astype(object).fillna("").astype(str)


def _download_each(client: Client, sample: pd.DataFrame, folder: Path, *, send_key: bool) -> None:
    """Fetch the sample's recordings, and note in it the ``status`` and ``sha256`` of each."""
    wanted = sample.index[sample["status"].isin(("ok", *TO_RETRY))]
    failures_in_a_row = 0
    for row in wanted:
        url, file, known, status_before = sample.loc[row, ["url", "file", "sha256", "status"]]
        path = folder / file
        fields = {"key": _key(client)} if send_key and client.is_own(url) else {}
        try:
            client.download(url, path, digest=("sha256", known) if known else None, params=fields)
            sample.loc[row, ["status", "sha256"]] = "ok", known or checksum(path, "sha256")
            failures_in_a_row = 0
        except DownloadError as error:
            if error.status in _STOP_AT_ONCE:
                raise
            progress.warning("%s; the sample goes on without it", error)
            if path.exists():  # it is not the sample's recording; hidden, it is not measured
                path.replace(path.with_name(f".{path.name}.altered"))
            if isinstance(error, WrongDigestError):
                sample.loc[row, "status"] = "changed"
            elif error.status in _GONE:
                sample.loc[row, "status"] = "not found"
            else:
                sample.loc[row, "status"] = "failed"
                failures_in_a_row += status_before != "failed"  # or a run could never pass ten broken ones
            if failures_in_a_row >= _MOST_FAILURES_IN_A_ROW:
                raise client.error(f"{failures_in_a_row} recordings in a row failed; rerun later. {error}") from None
    if len(wanted) and "ok" not in set(sample["status"]):
        raise client.error(f"no recording of the sample could be fetched: {count_statuses(sample)}")


def fetch_sample(request: XenoCanto, folder: Path, services: Services) -> pd.DataFrame:
    """Download a sample. ``sample.csv`` in ``folder`` freezes it: a rerun reads that and searches no more.

    A recording that cannot be had, or is no longer the one of the sample, gets a ``status`` that says so.
    """
    client = Client("Xeno-canto", services.xeno_canto, services, credentials=_KEY)
    frozen = folder / "sample.csv"
    sample = _choose_sample(client, request, frozen)
    write_csv(frozen, sample)
    try:
        _download_each(client, sample, folder, send_key=services.xeno_canto_key_for_audio)
    finally:
        write_csv(frozen, sample)
    progress.info("Xeno-canto: %s", count_statuses(sample))
    return sample


def count_statuses(sample: pd.DataFrame) -> str:
    return ", ".join(f"{n} {status}" for status, n in sample["status"].value_counts().items())
