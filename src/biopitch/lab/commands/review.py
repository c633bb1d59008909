"""``biopitch review``."""

import typer

commands = typer.Typer()
