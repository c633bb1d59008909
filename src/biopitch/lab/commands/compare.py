"""``biopitch compare`` and ``biopitch plot``. Every command imports this, so what is heavy is imported when needed."""

from pathlib import Path
from typing import Annotated

import typer

from biopitch.analysis.comparing.question import USUAL_BOUT_MEASURES, USUAL_MEASURES, Question
from biopitch.core.errors import InputError
from biopitch.io.terminal import console, plain_errors

commands = typer.Typer()

Folder = Annotated[Path, typer.Argument(help="A folder that biopitch track wrote.", metavar="DIR")]
Recordings = Annotated[
    Path | None, typer.Option(help="Where the recordings are, if they cannot be found.", metavar="FOLDER")
]
Bouts = Annotated[bool, typer.Option("--bouts", help="Take the bouts of bouts.csv, such as songs, in place of calls.")]
MinCalls = Annotated[int, typer.Option(min=1, help="With --bouts, leave out those of fewer calls.", metavar="N")]
CallType = Annotated[str | None, typer.Option("--type", help="Only the calls of this call_type.", metavar="NAME")]


@commands.command()
def compare(
    folder: Folder,
    out: Annotated[Path, typer.Option(help="Folder for the comparison.", metavar="DIR2")],
    by: Annotated[
        str | None, typer.Option(help="Test whether the groups in this column of calls.csv differ.", metavar="COLUMN")
    ] = None,
    within: Annotated[
        str | None,
        typer.Option(help="The unit that calls are nested in, such as the individual, or file.", metavar="COLUMN"),
    ] = None,
    metadata: Annotated[
        Path | None, typer.Option(help="A table with a file column, if track was not given it.", metavar="TABLE")
    ] = None,
    measure: Annotated[
        list[str] | None,
        typer.Option(
            help="Tell groups apart by this column, or by shape. Can be repeated.  "
            "[default: shape, and measures of duration, F0 and FM]",
            metavar="COLUMN",
        ),
    ] = None,
    bouts: Bouts = False,
    min_calls: MinCalls = 1,
    call_type: CallType = None,
    min_reliability: Annotated[
        float, typer.Option(min=0, max=1, help="Leave out unreviewed calls that are less reliable.")
    ] = Question.min_reliability,
    points: Annotated[int, typer.Option(min=3, max=200, help="Points in a contour's shape.")] = Question.n_points,
    clusters: Annotated[
        int | None, typer.Option(min=1, max=100, help="Number of clusters.  [default: the clearest split]")
    ] = None,
    permutations: Annotated[int, typer.Option(min=99, max=99_999, help="For the p-value.")] = Question.n_permutations,
    seed: Annotated[int, typer.Option(min=0, help="Fixes the folds and permutations.")] = Question.seed,
    recordings: Recordings = None,
) -> None:
    """Cluster calls by their contours, and test whether groups differ."""
    with plain_errors():
        question = Question(
            by=by,
            within=within,
            measures=tuple(dict.fromkeys(measure or (USUAL_BOUT_MEASURES if bouts else USUAL_MEASURES))),
            min_reliability=min_reliability,
            n_points=points,
            n_clusters=clusters,
            n_permutations=permutations,
            seed=seed,
            noun="bout" if bouts else "call",
            min_calls=min_calls,
        )
        from biopitch.lab.compare.run import PAGE, write_comparison
        from biopitch.lab.publish import open_up_to_date
        from biopitch.results.bout_view import calls_or_bouts
        from biopitch.results.type_view import of_type

        results = calls_or_bouts(open_up_to_date(folder, recordings), bouts=bouts, min_calls=min_calls)
        results = of_type(results, call_type)
        words, notices = write_comparison(results, question, out, metadata)
        console.print(f"{words.answer} {words.evidence}")
        for caution in words.cautions:
            console.print(f"Warning: {caution}")
        for line in (words.left_out, *words.left_out_by_group, words.clusters, *notices):
            console.print(line)
        console.print(f"Wrote {out / PAGE}, with its tables and figures beside it")


@commands.command()
def plot(
    folder: Folder,
    out: Annotated[Path, typer.Option(help="The figure: .pdf, .svg or .png.", metavar="FIGURE")],
    activity: Annotated[
        bool, typer.Option("--activity", help="Draw calls per recorded hour, by time of day and date.")
    ] = False,
    bouts: Bouts = False,
    min_calls: MinCalls = 1,
    call_type: CallType = None,
    by: Annotated[
        str | None,
        typer.Option(help="With --activity, a panel for each value of a column, or each folder.", metavar="COLUMN"),
    ] = None,
    position: Annotated[
        str | None,
        typer.Option(
            help="For sunrise and sunset, in degrees north and east.  [default: the recordings']", metavar="LAT,LON"
        ),
    ] = None,
    utc_offset: Annotated[
        str | None, typer.Option(help="The clock of --activity, and of recordings that state none.", metavar="+HH:MM")
    ] = None,
    file: Annotated[
        list[str] | None, typer.Option(help="Only this recording's calls. Can be repeated.", metavar="NAME")
    ] = None,
    selection: Annotated[
        list[str] | None, typer.Option(help="Only this call or bout. Can be repeated.", metavar="N")
    ] = None,
    label: Annotated[
        str | None, typer.Option(help="Title each call with this column of calls.csv.", metavar="COLUMN")
    ] = None,
    low_hz: Annotated[float | None, typer.Option(help="Bottom of the frequency axis.  [default: 0]")] = None,
    high_hz: Annotated[float | None, typer.Option(help="Top of the frequency axis.  [default: to suit]")] = None,
    window_ms: Annotated[float | None, typer.Option(help="The spectrogram's window.  [default: to suit]")] = None,
    contour: Annotated[bool, typer.Option(help="Draw F0 over the spectrogram.")] = True,
    recordings: Recordings = None,
) -> None:
    """Draw one call, or a contact sheet of many, or their activity through the day, for print."""
    with plain_errors():
        from biopitch.io.clock import read_offset
        from biopitch.lab.activity import ActivityChoices
        from biopitch.lab.plot import Choices, write_activity, write_figure
        from biopitch.lab.publish import open_up_to_date
        from biopitch.lab.sunrise import read_position
        from biopitch.results.bout_view import calls_or_bouts
        from biopitch.results.type_view import of_type

        choices = Choices(low_hz=low_hz, high_hz=high_hz, window_ms=window_ms, label=label, show_contour=contour)
        place = read_position(position, "--position") if position else None
        counting = ActivityChoices(by, place, read_offset(utc_offset) if utc_offset else None)
        if activity and (file or selection or choices != Choices()):
            raise InputError(
                "--activity counts all the calls, so it takes no option that chooses or draws spectrograms"
            )
        if not activity and counting != ActivityChoices():
            raise InputError("--by, --position and --utc-offset need --activity")
        results = calls_or_bouts(open_up_to_date(folder, recordings), bouts=bouts, min_calls=min_calls)
        results = of_type(results, call_type)
        lines = (
            write_activity(results, counting, out)
            if activity
            else write_figure(results, file or [], selection or [], choices, out)
        )
        for line in lines:
            console.print(line)
