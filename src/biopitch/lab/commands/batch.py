"""``biopitch track`` and ``biopitch fm``."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import ValidationError
from rich.progress import MofNCompleteColumn, Progress

from biopitch.analysis.fm.settings import METHOD_NAMES, Analysis
from biopitch.core.errors import InputError
from biopitch.core.hints import Hints
from biopitch.io.files import stamp
from biopitch.io.pipeline import find_profile
from biopitch.io.running import hold_lock
from biopitch.io.terminal import console, plain_errors
from biopitch.lab.batch import make_tasks, run_batch
from biopitch.lab.inputs import gather
from biopitch.lab.outputs import OutputFolder
from biopitch.trackers import registry

commands = typer.Typer()

Paths = Annotated[list[Path], typer.Argument(help="Recordings, or folders to search for them.", metavar="PATH...")]
Out = Annotated[Path, typer.Option(help="Folder for the results.", metavar="DIR")]
Cores = Annotated[int | None, typer.Option(min=1, help="Cores to use.  [default: all]")]
Profile = Annotated[str | None, typer.Option(help="A Snakemake profile's folder, or slurm for the built-in one.")]
Expansion = Annotated[float | None, typer.Option(help="Time-expansion factor, where the files do not state it.")]

_OUTPUTS = {"track": ("calls.csv", "contours.csv", "review.html", "methods.txt"), "fm": ("features.csv",)}
_LISTED = 30


def _list(title: str, lines: Sequence[str], rest: str) -> None:
    if lines:
        more = [f"and {len(lines) - _LISTED} more; {rest}"] if len(lines) > _LISTED else []
        console.print("\n  ".join([title, *lines[:_LISTED], *more]))


def _batch(
    paths: list[Path],
    tables: list[Path],
    out: Path,
    settings: dict[str, Any],
    cores: int | None,
    profile: str | None,
    **exports: bool,
) -> None:
    command, folder = settings["command"], OutputFolder(out.absolute())
    if settings["time_expansion"] is not None and not 0 < settings["time_expansion"] < 1e6:
        raise InputError(f"--time-expansion must be above 0, not {settings['time_expansion']:g}")
    inputs, table = gather(paths, tables, settings["time_expansion"]), _OUTPUTS[command][0]
    if out.resolve() in {Path(item.path).parent.resolve() for item in inputs.items if item.path}:
        raise InputError(f"{out} holds recordings; choose another folder for --out")
    folder.require_free(_OUTPUTS[command])
    hold_lock(folder.work)
    problems = list(inputs.problems())
    _list("Notes:", inputs.notices, "")
    _list("These will be failed rows; the rest runs:", problems, f"{table} will list them all")

    batch = {"settings": settings, "tasks": make_tasks(inputs.items, settings), **exports}
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        bar = progress.add_task("Recordings", total=None)
        summary = run_batch(
            batch,
            folder.work / command,
            cores=cores or os.cpu_count() or 1,
            profile=profile and find_profile(profile),
            on_progress=lambda done, total: progress.update(bar, completed=done, total=total),
        )
    kept = folder.publish(folder.work / command / "staged", ("raven/", "pitchtiers/") if command == "track" else ())
    told = "\n".join(problems)
    failures = [
        f"{file}{selection and ', selection '}{selection}: {why}"
        for file, selection, why in summary["failures"]
        if why not in told
    ]
    _list("Failed:", failures, f"see {table}")
    _list("Left as they are, because they were edited or are not ours:", kept, "")
    counts = [f"{count} {status}" for status, count in summary["counts"].items()]
    console.print(
        (", ".join(counts) or "Nothing to measure")
        + (f"; {summary['doubtful']} of the ok ones in doubt" if summary["doubtful"] else "")
        + (f". {summary['reused']} unchanged recording(s) reused" if summary["reused"] else "")
        + f".\nWrote {', '.join(_OUTPUTS[command])} to {out}"
    )
    raise typer.Exit(1 if summary["failures"] else 0)


@commands.command()
def track(
    paths: Paths,
    out: Out,
    selections: Annotated[
        list[Path] | None, typer.Option(help="A table or folder of tables: Raven, Audacity, CSV. Can be repeated.")
    ] = None,
    tracker: Annotated[str, typer.Option(help="A tracker's name, or the path of a trained model.")] = "biopitch",
    fmin: Annotated[float | None, typer.Option(help="Lowest F0, in Hz.")] = None,
    fmax: Annotated[float | None, typer.Option(help="Highest F0, in Hz.")] = None,
    slowdown: Annotated[float | None, typer.Option(help="Slow-down factor.  [default: automatic]")] = None,
    time_expansion: Expansion = None,
    raven: Annotated[bool, typer.Option("--raven", help="Also write Raven tables.")] = False,
    pitchtiers: Annotated[bool, typer.Option("--pitchtiers", help="Also write Praat PitchTiers.")] = False,
    cores: Cores = None,
    profile: Profile = None,
) -> None:
    """Write F0 contours, per-call measurements and a review page."""
    with plain_errors():
        Hints(fmin, fmax, slowdown)
        registry.check(tracker)
        settings: dict[str, Any] = {"command": "track", "tracker": tracker, "time_expansion": time_expansion}
        settings |= {"fmin": fmin, "fmax": fmax, "slowdown": slowdown}
        if tracker in registry.TRACKERS:
            settings["modules"] = [f"trackers.{registry.TRACKERS[tracker].module}"]
        else:
            registry.load(tracker)
            settings |= {
                "tracker": os.path.abspath(tracker),
                "version": stamp(tracker),
                "modules": ["trackers.crepe", "trackers.pesto"],
            }
        _batch(paths, selections or [], out, settings, cores, profile, raven=raven, pitchtiers=pitchtiers)


@commands.command()
def fm(
    paths: Paths,
    out: Out,
    method: Annotated[list[str] | None, typer.Option(help="ss, rm, mp or dd. Can be repeated.  [default: all]")] = None,
    low_hz: Annotated[float, typer.Option(help="Lower edge of the band.")] = Analysis().low_hz,
    high_hz: Annotated[float, typer.Option(help="Upper edge of the band.")] = Analysis().high_hz,
    time_expansion: Expansion = None,
    cores: Cores = None,
    profile: Profile = None,
) -> None:
    """Write FM features: one row per recording and method."""
    with plain_errors():
        methods = list(dict.fromkeys(name for given in method or METHOD_NAMES for name in given.split(",")))
        if unknown := set(methods) - set(METHOD_NAMES):
            raise InputError(f"no FM method is named {min(unknown)!r}; choose from {', '.join(METHOD_NAMES)}")
        try:
            analysis = Analysis(low_hz=low_hz, high_hz=high_hz).model_dump()
        except ValidationError:
            raise InputError("--low-hz and --high-hz must be 300 Hz or more apart, between 0 and 24000 Hz") from None
        settings = {"command": "fm", "methods": methods, "analysis": analysis, "time_expansion": time_expansion}
        _batch(paths, [], out, settings, cores, profile)
