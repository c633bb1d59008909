"""The files that each chapter of the report holds. The rules need them without loading matplotlib."""

from typing import NamedTuple


class Contents(NamedTuple):
    title: str
    prefix: str  # of its files
    figures: list[str]
    tables: list[str]
    subjects: dict[str, str]  # of the paper's own figures and tables, by title, for the list of contents


def _numbered(kind: str, *numbers: int) -> list[str]:
    return [f"{kind}{number}" for number in numbers]


BEST = Contents(
    "Fundamental frequency, after Best et al. 2025",
    "best2025",
    [*_numbered("fig", *range(1, 9)), "thresholds"],
    _numbered("table", 1, 2, 3, 4),
    {
        "Figure 1": "Terms",
        "Figure 2": "F0, duration, modulation",
        "Figure 3": "Salience, SHR, OFR",
        "Figure 4": "Example estimates",
        "Figure 5": "Pitch accuracy",
        "Figure 6": "Tracker against tracker",
        "Figure 7": "Accuracy by salience",
        "Figure 8": "Voicing",
        "Figure S1": "Voicing thresholds",
        "Table 1": "The calls",
        "Table 2": "Groups of taxa",
        "Table 3": "Settings",
        "Table 4": "Viterbi smoothing",
    },
)
BEST_WITHOUT_AUDIO = BEST._replace(figures=[*_numbered("fig", 5, 6, 8), "thresholds"])
FINDING = Contents("Finding calls", "finding", ["scores", "examples"], [], {})
STOWELL = Contents(
    "Frequency modulation, after Stowell & Plumbley 2014",
    "stowell2014",
    _numbered("fig", 1, 2, 3, 4, 5),
    _numbered("table", 1, 2, 3, 4),
    {
        "Figure 1": "A spectrogram",
        "Figure 2": "Chirps by method",
        "Figure 3": "Robustness",
        "Figure 4": "Classification",
        "Figure 5": "Information gain",
        "Table 1": "The recordings",
        "Table 2": "Run times",
        "Table 3": "Mean AUC",
        "Table 4": "Features ranked",
    },
)
# Written only by a study that has them.
OPTIONAL = ("summary", "by_taxon", "slowdowns", "training", "models", "published")


def gallery_files(results: str, contents: Contents) -> list[str]:
    figures = [
        f"figures/{contents.prefix}_{name}.{kind}" for name in contents.figures for kind in ("pdf", "png", "csv")
    ]
    tables = [f"tables/{contents.prefix}_{name}.csv" for name in contents.tables]
    return [f"{results}/{file}" for file in (*figures, *tables)]
