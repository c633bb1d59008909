"""Save figures and tables, and list them with their captions for the report."""

from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from biopitch.io.files import StrPath, atomic_write, write_json
from biopitch.io.output import write_csv
from biopitch.study.figures.style import blank

Drawing = tuple[Figure, pd.DataFrame]  # a figure and its numbers
_SHOWN_ROWS = 700


def _cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:.0f}" if (value.is_integer() and abs(value) != 1) or abs(value) >= 1000 else f"{value:.3g}"
    return str(value)


class Gallery:
    def __init__(self, results: Path, *, synthetic: bool) -> None:
        self._results, self._synthetic = results, synthetic
        self._items: list[dict[str, Any]] = []

    def note(self, text: str) -> None:
        self._items.append({"kind": "note", "caption": text})

    def figure(self, name: str, title: str, caption: str, drawing: Drawing | str) -> None:
        """``drawing`` is a reason instead when the study gives nothing to draw."""
        figure, numbers = (
            (blank(drawing), pd.DataFrame({"not_drawn": [drawing]})) if isinstance(drawing, str) else drawing
        )
        if self._synthetic:
            figure.suptitle("Synthetic data", x=0.995, ha="right", fontsize=7, color="#b3261e")
        path = self._results / "figures" / name
        for suffix, options in ((".pdf", {"metadata": {"CreationDate": None}}), (".png", {})):
            with atomic_write(path.with_suffix(suffix)) as partial:
                figure.savefig(partial, dpi=220, **options)  # type: ignore[arg-type]
        write_csv(path.with_suffix(".csv"), numbers)
        self._items.append(
            {"kind": "figure", "title": title, "caption": caption, "image": str(path.with_suffix(".png"))}
        )

    def table(self, name: str | None, title: str, caption: str, table: pd.DataFrame, *, folded: bool = False) -> None:
        """Show a table; with a ``name``, also write it to ``tables/``."""
        if name:
            write_csv(self._results / "tables" / f"{name}.csv", table)
        rows = [[_cell(value) for value in row] for row in table[:_SHOWN_ROWS].itertuples(index=False)]
        item = {"kind": "table", "title": title, "caption": caption, "folded": folded or len(table) > 90}
        self._items.append({**item, "columns": list(table.columns), "rows": rows, "n_rows": len(table)})

    def save(self, path: StrPath, title: str) -> None:
        write_json(path, {"title": title, "synthetic": self._synthetic, "items": self._items})
