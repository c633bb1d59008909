"""``biopitch run``, ``biopitch init`` and ``biopitch example``."""

import os
from itertools import pairwise
from pathlib import Path
from typing import Annotated

import typer

from biopitch.core.errors import InputError
from biopitch.io.terminal import console, plain_errors
from biopitch.workflow.pipeline import PIPELINE, find_profile

commands = typer.Typer()

Profile = Annotated[str | None, typer.Option(help="A Snakemake profile's folder, or slurm for the built-in one.")]


@commands.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def run(context: typer.Context, profile: Profile = None) -> None:
    """Run a study: the demo, or the one given by --configfile. Other options go to Snakemake."""
    # Snakemake runs in this process, so that signals and the exit status are its own on every system.
    import snakemake.cli

    from biopitch.study.config.reading import check_config_text

    options = ["--profile", find_profile(profile)] if profile else ["--cores", "all"]
    if not {"-n", "-np", "--dry-run", "--dryrun", "--verbose"} & set(context.args):
        options.append("--quiet=rules")
    # The packaged configs can be named from anywhere, as config/paper.yaml.
    given = [str(PIPELINE / a) if a.startswith("config/") and not os.path.exists(a) else a for a in context.args]
    with plain_errors():
        _require_configs(given)
        for path in filter(os.path.isfile, given):
            check_config_text(path)
    snakemake.cli.main([f"--snakefile={PIPELINE / 'Snakefile'}", *options, *given])


def _require_configs(arguments: list[str]) -> None:
    """Snakemake answers a mistyped config's name with a traceback."""
    words = [word for argument in arguments for word in argument.split("=", 1)]
    for option, path in pairwise(words):
        if option in ("--configfile", "--configfiles") and (not os.path.exists(path) or os.path.isdir(path)):
            raise InputError(f"{option}: no such file: {path}")


@commands.command()
def init(
    folder: Annotated[
        Path,
        typer.Argument(
            help="Recordings, with a subfolder per taxon if there are several; or a reviewed output folder."
        ),
    ],
    annotations: Annotated[Path | None, typer.Option(help="Folder of contours, if not beside the recordings.")] = None,
    out: Annotated[Path, typer.Option(help="The config to write.")] = Path("study.yaml"),
    recordings: Annotated[Path | None, typer.Option(help="Where an output folder's recordings are, if moved.")] = None,
) -> None:
    """Write a study's config, with window and slow-down derived from the recordings."""
    from biopitch.study.init import write_study

    with plain_errors():
        for line in write_study(folder, annotations, out, recordings):
            console.print(line)


@commands.command()
def example(folder: Annotated[Path, typer.Argument(help="A new folder.")]) -> None:
    """Write synthetic recordings and Raven tables to try things on."""
    from biopitch.study.field_example import write_field_example
    from biopitch.study.night_example import write_night_example

    with plain_errors():
        if folder.exists() and any(folder.iterdir()):
            raise InputError(f"{folder} is not empty")
        write_field_example(folder)
        write_night_example(folder)
        console.print(f"Wrote to {folder} synthetic nights/ and mixed/, and recordings/ with their tables and metadata")
