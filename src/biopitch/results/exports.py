"""Raven tables and Praat PitchTiers. Both are in the clock of the file as it plays, so that they overlay it."""

import math
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy as np
import pandas as pd

from biopitch.analysis.row import COLUMNS
from biopitch.io.annotations import pitchtier
from biopitch.io.files import digest, write_text
from biopitch.io.fingerprint import checksum
from biopitch.io.output import free_names, write_raven
from biopitch.io.tables import key_of
from biopitch.results.folder import Results
from biopitch.results.ledger import OutputFolder
from biopitch.results.run_record import EXPORTS, Export, RecordingRecord, RunRecord
from biopitch.results.tables import row_digests

# Readers know our columns in a Raven table as those from ``status`` to the end.
_OUR_COLUMNS = ["status", "reason", *COLUMNS[COLUMNS.index("reliability") : COLUMNS.index("reviewed_from")]]
_DECIMALS = 9  # as many as Raven writes


@dataclass
class ExportUpdate:
    """What publishing is to do about the exports."""

    current: list[Export] = field(default_factory=list)  # the kinds that will match the tables
    sources: dict[str, str] = field(default_factory=dict)  # for each staged file, a digest of what it was made from
    removed: set[str] = field(default_factory=set)
    notices: list[str] = field(default_factory=list)


def stage_exports(
    staged: Path, folder: OutputFolder, results: Results, wanted: Sequence[Export], *, is_review: bool
) -> ExportUpdate:
    """Write the wanted exports of the recordings that have changed, and find which earlier ones are outdated.

    Earlier exports are never deleted by a rerun. After a review, the PitchTier of a call that no longer has a
    contour is removed, as taking back the edit restores it.
    """
    update = ExportUpdate()
    for kind in EXPORTS:
        earlier = folder.earlier(kind)
        present = {name: version for name, version in earlier.items() if (folder.path / name).exists()}
        if kind not in wanted and not present:
            continue
        stems = _stems(recording.file for recording in results.record.recordings if not recording.problem)
        source_of = _sources(results, stems)
        unchanged = {version.source for version in earlier.values()} & set(source_of.values())
        unchanged -= {earlier[name].source for name in folder.not_latest(earlier)}
        changed = {file: stem for file, stem in stems.items() if source_of[file] not in unchanged}

        sources = {}
        for file, name, is_written in _write(kind, staged, results, changed):
            if is_written:
                sources[name] = source_of[file]
            elif is_review and kind in wanted:
                update.removed.add(name)
        outdated = [name for name in present if present[name].source not in unchanged and name not in update.removed]
        if kind in wanted:
            outdated = [name for name in outdated if name not in sources]
            advice = "no call has that name now"
            update.sources |= sources
        else:
            outdated = [
                name for name in outdated if name not in sources or checksum(staged / name) != present[name].checksum
            ]
            advice = f"--{kind} writes them anew"
            shutil.rmtree(staged / kind, ignore_errors=True)
        if outdated:
            update.notices.append(f"{len(outdated)} earlier export(s) are outdated, such as {outdated[0]}: {advice}.")
        if kind in wanted or not outdated:
            update.current.append(kind)
    return update


def _sources(results: Results, stems: Mapping[str, str]) -> dict[str, str]:
    """For each readable recording, text that changes if its exports do."""
    digests = defaultdict(list)
    for section, rows in zip(results.stored.sections, row_digests(results.stored, results.record), strict=True):
        digests[section.file].append(rows)
    return {file: digest([stem, digests[file]]) for file, stem in stems.items()}


class _Exported(NamedTuple):
    file: str
    name: str  # within the output folder
    is_written: bool = True  # False for the PitchTier of a call that review left without a contour


def _write(kind: Export, folder: Path, results: Results, stems: Mapping[str, str]) -> Iterator[_Exported]:
    """Write one kind of export, for the recordings in ``stems``, to its subfolder of ``folder``."""
    chosen = results.stored.with_sections([section for section in results.stored.sections if section.file in stems])
    write = _write_raven_tables if kind == "raven" else _write_pitchtiers
    for part in chosen.in_parts():
        yield from write(folder, replace(results, source=part, columns=None), stems)


def _stems(files: Iterable[str]) -> dict[str, str]:
    """Each recording's name without its suffix, unless two would then be alike."""
    stems = {file: str(PurePosixPath(file).with_suffix("")) for file in files}
    uses = Counter(stem.casefold() for stem in stems.values())
    return {file: stem if uses[stem.casefold()] == 1 else file for file, stem in stems.items()}


def _write_raven_tables(folder: Path, results: Results, stems: Mapping[str, str]) -> Iterator[_Exported]:
    """One table per readable recording, with the user's numbers and columns and our measures."""
    calls = results.calls
    is_placed = calls[["begin_s", "end_s", "time_expansion"]].notna().all(axis="columns")
    boxed = calls[is_placed & (calls["status"] != "rejected")]
    rows_of = boxed.groupby("file").indices
    for file in dict.fromkeys(section.file for section in results.stored.sections):
        table = _raven_table(boxed.iloc[rows_of.get(file, [])], results.record, results.locator.entry(file))
        name = f"raven/{stems[file]}.selections.txt"
        write_raven(folder / name, table)
        yield _Exported(file, name)


def _raven_table(rows: pd.DataFrame, run: RunRecord, recording: RecordingRecord) -> pd.DataFrame:
    factor = recording.time_expansion
    nyquist_hz = (recording.rate or math.nan) / 2
    names = rows["selection"]
    is_numbered = names.str.fullmatch(r"[1-9][0-9]*").all()
    table = pd.DataFrame(
        {
            "Selection": names if is_numbered else np.arange(1, len(rows) + 1),
            "View": "Spectrogram 1",
            "Channel": rows["channel"].fillna(1),
            "Begin Time (s)": rows["begin_s"] * factor,
            "End Time (s)": rows["end_s"] * factor,
            "Low Freq (Hz)": rows["low_hz"].fillna(0) / factor,
            "High Freq (Hz)": rows["high_hz"].fillna(nyquist_hz) / factor,
        }
    ).round(_DECIMALS)
    if not is_numbered and (names != "").any():
        table["Original Selection"] = names

    theirs = rows[[name for name in run.user_columns if (rows[name] != "").any()]]
    ravens_keys = {key_of(name) for name in table.columns}
    alike = [name for name in theirs.columns if key_of(name) in ravens_keys]
    theirs = theirs.set_axis(free_names(list(theirs.columns), alike), axis="columns")
    return pd.concat([table, theirs, rows[[*_OUR_COLUMNS, *run.learned_columns]]], axis="columns")


def _write_pitchtiers(folder: Path, results: Results, stems: Mapping[str, str]) -> Iterator[_Exported]:
    """One PitchTier per voiced call, spanning its box."""
    rows = results.calls[["file", "selection", "status", "review", "time_expansion"]].itertuples()
    for row, file, selection, status, review, factor in rows:
        safe = "".join(sign if sign.isalnum() or sign in " ()-" else f"%{ord(sign):02X}" for sign in selection)
        name = f"pitchtiers/{stems[file]}{'.sel-' if safe else ''}{safe}.PitchTier"
        if status == "ok":
            box, contour = results.box(row), results.contour(row)
            time_s, f0_hz = contour.time_s[contour.voiced], contour.f0_hz[contour.voiced]
            text = pitchtier.render(time_s * factor, f0_hz / factor, box.begin_s * factor, box.end_s * factor)
            write_text(folder / name, text)
        if status == "ok" or review:
            yield _Exported(file, name, is_written=status == "ok")
