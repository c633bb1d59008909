"""Compare the calls of an output folder, and write the result to another."""

import tempfile
from pathlib import Path

import pandas as pd

from biopitch.analysis.comparing.comparison import Comparison, compare_calls
from biopitch.analysis.comparing.question import Question
from biopitch.analysis.drawing.style import figure_bytes, journal_style
from biopitch.core.errors import InputError
from biopitch.io.files import AUDIO_SUFFIXES, suffix_of, write_text
from biopitch.io.metadata import read_metadata
from biopitch.io.output import free_names, write_csv
from biopitch.lab.compare import tables
from biopitch.lab.compare.equipment import equipment_of
from biopitch.lab.compare.page import comparison_page, draw_figures
from biopitch.lab.compare.wording import Words, put_in_words
from biopitch.results.folder import CALLS, Results
from biopitch.results.ledger import OutputFolder

PAGE = "compare.html"
# Those that a run does not write are removed, so that no old test lies beside new shapes.
_FILES = (
    PAGE,
    "methods.txt",
    *(f"{name}.csv" for name in ("shapes", "distances", "map", "left_out")),
    *(f"{name}.csv" for name in ("discrimination", "groups", "effects", "assignments")),
    *(f"{name}.pdf" for name in ("groups", "discrimination", "map", "clusters", "examples")),
)


def write_comparison(
    results: Results, question: Question, out: Path, metadata: Path | None = None
) -> tuple[Words, list[str]]:
    """Returns the result in words, and notices about the files."""
    folder = _free_folder(out)
    calls, user_columns, joined = _with_metadata(results, metadata)
    fingerprints = {recording.file: recording.fingerprint or "" for recording in results.record.recordings}
    comparison = compare_calls(calls, results.contour, question, fingerprints)
    words = put_in_words(comparison, user_columns, results.version, equipment_of(results))

    with folder.locked(), tempfile.TemporaryDirectory(dir=folder.work) as scratch, journal_style():
        staged = Path(scratch)
        _write_tables(staged, comparison, words)
        figures, notices = draw_figures(comparison, results)
        for name, figure in figures.items():
            (staged / f"{name}.pdf").write_bytes(figure_bytes([figure], "pdf"))
        write_text(staged / PAGE, comparison_page(comparison, words, figures, notices, results.methods))
        write_text(staged / "methods.txt", words.methods + "\n")
        kept = folder.publish(staged, _FILES)
    return words, joined + notices + [f"{name} was edited during the run, and is left as it is." for name in kept]


def _with_metadata(results: Results, path: Path | None) -> tuple[pd.DataFrame, list[str], list[str]]:
    """The calls with a table's columns joined, the names of all the user's columns, and notices."""
    if path is None:
        return results.calls, results.user_columns, []
    calls = results.calls.copy()
    # Their paths tell sites apart, as they do in biopitch track.
    paths = {recording.file: recording.path for recording in results.record.recordings}
    metadata = read_metadata(path, {file: paths.get(file) or file for file in calls["file"].unique()})
    names = free_names(metadata.columns, taken=set(calls.columns) - set(results.user_columns))
    notices = [f"{path.name} gives {name}, in place of that column of {CALLS}." for name in names if name in calls]
    for name, heading in zip(names, metadata.columns, strict=True):
        calls[name] = [metadata.rows.get(file, {}).get(heading, "") for file in calls["file"]]
    return calls, list(dict.fromkeys([*results.user_columns, *names])), metadata.notices + notices


def _free_folder(out: Path) -> OutputFolder:
    if (out / CALLS).exists():
        raise InputError(f"{out} holds the results of biopitch track; choose another folder for --out")
    if out.is_dir() and any(suffix_of(path.name) in AUDIO_SUFFIXES for path in out.iterdir()):
        raise InputError(f"{out} holds recordings; choose another folder for --out")
    folder = OutputFolder(out.absolute())
    folder.require_free(_FILES)
    return folder


def _write_tables(folder: Path, comparison: Comparison, words: Words) -> None:
    write_csv(folder / "left_out.csv", comparison.left_out)
    if clusters := comparison.clusters:
        write_csv(folder / "shapes.csv", tables.shapes_table(comparison, clusters))
        write_csv(folder / "map.csv", tables.map_table(comparison, clusters))
        tables.write_distances(folder / "distances.csv", comparison)
    if test := comparison.discrimination:
        write_csv(folder / "discrimination.csv", tables.discrimination_table(comparison, test, words.cautions))
        write_csv(folder / "groups.csv", tables.groups_table(comparison, test))
        write_csv(folder / "effects.csv", tables.effects_table(comparison, test))
        write_csv(folder / "assignments.csv", tables.assignments_table(comparison, test))
