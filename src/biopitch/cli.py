"""The ``biopitch`` command."""

from typing import Annotated

import typer

from biopitch.core.version import __version__
from biopitch.lab.commands import batch, compare, learn, review
from biopitch.study import commands as study

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.add_typer(batch.commands)
app.add_typer(review.commands)
app.add_typer(learn.commands)
app.add_typer(compare.commands)
app.add_typer(study.commands)


@app.callback(invoke_without_command=True)
def main(version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False) -> None:
    """Measure the pitch and frequency modulation of animal sounds."""
    if version:
        print(__version__)
