"""The files that each chapter of the report holds. The rules need them without loading matplotlib."""

from typing import NamedTuple


class Contents(NamedTuple):
    title: str
    prefix: str  # of its files
    figures: list[str]
    tables: list[str]


def _numbered(kind: str, *numbers: int) -> list[str]:
    return [f"{kind}{number}" for number in numbers]


BEST = Contents(
    "Fundamental frequency, after Best et al. 2025",
    "best2025",
    [*_numbered("fig", *range(1, 9)), "thresholds"],
    _numbered("table", 1, 2, 3, 4),
)
BEST_WITHOUT_AUDIO = BEST._replace(figures=[*_numbered("fig", 5, 6, 8), "thresholds"])
FINDING = Contents("Finding calls", "finding", ["scores", "examples"], [])
STOWELL = Contents(
    "Frequency modulation, after Stowell & Plumbley 2014",
    "stowell2014",
    _numbered("fig", 1, 2, 3, 4, 5),
    _numbered("table", 1, 2, 3, 4),
)
OPTIONAL = ("summary", "slowdowns", "training", "models", "published")  # written only by a study that has them


def gallery_files(results: str, contents: Contents) -> list[str]:
    figures = [
        f"figures/{contents.prefix}_{name}.{kind}" for name in contents.figures for kind in ("pdf", "png", "csv")
    ]
    tables = [f"tables/{contents.prefix}_{name}.csv" for name in contents.tables]
    return [f"{results}/{file}" for file in (*figures, *tables)]
