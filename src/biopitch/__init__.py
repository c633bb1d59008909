"""Measure the pitch and frequency modulation of animal sounds.

``measure`` finds and measures the calls in recordings, and ``plot`` draws them. ``track`` gives the F0 contour of
an array of samples, and ``fm_frames`` its frequency modulation. ``activity`` counts calls by the hour, and
``plot_activity`` draws that. ``learn`` learns your animal or your labels, and ``types`` sorts calls into types.
"""

from typing import TYPE_CHECKING, Any

from biopitch.core.version import __version__

if TYPE_CHECKING:
    from biopitch.api import activity, fm_frames, learn, measure, plot, plot_activity, track, types

__all__ = ["__version__", "activity", "fm_frames", "learn", "measure", "plot", "plot_activity", "track", "types"]


def __getattr__(name: str) -> Any:
    """Import on first use, so that each job of the workflow loads only what it needs."""
    if name not in __all__:
        raise AttributeError(f"module 'biopitch' has no attribute {name!r}")
    import biopitch.api

    return getattr(biopitch.api, name)


def __dir__() -> list[str]:
    return __all__
