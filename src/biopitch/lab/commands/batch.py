"""``biopitch track`` and ``biopitch fm``."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from biopitch.analysis.fm.settings import METHOD_NAMES, Analysis
from biopitch.core.errors import InputError
from biopitch.io.annotations.options import TableOptions, parse_columns
from biopitch.io.terminal import console, plain_errors
from biopitch.lab.commands import table_options as tables
from biopitch.lab.progress import showing_progress
from biopitch.results.run_record import Export, TrackSettings
from biopitch.workflow.pipeline import find_profile

# The batch's code is imported when a command runs, so that --help and the other commands start quickly.
if TYPE_CHECKING:
    from biopitch.lab.batch import Outcome
    from biopitch.lab.inputs import Inputs

commands = typer.Typer()

Paths = Annotated[list[Path], typer.Argument(help="Recordings, or folders to search for them.", metavar="PATH...")]
Out = Annotated[Path, typer.Option(help="Folder for the results.", metavar="DIR")]
Cores = Annotated[int | None, typer.Option(min=1, help="Cores to use.  [default: all]")]
Profile = Annotated[str | None, typer.Option(help="A Snakemake profile's folder, or slurm for the built-in one.")]
Expansion = Annotated[float | None, typer.Option(help="Time-expansion factor, where the files do not state it.")]

Selections = Annotated[
    list[Path] | None,
    typer.Option(help="Measure the boxes of a table, or a folder of tables. Can be repeated.", metavar="TABLE"),
]
Inside = Annotated[
    list[Path] | None,
    typer.Option(
        help="Find calls only in the spans of a table, such as BirdNET's, or a folder of them.", metavar="TABLE"
    ),
]
AllCovered = Annotated[
    bool, typer.Option("--all-covered", help="A recording that those tables leave out was searched, and has no calls.")
]
Clips = Annotated[bool, typer.Option("--clips", help="Take each file as one call: one row per file.")]
Like = Annotated[
    list[Path] | None, typer.Option(help="Find calls like the few that are boxed in this table.", metavar="TABLE")
]
MetadataTable = Annotated[
    Path | None, typer.Option(help="A table with a file column, whose other columns join calls.csv.", metavar="TABLE")
]
TimesFromNames = Annotated[
    bool, typer.Option("--times-from-names", help="Take start times from the files' names, not from their headers.")
]
Contours = Annotated[
    list[Path] | None,
    typer.Option(help="PitchTiers edited in Praat, to measure in place of the tracker's contours.", metavar="PATH"),
]
Resolution = Annotated[
    float | None,
    typer.Option(
        "--resolution",
        help="Time resolution of slopes, inflections and F0 extremes, the same for every call.  "
        "[default: chosen from each call, and reported as resolution_s]",
        metavar="SECONDS",
    ),
]
BoutGap = Annotated[
    float | None,
    typer.Option(
        "--bout-gap", help="A longer gap begins a new bout.  [default: from the gaps, or else 1]", metavar="SECONDS"
    ),
]
BoutAbove = Annotated[
    float | None,
    typer.Option("--bout-above", help="Keep calls with less above_background_db out of bouts.", metavar="DB"),
]
Replace = Annotated[
    bool, typer.Option("--replace", help="Replace the results in DIR, even if that drops finished recordings.")
]

_LISTED = 30


@commands.command()
def track(
    paths: Paths,
    out: Out,
    selections: Selections = None,
    inside: Inside = None,
    all_covered: AllCovered = False,
    clips: Clips = False,
    like: Like = None,
    model: Annotated[
        Path | None,
        typer.Option(help="Apply what biopitch learn wrote: your calls, your labels.", metavar="NAME.model"),
    ] = None,
    fmin: Annotated[float | None, typer.Option(help="Lowest F0, in Hz.")] = None,
    fmax: Annotated[float | None, typer.Option(help="Highest F0, in Hz.")] = None,
    channel: Annotated[int | None, typer.Option(help="Use only this channel, counted from 1.  [default: all]")] = None,
    time_expansion: Expansion = None,
    metadata: MetadataTable = None,
    times_from_names: TimesFromNames = False,
    contours: Contours = None,
    resolution_s: Resolution = None,
    bout_gap_s: BoutGap = None,
    bout_above_db: BoutAbove = None,
    tracker: Annotated[str, typer.Option(help="A tracker's name, or the path of a trained model.")] = "biopitch",
    slowdown: Annotated[
        float | None, typer.Option(help="Slow-down factor for another --tracker.  [default: automatic]")
    ] = None,
    raven: Annotated[bool, typer.Option("--raven", help="Also write Raven tables.")] = False,
    pitchtiers: Annotated[bool, typer.Option("--pitchtiers", help="Also write Praat PitchTiers.")] = False,
    cores: Cores = None,
    profile: Profile = None,
    replace: Replace = False,
    column: tables.Column = None,
    decimal: tables.Decimal = None,
    time_unit: tables.TimeUnit = None,
    frequency_unit: tables.FrequencyUnit = None,
    table_units: tables.TableUnits = None,
    first_channel: tables.FirstChannel = None,
    tier: tables.Tier = None,
) -> None:
    """Find the calls in recordings, and write their F0 contours, their measures and a review page."""
    with plain_errors():
        from biopitch.lab.batch import TrackRequest, box_source, run_track
        from biopitch.lab.dispatch import Workers
        from biopitch.lab.publish import OUTPUTS

        boxes = box_source(has_selections=bool(selections), has_like=bool(like), clips=clips)
        choices = (decimal, time_unit, frequency_unit, table_units, first_channel)  # TableOptions checks them
        wanted: dict[Export, bool] = {"raven": raven, "pitchtiers": pitchtiers}
        request = TrackRequest(
            paths=paths,
            settings=TrackSettings(
                tracker,
                boxes,
                fmin,
                fmax,
                slowdown,
                time_expansion,
                resolution_s,
                bout_gap_s,
                channel,
                bout_above_db=bout_above_db,
            ),
            selections=selections or (),
            inside=inside or (),
            all_covered=all_covered,
            like=like or (),
            model=model,
            table_options=TableOptions(*choices, parse_columns(column), tier),  # type: ignore[arg-type]
            metadata=metadata,
            times_from_names=times_from_names,
            contours=contours or (),
            exports=tuple(kind for kind, is_wanted in wanted.items() if is_wanted),
            replace=replace,
        )
        narrator = _Narrator([*OUTPUTS, *(f"{kind}/" for kind in request.exports)], out)
        with showing_progress() as show:
            workers = Workers(cores, profile and find_profile(profile), show_progress=show)
            outcome = run_track(request, out, workers, narrator.announce)
        narrator.conclude(outcome)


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
    replace: Replace = False,
) -> None:
    """Write FM features: one row per recording and method."""
    with plain_errors():
        from biopitch.lab.batch import FEATURES, run_fm
        from biopitch.lab.dispatch import Workers
        from biopitch.lab.tasks import FmJob

        job = FmJob(_fm_methods(method or METHOD_NAMES), _fm_analysis(low_hz, high_hz))
        narrator = _Narrator([FEATURES], out)
        with showing_progress() as show:
            workers = Workers(cores, profile and find_profile(profile), show_progress=show)
            outcome = run_fm(paths, job, time_expansion, out, workers, narrator.announce, may_replace=replace)
        narrator.conclude(outcome)


def _fm_methods(given: Sequence[str]) -> tuple[str, ...]:
    methods = tuple(dict.fromkeys(name for names in given for name in names.split(",")))
    if unknown := set(methods) - set(METHOD_NAMES):
        raise InputError(f"no FM method is named {min(unknown)!r}; choose from {', '.join(METHOD_NAMES)}")
    return methods


def _fm_analysis(low_hz: float, high_hz: float) -> Analysis:
    try:
        return Analysis(low_hz=low_hz, high_hz=high_hz)
    except ValueError:
        raise InputError("--low-hz and --high-hz must be 300 Hz or more apart, between 0 and 24000 Hz") from None


class _Narrator:
    """What a command prints before and after its work. No problem is told twice."""

    def __init__(self, outputs: Sequence[str], out: Path) -> None:
        self._outputs = outputs
        self._out = out
        self._told: list[str] = []

    def announce(self, inputs: "Inputs") -> None:
        self._told = list(inputs.problems())
        _print_list("Notes:", inputs.notices)
        _print_list("These will be failed rows; the rest runs:", self._told, f"{self._outputs[0]} will list them all")

    def conclude(self, outcome: "Outcome") -> None:
        """Print the summary, and end with status 1 if any row failed."""
        from biopitch.analysis.recording import NO_CALLS

        rows = outcome.rows.reindex(columns=["file", "selection", "status", "reason"])
        statuses = rows["status"].mask(rows["reason"].str.startswith(NO_CALLS, na=False), "recording(s) without calls")
        failed = rows[rows["status"] == "failed"].astype(object).fillna("").drop_duplicates()
        told = "\n".join(self._told)
        untold = {reason for reason in set(failed["reason"]) if reason not in told}
        failures = [
            f"{file}, selection {selection}: {reason}" if selection else f"{file}: {reason}"
            for file, selection, _, reason in failed.itertuples(index=False)
            if reason in untold
        ]
        _print_list("Failed:", failures, f"see {self._outputs[0]}")
        _print_list("Notes:", outcome.notices)
        _print_list("Left as they are, because they were edited or are not ours:", outcome.kept)

        counts = [f"{count} {status}" for status, count in statuses.value_counts().items()]
        summary = ", ".join(counts) or "Nothing to measure"
        if n_doubtful := ((rows["status"] == "ok") & (rows["reason"] != "")).sum():
            summary += f"; {n_doubtful} of the ok ones in doubt"
        if outcome.n_reused:
            summary += f". {outcome.n_reused} unchanged recording(s) reused"
        console.print(f"{summary}.\nWrote {', '.join(self._outputs)} to {self._out}")
        raise typer.Exit(1 if len(failed) else 0)


def _print_list(title: str, lines: Sequence[str], where_else: str = "") -> None:
    if not lines:
        return
    shown = list(lines[:_LISTED])
    if len(lines) > _LISTED:
        shown.append("; ".join(filter(None, [f"and {len(lines) - _LISTED} more", where_else])))
    console.print("\n  ".join([title, *shown]))
