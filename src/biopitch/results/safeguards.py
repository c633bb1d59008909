"""What a run checks before it changes an output folder, and what ``--replace`` does instead."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from biopitch.core.errors import InputError
from biopitch.io.fingerprint import fingerprint
from biopitch.io.output import read_result
from biopitch.results.catalogue import CATALOGUE, DamagedFolderError, require_whole
from biopitch.results.contour_table import CONTOURS
from biopitch.results.folder import corrections_size
from biopitch.results.ledger import OLD_LEDGER, SET_ASIDE, OutputFolder
from biopitch.results.old_formats import CsvCalls, first_format_record
from biopitch.results.run_record import FORMAT, RUN_FILE, RecordingRecord, RunRecord, read_run_record
from biopitch.results.tables import CALLS, METHODS

MOVE_OR_REPLACE = f"Move it, choose another --out, or add --replace, which moves it to {SET_ASIDE}/."
NOT_IN_THIS_RUN = "not among this run's recordings, or no table has boxes for it"
_LISTED = 5


def delete_damaged_records(folder: Path) -> None:
    """Only for ``--replace``, since the run then builds them anew. Archives and verdicts are left alone."""
    checks = {
        CATALOGUE: lambda: require_whole(folder),
        RUN_FILE: lambda: read_run_record(folder),
        OLD_LEDGER: lambda: OutputFolder(folder).has_written(CALLS),
    }
    for name, check in checks.items():
        try:
            check()
        except DamagedFolderError:
            (folder / name).unlink(missing_ok=True)


def earlier_run(folder: Path) -> RunRecord | None:
    """The run whose results the folder holds, if it holds any."""
    record = read_run_record(folder)
    if record and record.format == FORMAT:
        return record
    # Earlier releases did not note which recordings have measured calls, but their tables show it.
    if not OutputFolder(folder).has_written(CALLS) or not (folder / CALLS).exists():
        return record
    with suppress(DamagedFolderError):
        calls = CsvCalls(folder).table()
        record = record or first_format_record(folder, calls)
        n_measured = calls.loc[calls["status"] != "failed", "file"].value_counts()
        recordings = tuple(replace(each, n_measured=int(n_measured.get(each.file, 0))) for each in record.recordings)
        record = replace(record, recordings=recordings)
    return record


def earlier_features(path: Path) -> list[RecordingRecord]:
    """The recordings that a features.csv of ours has numbers for."""
    if not path.exists() or not path.stat().st_size:
        return []
    features = read_result(path)
    return [RecordingRecord(file) for file in features.loc[features["status"] != "failed", "file"].unique()]


def refuse_to_drop(
    folder: Path, earlier: Iterable[RecordingRecord], kept: Mapping[str, str], faults: Mapping[str, str]
) -> None:
    """Refuse a run in which a recording that has results would have none. One that was only renamed is not lost.

    ``kept`` are the paths of the recordings that will have results, and ``faults`` say why others will not; by name.
    """
    finished = {recording.file: recording for recording in earlier if recording.n_measured and not recording.problem}
    dropped = [recording for file, recording in finished.items() if file not in kept]
    if any(recording.fingerprint for recording in dropped):
        new_contents = {fingerprint(path) for file, path in kept.items() if file not in finished}
        dropped = [recording for recording in dropped if recording.fingerprint not in new_contents]
    if not dropped:
        return
    lines = [f"{each.file}: {faults.get(each.file, NOT_IN_THIS_RUN)}" for each in dropped[:_LISTED]]
    lines += [f"and {len(dropped) - _LISTED} more"] if len(dropped) > _LISTED else []
    raise InputError(
        "\n  ".join([f"this run would drop {len(dropped)} finished recording(s) from {folder}:", *lines])
        + "\nNothing was changed. Mend the input, choose another --out, or add --replace to drop them."
    )


def clear_the_way(folder: OutputFolder, outputs: Sequence[str], earlier: RunRecord | None) -> list[str]:
    """Only for ``--replace``: set aside each output that could not be written again. Returns notices to print."""
    has_lost_verdicts = earlier is not None and corrections_size(folder.path) < earlier.applied_bytes
    with_verdicts = [CALLS, CONTOURS, METHODS] if has_lost_verdicts else []
    return folder.set_aside(dict.fromkeys([*folder.edited(outputs), *with_verdicts]))
