"""The command-line form of ``TableOptions``. A run that needs one of these says so."""

from typing import Annotated

import typer
from typer.models import OptionInfo


def _option(metavar: str, text: str) -> OptionInfo:
    return typer.Option(metavar=metavar, help=text, rich_help_panel="Where a table can be read two ways")


Column = Annotated[
    list[str] | None,
    _option("ROLE=HEADING", "The column for file, selection, begin, end, duration, offset, low, high or channel."),
]
Decimal = Annotated[str | None, _option("point|comma", "The decimal mark.")]
TimeUnit = Annotated[str | None, _option("s|ms", "The unit of times whose headings name none.")]
FrequencyUnit = Annotated[str | None, _option("Hz|kHz", "The unit of frequencies whose headings name none.")]
TableUnits = Annotated[
    str | None, _option("real|played", "With time expansion: real seconds and hertz, or those of the file as it plays.")
]
FirstChannel = Annotated[int | None, _option("0|1", "The number of the first channel.")]
Tier = Annotated[str | None, _option("NAME", "The TextGrid tier that holds the calls.")]
