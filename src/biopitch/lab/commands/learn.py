"""``biopitch learn`` and ``biopitch types``. Every command imports this, so what is heavy is imported when needed."""

import re
from pathlib import Path
from typing import Annotated

import typer

from biopitch.io.terminal import console, plain_errors
from biopitch.lab.commands.compare import Folder, Recordings

commands = typer.Typer()


@commands.command()
def learn(
    folder: Folder,
    out: Annotated[Path, typer.Option(help="The model to write, for biopitch track --model.", metavar="NAME.model")],
    label: Annotated[
        str | None, typer.Option(help="Learn this column: a call type, an individual, a species.", metavar="COLUMN")
    ] = None,
    all_marked: Annotated[
        bool, typer.Option("--all-marked", help="DIR's boxes are all the calls in its recordings.")
    ] = False,
    recordings: Recordings = None,
) -> None:
    """Learn which calls you want and how you cut them, from your verdicts and boxes; or learn their labels."""
    with plain_errors():
        from biopitch.lab.learning import model_file, wording
        from biopitch.lab.learning.learn import learn_model
        from biopitch.lab.publish import open_up_to_date

        model_file.require_writable(out)
        learned = learn_model(open_up_to_date(folder, recordings), label, all_marked=all_marked)
        model_file.save_model(out, learned.model)
        score = learned.model.labeller_score
        for line in [
            *re.split(r"(?<=\.) (?=[A-Z])", learned.methods),
            *learned.notes,
            *(wording.confusion_lines(score) if score else []),
        ]:
            console.print(line)
        console.print(f"Wrote {out}. To use it: biopitch track RECORDINGS --model {out} --out DIR")


@commands.command()
def types(
    folder: Folder,
    fewest: Annotated[
        int | None,
        typer.Option(min=2, help="The fewest calls of a type.  [default: 5, and more in a large folder]", metavar="N"),
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Sort anew, even if that drops your names and corrections of types.")
    ] = False,
    recordings: Recordings = None,
) -> None:
    """Sort the calls into types without labels, write call_type into calls.csv, and draw a catalogue."""
    with plain_errors():
        from biopitch.lab.learning.catalogue import CATALOGUE, type_counts, write_types

        results, notices = write_types(folder, recordings, fewest, may_replace=replace)
        for notice in notices:
            console.print(notice)
        counts = type_counts(results)
        named = ", ".join(f"{name} ({count:,})" for name, count in counts.items() if name)
        console.print(f"Types, with their numbers of calls: {named}. {counts.get('', 0):,} calls have none.")
        console.print(f"Wrote call_type into calls.csv, and examples to {folder / CATALOGUE}")
        console.print(f"To name, merge or correct types, open the sheet of: biopitch review {folder}")
        console.print("Run this command again afterwards, to draw the examples under their new names.")
