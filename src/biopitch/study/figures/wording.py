"""Numbers and names as the report's sentences and summaries give them."""

import math
from collections.abc import Iterable


def score(value: float) -> str:
    """Two decimals and a true minus sign. A value that rounds to 0 keeps its sign, which may settle a comparison."""
    return "" if math.isnan(value) else f"{value:.2f}".replace("-", "−")


def _has_width(low: float, high: float) -> bool:
    """Whether there is an interval whose limits differ as they are printed."""
    return low < high and score(low) != score(high)


def limits(low: float, high: float) -> str:
    """An interval; nothing if there is none."""
    if not _has_width(low, high):
        return ""
    return f"{score(low)} to {score(high)}" if low < 0 else f"{score(low)}–{score(high)}"


def in_sentence(value: float, low: float, high: float) -> str:
    return f"{score(value)} (95% interval {score(low)} to {score(high)})" if _has_width(low, high) else score(value)


def in_cell(value: float, low: float, high: float) -> str:
    """A value, with any interval on a second line."""
    return f"{score(value)}\n({limits(low, high)})" if _has_width(low, high) else score(value)


def listed(names: Iterable[str], conjunction: str = "and") -> str:
    *others, last = names
    return f"{', '.join(others)} {conjunction} {last}" if others else last
