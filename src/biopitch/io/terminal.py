"""What every command shares: its messages, and how it ends on an error."""

from collections.abc import Iterator
from contextlib import contextmanager

import typer
from rich.console import Console

from biopitch.core.errors import InputError

console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except (InputError, OSError, ImportError) as error:
        console.print(f"Error: {error}")
        raise typer.Exit(2) from None
    except KeyboardInterrupt:
        console.print("Interrupted. The same command resumes.")
        raise typer.Exit(130) from None
