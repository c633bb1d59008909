"""``biopitch compare`` and ``biopitch plot``."""

import typer

commands = typer.Typer()
