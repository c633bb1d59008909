"""The files that each paper's gallery holds. The rules need them without loading matplotlib."""

BEST = (
    [*(f"best2025_fig{n}" for n in range(1, 9)), "best2025_thresholds"],
    [f"best2025_table{n}" for n in range(1, 5)],
)
STOWELL = ([f"stowell2014_fig{n}" for n in range(1, 6)], [f"stowell2014_table{n}" for n in range(1, 5)])


def gallery_files(results: str, paper: tuple[list[str], list[str]]) -> list[str]:
    figures = [f"{results}/figures/{name}.{suffix}" for name in paper[0] for suffix in ("pdf", "png", "csv")]
    return figures + [f"{results}/tables/{name}.csv" for name in paper[1]]
