"""A batch from start to end: gather the inputs, measure what is new, and publish the outputs."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from biopitch.analysis.learning.detector import Detector
from biopitch.analysis.learning.examples import as_examples
from biopitch.analysis.learning.fit_detector import learn_detector
from biopitch.analysis.learning.marks import Marks
from biopitch.core.errors import InputError
from biopitch.io.annotations.options import NO_OPTIONS, TableOptions
from biopitch.io.calls import box_fault
from biopitch.io.metadata import Metadata
from biopitch.io.output import write_csv
from biopitch.lab.collect import collect, feature_table, recording_warnings, with_methods
from biopitch.lab.corrections.log import CorrectionLog
from biopitch.lab.corrections.praat import import_pitchtiers
from biopitch.lab.dispatch import MeasuredItem, Workers, measure_items
from biopitch.lab.inputs import FILES, Inputs, Item, Reader, gather
from biopitch.lab.learning.columns import renaming_notices, with_predictions
from biopitch.lab.learning.model_file import Model, load_model
from biopitch.lab.publish import OUTPUTS, publish
from biopitch.lab.start_times import Start, find_starts
from biopitch.lab.tasks import FmJob, TrackJob
from biopitch.lab.worker import load_tracker
from biopitch.results import safeguards
from biopitch.results.cache import Cache
from biopitch.results.folder import Results, require_verdicts
from biopitch.results.ledger import OutputFolder
from biopitch.results.run_record import BoxSource, Export, RecordingRecord, TrackSettings, check_positive
from biopitch.results.writing import saving_in
from biopitch.trackers import registry

FEATURES = "features.csv"

Announce = Callable[[Inputs], None]  # hears how the inputs were understood, before any work


@dataclass(frozen=True)
class TrackRequest:
    """Everything that ``biopitch track`` is given."""

    paths: Sequence[Path]
    settings: TrackSettings
    selections: Sequence[Path] = ()
    inside: Sequence[Path] = ()
    all_covered: bool = False  # by those tables, so that a recording which they leave out has no calls
    like: Sequence[Path] = ()
    model: Path | None = None  # from ``biopitch learn``
    table_options: TableOptions = NO_OPTIONS
    metadata: Path | None = None
    times_from_names: bool = False  # and not from the files' headers
    contours: Sequence[Path] = ()
    exports: tuple[Export, ...] = ()
    review_page: bool = True
    replace: bool = False  # even if finished recordings are dropped


@dataclass(frozen=True)
class TrackPlan:
    """A request, with its inputs read and checked."""

    job: TrackJob
    inputs: Inputs
    metadata: Metadata
    starts: dict[str, Start]  # by ``file``
    model: Model | None
    about_learning: str  # sentences for methods.txt, on ``--like`` or the model


@dataclass
class Outcome:
    """What a command has to say when it ends."""

    rows: pd.DataFrame  # features.csv, or the main columns of calls.csv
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


def plan_track(request: TrackRequest, reader: Reader = FILES) -> TrackPlan:
    """All that the command and ``biopitch.measure`` do before they measure."""
    settings = _with_checked_tracker(request.settings)
    if absent := [path for path in request.contours if not path.exists()]:
        raise InputError(f"--contours: no such file or folder: {absent[0]}")
    model = load_model(request.model) if request.model else None
    if request.like and model and model.detector:
        raise InputError(f"--like and {request.model} each say which calls are wanted; give only one")
    if model and settings.boxes == "clips" and not model.labeller:
        raise InputError(f"{request.model} only says which calls are wanted, and --clips takes every file as one")
    tables = request.selections or request.inside
    if request.inside and settings.boxes != "found":
        raise InputError("--inside says where to find calls, so it cannot go with --selections or --clips")
    if request.all_covered and not tables:
        raise InputError("--all-covered needs the tables of --inside or --selections")
    settings = replace(settings, inside=bool(request.inside))
    inputs = gather(
        request.paths,
        tables,
        settings.time_expansion,
        request.table_options,
        reader,
        are_spans=settings.inside,
        all_covered=request.all_covered,
    )
    detector, about_learning = _learn_examples(request, inputs, reader) if request.like else (None, "")
    if request.model and model:
        detector = detector or (None if settings.boxes == "clips" else model.detector)
        about_model = [model.about_detector if detector is model.detector else "", model.about_labeller]
        about_learning = " ".join(
            filter(None, [about_learning, f"The model {request.model.name} was applied.", *about_model])
        )
    files = {item.file: item.path for item in inputs.items if item.path}
    metadata = reader.metadata(request.metadata, files) if request.metadata else Metadata([], {}, [])
    notes = {item.file: reader.recorder_notes(item.path) for item in inputs.items if item.path and not item.problem}
    starts, about_starts = find_starts(notes, metadata, from_names=request.times_from_names)
    inputs.notices += metadata.notices + about_starts
    if settings.slowdown and settings.tracker == "biopitch":
        inputs.notices.append("--slowdown has no effect: the biopitch tracker chooses its own time scale.")
    return TrackPlan(TrackJob(settings, detector), inputs, metadata, starts, model, about_learning)


def run_track(request: TrackRequest, out: Path, workers: Workers, announce: Announce) -> Outcome:
    plan = plan_track(request)
    with _opened(out, plan.inputs, OUTPUTS, may_replace=request.replace) as folder:
        earlier = safeguards.earlier_run(folder.path)
        if earlier and not request.replace:
            require_verdicts(folder.path, earlier)
        CorrectionLog(folder.path)  # if it is damaged, that is told now, and not after hours of tracking
        announce(plan.inputs)

        finished = earlier.recordings if earlier else ()
        cache = Cache(folder.path, "track")
        measured = _measure(plan.inputs, plan.job, cache, workers, must_keep=() if request.replace else finished)
        record, sections = collect(measured, plan.job.settings, plan.metadata, plan.starts, folder.path)
        plain = with_methods(
            Results.of_sections(folder.path, record, sections), plan.job, measured, plan.about_learning
        )
        tracked = with_predictions(plain, plan.model, saving_in(folder.path))

        notices = recording_warnings(record) + renaming_notices(plain, tracked)
        if request.replace:
            notices += safeguards.clear_the_way(folder, OUTPUTS, earlier)
        folder.require_free(OUTPUTS, safeguards.MOVE_OR_REPLACE)  # again, since tracking may have taken hours
        if request.contours:
            notices += import_pitchtiers(tracked, folder.path, request.contours)
        published = publish(tracked, request.exports, page=request.review_page)
        _tidy(cache, measured, finished)
    return Outcome(published.calls, _count_reused(measured), notices + published.notices, published.kept)


def run_fm(
    paths: Sequence[Path],
    job: FmJob,
    time_expansion: float | None,
    out: Path,
    workers: Workers,
    announce: Announce,
    *,
    may_replace: bool = False,
) -> Outcome:
    check_positive("--time-expansion", time_expansion)
    inputs = gather(paths, [], time_expansion)
    with _opened(out, inputs, [FEATURES], may_replace=may_replace) as folder:
        finished = [] if folder.edited([FEATURES]) else safeguards.earlier_features(folder.path / FEATURES)
        announce(inputs)
        cache = Cache(folder.path, "fm")
        measured = _measure(inputs, job, cache, workers, must_keep=() if may_replace else finished)
        features = feature_table(measured, cache, job.methods)
        staged = cache.work / "staged"
        write_csv(staged / FEATURES, features)
        notices = safeguards.clear_the_way(folder, [FEATURES], None) if may_replace else []
        folder.require_free([FEATURES], safeguards.MOVE_OR_REPLACE)
        folder.publish(staged)
        _tidy(cache, measured, finished)
    return Outcome(features, _count_reused(measured), notices)


@contextmanager
def _opened(out: Path, inputs: Inputs, outputs: Sequence[str], *, may_replace: bool) -> Iterator[OutputFolder]:
    """The output folder, locked, if the outputs can be written there."""
    if out.resolve() in {folder.resolve() for folder in {Path(item.path).parent for item in inputs.items if item.path}}:
        raise InputError(f"{out} holds recordings; choose another folder for --out")
    folder = OutputFolder(Path(os.path.abspath(out)))
    folder.require_free([] if may_replace else outputs, safeguards.MOVE_OR_REPLACE)
    with folder.locked():
        if may_replace:
            safeguards.delete_damaged_records(folder.path)
        yield folder


def _measure(
    inputs: Inputs, job: TrackJob | FmJob, cache: Cache, workers: Workers, must_keep: Sequence[RecordingRecord]
) -> list[MeasuredItem]:
    """Refuse to drop any of ``must_keep``: before the work if the inputs show it, and else after."""

    def require_kept(faults: Sequence[str]) -> None:
        items = list(zip(inputs.items, faults, strict=True))
        kept = {item.file: item.path for item, fault in items if not fault}
        safeguards.refuse_to_drop(cache.folder, must_keep, kept, {item.file: fault for item, fault in items if fault})

    require_kept([_fault_of_input(item, job) for item in inputs.items])
    measured = measure_items(inputs.items, job, cache, workers)
    require_kept([entry.problem or ("" if entry.findings.n_measured else "all its rows fail") for entry in measured])
    return measured


def _fault_of_input(item: Item, job: TrackJob | FmJob) -> str:
    """Why none of a recording can be measured; empty if some of it can."""
    if item.problem or item.calls is None or not all(call.problem for call in item.calls):
        return item.problem
    if not item.calls and isinstance(job, TrackJob) and job.settings.inside:  # it gets the row of one without calls
        return ""
    return item.calls[0].problem if item.calls else "its table has no boxes"


def _tidy(cache: Cache, measured: Sequence[MeasuredItem], earlier: Sequence[RecordingRecord]) -> None:
    """Delete the archives that the new results have replaced."""
    files = [*(entry.item.file for entry in measured), *(recording.file for recording in earlier)]
    cache.keep_only({key for entry in measured for key in (entry.key, *entry.parts)}, of_files=files)


def _count_reused(measured: Sequence[MeasuredItem]) -> int:
    return sum(entry.reused for entry in measured)


def _with_checked_tracker(settings: TrackSettings) -> TrackSettings:
    registry.check(settings.tracker)
    if settings.tracker in registry.TRACKERS:
        return settings
    model = os.path.abspath(settings.tracker)
    load_tracker(model)  # a model that cannot be loaded is one error, not one for each recording
    return replace(settings, tracker=model)


def _learn_examples(request: TrackRequest, inputs: Inputs, reader: Reader) -> tuple[Detector, str]:
    """Learn from the examples of ``--like``, and say so for the methods. None may be faulty: all rows rest on them."""
    examples = gather(request.paths, request.like, request.settings.time_expansion, request.table_options, reader)
    recordings = {item.file for item in inputs.items}
    examples.items = [item for item in examples.items if item.calls or item.file not in recordings]
    if problems := list(examples.problems()):
        raise InputError("\n  ".join(["--like: these examples cannot be used:", *problems]))
    inputs.notices += [notice for notice in examples.notices if "not tracked" not in notice]

    marks: list[Marks] = []
    for item in examples.items:
        recording = reader.open(item.path, item.time_expansion)
        for call in item.calls or ():
            if fault := box_fault(call.box, recording.duration_s, recording.rate):
                raise InputError(f"--like: {item.file}, selection {call.selection}: {fault}")
        marks += as_examples(item.file, recording, [call.box for call in item.calls or ()])

    n_given, n_used = sum(len(item.calls or ()) for item in examples.items), sum(len(each.wanted) for each in marks)
    if not n_given:
        raise InputError("--like needs at least one example call")
    if not n_used:
        raise InputError("--like: nothing rises above the background in any example's box; check the times and files")
    if n_used < n_given:
        left_out = f"{n_given - n_used} of the {n_given} examples are left out"
        inputs.notices.append(f"--like: {left_out}: nothing there rises above noise.")
    return learn_detector(marks), f"Calls were kept, and cut, by their likeness to {n_used} boxed example(s)."
