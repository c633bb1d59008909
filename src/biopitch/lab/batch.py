"""A batch from start to end: gather the inputs, measure what is new, and publish the outputs."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from biopitch.analysis.finding.finder import Likeness, describe_examples
from biopitch.core.box import Box
from biopitch.core.errors import InputError
from biopitch.core.sound import Sound
from biopitch.core.version import __version__
from biopitch.io.annotations.options import NO_OPTIONS, TableOptions
from biopitch.io.audio import Recording
from biopitch.io.calls import box_fault
from biopitch.io.files import write_text
from biopitch.io.metadata import Metadata, read_metadata
from biopitch.io.output import write_csv
from biopitch.io.running import locked
from biopitch.lab.cache import Cache
from biopitch.lab.collect import UserColumns, feature_table, recording_records, write_tracked_tables
from biopitch.lab.corrections.praat import import_pitchtiers
from biopitch.lab.dispatch import MeasuredItem, Workers, measure_items
from biopitch.lab.inputs import Inputs, gather
from biopitch.lab.methods import methods_paragraph
from biopitch.lab.outputs import OutputFolder
from biopitch.lab.publish import OUTPUTS, publish
from biopitch.lab.tasks import FmJob, TrackJob
from biopitch.lab.worker import load_tracker
from biopitch.results.contour_table import CONTOUR_INDEX, CONTOURS
from biopitch.results.folder import CALLS, METHODS, Results
from biopitch.results.run_record import (
    FORMAT,
    TRACKED,
    BoxSource,
    Export,
    RunRecord,
    TrackSettings,
    check_positive,
    write_run_record,
)
from biopitch.trackers import registry

FEATURES = "features.csv"

Announce = Callable[[Inputs], None]  # hears how the inputs were understood, before any work


@dataclass(frozen=True)
class TrackRequest:
    """Everything that ``biopitch track`` is given."""

    paths: Sequence[Path]
    settings: TrackSettings
    selections: Sequence[Path] = ()
    like: Sequence[Path] = ()
    table_options: TableOptions = NO_OPTIONS
    metadata: Path | None = None
    contours: Sequence[Path] = ()
    exports: tuple[Export, ...] = ()
    review_page: bool = True


@dataclass
class Outcome:
    """What a command has to say when it ends."""

    rows: pd.DataFrame  # of calls.csv or features.csv
    n_reused: int
    notices: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)  # files left alone, because they were edited or are not ours


def box_source(*, has_selections: bool, has_like: bool, clips: bool) -> BoxSource:
    """Where the boxes come from. The three options exclude each other."""
    options = {"--selections": has_selections, "--like": has_like, "--clips": clips}
    given = [option for option, is_given in options.items() if is_given]
    if len(given) > 1:
        raise InputError(f"{given[0]} and {given[1]} each say where the calls are; give only one")
    return "table" if has_selections else "clips" if clips else "found"


def run_track(request: TrackRequest, out: Path, workers: Workers, announce: Announce) -> Outcome:
    settings = _with_checked_tracker(request.settings)
    if absent := [path for path in request.contours if not path.exists()]:
        raise InputError(f"--contours: no such file or folder: {absent[0]}")
    inputs = gather(request.paths, request.selections, settings.time_expansion, request.table_options)
    folder = _checked_folder(out, inputs, OUTPUTS)
    like, n_examples = _describe_like(request, inputs) if request.like else (None, 0)
    metadata = _metadata(request.metadata, inputs)
    inputs.notices += metadata.notices
    if settings.slowdown and settings.tracker == "biopitch":
        inputs.notices.append("--slowdown has no effect: the biopitch tracker chooses its own time scale.")
    job = TrackJob(settings, like)

    with locked(folder.work):
        announce(inputs)
        cache = Cache(folder.work / "track")
        measured = measure_items(inputs.items, job, cache, workers)

        collected = cache.work / "collected"
        user = UserColumns.of(measured, metadata)
        write_tracked_tables(collected, measured, cache, user)
        paragraph = _methods(job, collected, measured, cache, n_examples)
        write_text(collected / METHODS, paragraph + "\n")
        recordings = recording_records(measured, cache, user, folder.path)
        record = RunRecord(FORMAT, __version__, settings, recordings, tuple(user.from_metadata.values()))

        folder.require_free(OUTPUTS)  # again, since tracking may have taken hours
        tracked = _keep_as_tracked(collected, folder.path, replace(record, exports=request.exports))
        notices = [f"{recording.file}: {recording.warning}" for recording in recordings if recording.warning]
        if request.contours:
            notices += import_pitchtiers(tracked, folder.path, request.contours)
        published = publish(tracked, request.exports, page=request.review_page)
    return Outcome(published.calls, _count_reused(measured), notices + published.notices, published.kept)


def run_fm(
    paths: Sequence[Path], job: FmJob, time_expansion: float | None, out: Path, workers: Workers, announce: Announce
) -> Outcome:
    check_positive("--time-expansion", time_expansion)
    inputs = gather(paths, [], time_expansion)
    folder = _checked_folder(out, inputs, [FEATURES])
    with locked(folder.work):
        announce(inputs)
        cache = Cache(folder.work / "fm")
        measured = measure_items(inputs.items, job, cache, workers)
        features = feature_table(measured, cache, job.methods)
        staged = cache.work / "staged"
        write_csv(staged / FEATURES, features)
        folder.require_free([FEATURES])
        folder.publish(staged)
    return Outcome(features, _count_reused(measured))


def _count_reused(measured: Sequence[MeasuredItem]) -> int:
    return sum(entry.reused for entry in measured)


def _with_checked_tracker(settings: TrackSettings) -> TrackSettings:
    registry.check(settings.tracker)
    if settings.tracker in registry.TRACKERS:
        return settings
    model = os.path.abspath(settings.tracker)
    load_tracker(model)  # a model that cannot be loaded is one error, not one for each recording
    return replace(settings, tracker=model)


def _checked_folder(out: Path, inputs: Inputs, outputs: Sequence[str]) -> OutputFolder:
    if out.resolve() in {Path(item.path).parent.resolve() for item in inputs.items if item.path}:
        raise InputError(f"{out} holds recordings; choose another folder for --out")
    folder = OutputFolder(Path(os.path.abspath(out)))
    folder.require_free(outputs)
    return folder


def _metadata(path: Path | None, inputs: Inputs) -> Metadata:
    if path is None:
        return Metadata([], {}, [])
    return read_metadata(path, {item.file: item.path for item in inputs.items if item.path})


def _describe_like(request: TrackRequest, inputs: Inputs) -> tuple[Likeness, int]:
    """Describe the examples of ``--like``, and count those that serve. None may be faulty: all rows rest on them."""
    examples = gather(request.paths, request.like, request.settings.time_expansion, request.table_options)
    recordings = {item.file for item in inputs.items}
    examples.items = [item for item in examples.items if item.calls or item.file not in recordings]
    if problems := list(examples.problems()):
        raise InputError("\n  ".join(["--like: these examples cannot be used:", *problems]))
    inputs.notices += [notice for notice in examples.notices if "not tracked" not in notice]

    def boxed_sounds() -> Iterator[tuple[Sound, Box]]:
        for item in examples.items:
            recording = Recording(item.path, item.time_expansion, overrule=True)
            for call in item.calls or ():
                if fault := box_fault(call.box, recording.duration_s, recording.rate):
                    raise InputError(f"--like: {item.file}, selection {call.selection}: {fault}")
                yield recording.sound(recording.channel_for(call.box)), call.box

    like = describe_examples(boxed_sounds())
    n_examples = sum(len(item.calls or ()) for item in examples.items)
    if like.n_unheard:
        inputs.notices.append(
            f"--like: {like.n_unheard} of the {n_examples} examples are left out: nothing there rises above noise."
        )
    return like, n_examples - like.n_unheard


def _methods(job: TrackJob, tables: Path, measured: Sequence[MeasuredItem], cache: Cache, n_examples: int) -> str:
    columns = ["file", "status", "low_hz", "high_hz", "slowdown", "time_expansion"]
    calls = pd.read_csv(tables / CALLS, usecols=columns, dtype={"file": str}, keep_default_na=False, na_values=[""])
    chosen = any(cache.findings(entry.key).slowdown_chosen for entry in measured if not entry.problem)
    return methods_paragraph(job, calls, n_examples=n_examples, slowdown_chosen=chosen)


def _keep_as_tracked(collected: Path, out: Path, record: RunRecord) -> Results:
    """Make the collected tables the folder's calls as tracked. Until they are published, readers are told to wait."""
    for name in (CONTOURS, CONTOUR_INDEX, METHODS, CALLS):
        (out / TRACKED / name).parent.mkdir(parents=True, exist_ok=True)
        (collected / name).replace(out / TRACKED / name)
    shutil.rmtree(collected)
    write_run_record(out, replace(record, applied_bytes=-1))
    return Results.open(out, as_tracked=True)
