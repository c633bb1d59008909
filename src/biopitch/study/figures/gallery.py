"""Save figures and tables, and list them with their captions for the report."""

import re
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from biopitch.io.files import StrPath, atomic_write, write_text
from biopitch.io.output import write_csv
from biopitch.study.figures.names import OPTIONAL, Contents
from biopitch.study.figures.style import blank
from biopitch.study.report import Chapter, ShownFigure, ShownTable

_SHOWN_ROWS = 700  # more would make the page slow to open
_FOLDED_FROM_ROWS = 40
_DOTS_PER_INCH = 220
_PAPER_MARK = re.compile("^paper(_|$)|_paper$|_published$")  # in the name of a column of the authors' values
_AS_PRINTED = {
    **{word: word.upper() for word in ("auc", "ci", "ofr", "sd", "snr")},
    **{"db": "(dB)", "hz": "(Hz)", "khz": "(kHz)", "ms": "(ms)", "percent": "(%)"},
}


class Drawing(NamedTuple):
    figure: Figure
    numbers: pd.DataFrame


def _cell(value: object) -> str:
    if value is None or value is pd.NA or value != value:
        return ""
    if isinstance(value, float):
        is_count = value.is_integer() and abs(value) != 1
        return f"{value:.0f}" if is_count or abs(value) >= 1000 else f"{value:.3g}"
    return str(value)


def _heading(column: str) -> str:
    """``snr_db_mean_paper`` as "Paper: SNR (dB) mean". A column that is named with a space is a heading already."""
    words = [_AS_PRINTED.get(word, word) for word in _PAPER_MARK.sub("", column).split("_")]
    if _PAPER_MARK.search(column):
        return f"Paper: {' '.join(words)}".removesuffix(": ")
    return column if " " in column else " ".join(words)


def _shown(title: str, caption: str, table: pd.DataFrame, folded: bool) -> ShownTable:
    """The table as text, with each of the authors' columns next to ours of the same name."""
    place = {name: number for number, name in enumerate(table)}
    columns = sorted(table, key=lambda name: place.get(_PAPER_MARK.sub("", str(name)), place[name]))
    return ShownTable(
        title=title,
        caption=caption,
        columns=[_heading(str(name)) for name in columns],
        from_paper=[number for number, name in enumerate(columns) if _PAPER_MARK.search(str(name))],
        rows=[[_cell(value) for value in row] for row in table[columns][:_SHOWN_ROWS].itertuples(index=False)],
        n_rows=len(table),
        folded=folded,
    )


class Gallery:
    """One chapter of the report."""

    def __init__(self, results: Path, contents: Contents, *, synthetic: bool = False) -> None:
        self._results = results
        self._prefix = contents.prefix
        self._written: set[Path] = set()
        self.chapter = Chapter(title=contents.title, synthetic=synthetic, subjects=contents.subjects)

    def _path(self, folder: str, name: str, suffix: str) -> Path:
        path = self._results / folder / f"{self._prefix}_{name}.{suffix}"
        self._written.add(path)
        return path

    def answer(self, sentences: list[str], caption: str, table: pd.DataFrame) -> None:
        """The sentences that the report opens with, and the table that this chapter does."""
        self.chapter.answer = sentences
        self.chapter.summary = _shown("", caption, table, folded=False)
        on_one_line = table.replace("\n", " ", regex=True)
        write_csv(self._path("tables", "summary", "csv"), on_one_line)

    def note(self, text: str) -> None:
        self.chapter.notes.append(text)

    def leave_out(self, title: str, reason: str) -> None:
        self.chapter.left_out[title] = reason

    def figure(
        self,
        name: str,
        title: str,
        caption: str,
        drawing: Drawing | str,
        beside_paper: pd.DataFrame | None = None,
    ) -> None:
        """``drawing`` is a reason instead when the study gives nothing to draw. Its files then say so.

        ``beside_paper`` sets the figure's means beside the authors'.
        """
        if isinstance(drawing, str):
            self.leave_out(title, drawing)
            drawing = Drawing(blank(drawing), pd.DataFrame({"not_drawn": [drawing]}))
        else:
            image = str(self._path("figures", name, "png"))
            table = None if beside_paper is None or beside_paper.empty else _shown("", "", beside_paper, folded=False)
            self.chapter.items.append(ShownFigure(title=title, caption=caption, image=image, beside_paper=table))
        if self.chapter.synthetic:
            drawing.figure.suptitle("Synthetic data", x=0.995, ha="right", fontsize=7, color="#b3261e")
        for suffix, metadata in (("pdf", {"CreationDate": None}), ("png", None)):
            with atomic_write(self._path("figures", name, suffix)) as partial:
                drawing.figure.savefig(partial, dpi=_DOTS_PER_INCH, metadata=metadata)
            drawing.figure.set_layout_engine("none")  # the first format has settled the layout
        write_csv(self._path("figures", name, "csv"), drawing.numbers)

    def table(
        self, name: str | None, title: str, caption: str, table: pd.DataFrame, *, folded: bool = False, lack: str = ""
    ) -> None:
        """Show a table; with a ``name``, also write it to ``tables/``. ``lack`` says why it would be empty."""
        if name:
            write_csv(self._path("tables", name, "csv"), table)
        if len(table):
            self.chapter.items.append(_shown(title, caption, table, folded or len(table) >= _FOLDED_FROM_ROWS))
        elif lack:
            self.leave_out(title, lack)

    def save(self, path: StrPath) -> None:
        """Write the chapter, and remove the figures and tables that only an earlier run had."""
        write_text(path, self.chapter.model_dump_json(indent=1))
        for folder, suffix in (("figures", "pdf"), ("figures", "png"), ("figures", "csv"), ("tables", "csv")):
            for name in OPTIONAL:
                earlier = self._results / folder / f"{self._prefix}_{name}.{suffix}"
                if earlier not in self._written:
                    earlier.unlink(missing_ok=True)
