"""Join what was measured with what the user's tables say, as the folder's calls and its record of the run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from biopitch.analysis.fm.recordings import COLUMNS as FM_COLUMNS
from biopitch.analysis.row import COLUMNS, Cells, MeasuredCall
from biopitch.core.span import Span, joined
from biopitch.core.version import __version__
from biopitch.io.calls import Call
from biopitch.io.metadata import Metadata
from biopitch.io.output import free_names
from biopitch.io.tables import heading_for
from biopitch.lab.dispatch import MeasuredItem
from biopitch.lab.inside import LABEL_KEYS, SPECIES_KEYS
from biopitch.lab.methods import methods_paragraph
from biopitch.lab.start_times import Start
from biopitch.lab.tasks import TrackJob
from biopitch.results.cache import Cache
from biopitch.results.folder import Results
from biopitch.results.locating import path_from
from biopitch.results.run_record import FORMAT, RecordingRecord, RunRecord, TrackSettings
from biopitch.results.sections import Section, user_key

_METHODS_NEED = ["file", "status", "low_hz", "high_hz", "slowdown", "time_expansion"]


@dataclass(frozen=True)
class _UserColumns:
    """The name in calls.csv of each of the user's headings. One that is taken gets the prefix ``user_``."""

    from_tables: dict[str, str]
    from_metadata: dict[str, str]
    metadata: Metadata
    keys: dict[str, str]  # what each name is stored under, in the order of calls.csv

    @classmethod
    def of(cls, measured: Sequence[MeasuredItem], metadata: Metadata) -> "_UserColumns":
        calls = (call for entry in measured for call in entry.item.calls or ())
        headings = list(dict.fromkeys(heading for call in calls for heading in call.columns))
        names = free_names(headings, COLUMNS)
        metadata_names = free_names(metadata.columns, [*COLUMNS, *names])
        from_tables = dict(zip(headings, names, strict=True))
        from_metadata = dict(zip(metadata.columns, metadata_names, strict=True))
        keys = {name: user_key(position) for position, name in enumerate([*names, *metadata_names])}
        return cls(from_tables, from_metadata, metadata, keys)

    def metadata_of(self, file: str) -> dict[str, str]:
        return {self.from_metadata[heading]: cell for heading, cell in self.metadata.rows.get(file, {}).items()}


def collect(
    measured: Sequence[MeasuredItem],
    settings: TrackSettings,
    metadata: Metadata,
    starts: Mapping[str, Start],
    out: Path,
) -> tuple[RunRecord, list[Section]]:
    user = _UserColumns.of(measured, metadata)
    # A table's unpaired rows may share a recording's name.
    recordings: dict[str, RecordingRecord] = {}
    for entry in measured:
        file = entry.item.file
        if file not in recordings or entry.item.path:
            spans = entry.item.calls or () if settings.inside else ()
            recordings[file] = replace(_recording_record(entry, starts, spans, out), metadata=user.metadata_of(file))
    species = heading_for(LABEL_KEYS if settings.inside else SPECIES_KEYS, user.from_tables)
    record = RunRecord(
        FORMAT,
        __version__,
        settings,
        tuple(recordings.values()),
        user_columns=tuple(user.keys),
        metadata_columns=tuple(user.from_metadata.values()),
        bouts_apart=("channel", user.from_tables[species]) if species else ("channel",),
    )
    return record, [section for entry in measured for section in _sections(entry, user, settings)]


def _sections(entry: MeasuredItem, user: _UserColumns, settings: TrackSettings) -> list[Section]:
    item = entry.item
    metadata = user.metadata_of(item.file) if item.path else {}
    shared: Cells = {user.keys[name]: cell for name, cell in metadata.items()}
    if entry.problem:
        given = [_given_cells(call, entry.problem, user) for call in item.calls or [Call()]]
        return [Section(item.file, len(given), shared=shared, given=given)]
    given = [_given_cells(call, call.problem, user) for call in item.calls or ()]
    section = Section(
        item.file,
        n_rows=len(given) or entry.findings.n_rows,
        archive=entry.archive,
        checksum=entry.checksum,
        shared=shared | {"time_expansion": item.time_expansion},
        given=given,
        warning=entry.findings.warning,
    )
    if not settings.inside:
        return [section]
    # The rows are the calls that were found, and then a failed one for each span that could not be searched.
    failed = [cells for cells in given if "status" in cells]
    spans = [cells for cells in given if "status" not in cells]
    found = replace(section, n_rows=entry.findings.n_rows, given=[], spans=spans)
    return [found, Section(item.file, len(failed), shared=shared, given=failed)] if failed else [found]


def _given_cells(call: Call, problem: str, user: _UserColumns) -> Cells:
    """What a table says of one row; or the whole row, if it could not be measured."""
    theirs = {user.keys[user.from_tables[heading]]: cell for heading, cell in call.columns.items()}
    failure = MeasuredCall(call.box, "failed", problem).cells() if problem else {}
    return {**{name: cell for name, cell in failure.items() if not pd.isna(cell)}, "table": call.table, **theirs}


def _recording_record(
    entry: MeasuredItem, starts: Mapping[str, Start], spans: Sequence[Call], out: Path
) -> RecordingRecord:
    item, findings = entry.item, entry.findings
    if entry.problem:
        return RecordingRecord(item.file, problem=entry.problem, n_measured=0)
    return RecordingRecord(
        file=item.file,
        path=item.path,
        relative_path=path_from(out, item.path),
        time_expansion=item.time_expansion,
        fingerprint=findings.fingerprint,
        duration_s=findings.duration_s,
        rate=findings.rate,
        n_measured=findings.n_measured,
        warning=findings.warning,
        n_channels=findings.n_channels,
        start_time=starts[item.file].time,
        start_time_from=starts[item.file].source,
        position=starts[item.file].position,
        searched_s=tuple(joined(Span(call.box.begin_s, call.box.end_s) for call in spans if not call.problem)),
    )


def with_methods(tracked: Results, job: TrackJob, measured: Sequence[MeasuredItem], about_learning: str) -> Results:
    chosen = any(entry.findings.slowdown_chosen for entry in measured)
    calls = tracked.source.table(_METHODS_NEED)
    chosen_by_model = job.detector is not None and job.settings.boxes == "found"
    tracked = tracked.with_record(replace(tracked.record, were_chosen=chosen_by_model))
    return replace(
        tracked, methods=methods_paragraph(job, calls, about_learning=about_learning, slowdown_chosen=chosen)
    )


def recording_warnings(record: RunRecord) -> list[str]:
    return [f"{recording.file}: {recording.warning}" for recording in record.recordings if recording.warning]


def feature_table(measured: Sequence[MeasuredItem], cache: Cache, methods: Sequence[str]) -> pd.DataFrame:
    """features.csv: a row for each recording and FM method."""
    rows: list[Cells] = []
    for entry in measured:
        if entry.problem:
            failure: Cells = {"file": entry.item.file, "status": "failed", "reason": entry.problem}
            rows += [failure | {"method": method} for method in methods]
        else:
            columns = cache.archive(entry.key).columns(FM_COLUMNS)
            rows += [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    return pd.DataFrame(rows, columns=FM_COLUMNS)
