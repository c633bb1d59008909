"""``biopitch review``. Every command imports this module, so the editor itself is imported only when it runs."""

import gc
import threading
import webbrowser
from pathlib import Path
from typing import Annotated

import typer

from biopitch.core.errors import InputError
from biopitch.io.terminal import console, plain_errors

commands = typer.Typer()


@commands.command()
def review(
    folder: Annotated[Path, typer.Argument(help="A folder that biopitch track wrote.", metavar="DIR")],
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on; 0 picks a free one.")] = 0,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
    recordings: Annotated[
        Path | None, typer.Option(help="The folder of recordings, if they have moved.", metavar="FOLDER")
    ] = None,
    apply: Annotated[
        bool, typer.Option("--apply", help="Bring calls.csv and the rest up to date with the edits, and stop.")
    ] = False,
) -> None:
    """Check and correct calls in the browser."""
    with plain_errors():
        if apply or _edit(folder.absolute(), recordings and recordings.absolute(), port, open_browser=not no_browser):
            _apply(folder, recordings)


def _edit(folder: Path, recordings: Path | None, port: int, *, open_browser: bool) -> bool:
    """Run the editor. Returns whether it leaves edits that the tables do not hold yet."""
    # Opening makes many records and no garbage. Searching them for it would double the wait, and later stall edits.
    gc.disable()
    try:
        from biopitch.lab.review.server import Editor

        editor = Editor(folder, recordings, port)
        gc.freeze()
    finally:
        gc.enable()
    for notice in editor.session.notices:
        console.print(notice)
    console.print(f"Reviewing {len(editor.session.calls)} calls. Each edit is saved at once; Ctrl-C stops. Open:")
    print(editor.address, flush=True)
    if open_browser:
        threading.Thread(target=webbrowser.open, args=(editor.address,), daemon=True).start()
    editor.serve_until_stopped()
    if editor.publisher.is_up_to_date():
        for notice in editor.publisher.notices:
            console.print(notice)
        console.print("calls.csv and the other outputs are up to date.")
        return False
    return True


def _apply(folder: Path, recordings: Path | None) -> None:
    from biopitch.lab.publish import rewrite_outputs

    try:
        notices = rewrite_outputs(folder, recordings)
    except (InputError, OSError):
        console.print(f"No edit is lost. Once this is put right, run `biopitch review {folder} --apply`.")
        raise
    for notice in notices:
        console.print(notice)
    console.print(f"Updated calls.csv and the other outputs in {folder}")
