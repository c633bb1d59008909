"""A study's report: one page that opens with the answers, and holds every figure and table."""

from collections.abc import Mapping, Sequence
from typing import Literal

import yaml
from pydantic import BaseModel

from biopitch.io.pages.page import render, versions

_PACKAGES = (
    *("snakemake", "numpy", "scipy", "pandas", "av", "soundfile", "soxr", "onnxruntime", "praat-parselmouth"),
    *("mir_eval", "scikit-learn", "statsmodels", "matplotlib"),
    *("torch", "torchcrepe", "librosa", "pesto-pitch", "swift-f0", "basic-pitch", "python-weka-wrapper3"),
)


class ShownTable(BaseModel):
    kind: Literal["table"] = "table"
    title: str
    caption: str
    columns: list[str]
    from_paper: list[int] = []  # the positions of the columns that hold the authors' values
    rows: list[list[str]]
    n_rows: int  # of the whole table, which may have more than are shown
    folded: bool


class ShownFigure(BaseModel):
    kind: Literal["figure"] = "figure"
    title: str
    caption: str
    image: str  # the path of a PNG
    beside_paper: ShownTable | None = None


class Chapter(BaseModel):
    title: str
    synthetic: bool
    answer: list[str] = []  # paragraphs
    summary: ShownTable | None = None
    notes: list[str] = []
    left_out: dict[str, str] = {}  # for each figure or table that could not be made, why
    items: list[ShownFigure | ShownTable] = []
    subjects: dict[str, str] = {}  # of the paper's own figures and tables, by title

    @property
    def sections(self) -> list[tuple[str, ShownFigure | ShownTable | None]]:
        """Each title with its item, or None if that is left out: the paper's own in order of number, then ours."""
        shown = {item.title: item for item in self.items}
        titles = dict.fromkeys([*self.subjects, *shown, *self.left_out])
        return [(title, shown.get(title)) for title in titles if title in shown or title in self.left_out]


def study_report(config: Mapping[str, object], notices: Sequence[str], chapters: Sequence[Chapter]) -> str:
    return render(
        "report.html",
        title=f"biopitch study: {config['name']}",
        notices=notices,
        chapters=chapters,
        versions=versions(_PACKAGES),
        settings=yaml.safe_dump(dict(config), sort_keys=False, default_flow_style=None, width=110, allow_unicode=True),
    )
