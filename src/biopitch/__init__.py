"""Measure the pitch and frequency modulation of animal sounds."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from biopitch.api import track
    from biopitch.fm.analysis import fm_frames

__version__ = "0.1.0"
__all__ = ["__version__", "fm_frames", "track"]

_HOMES = {"track": "biopitch.api", "fm_frames": "biopitch.fm.analysis"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that each job of the workflow loads only what it needs."""
    if name not in _HOMES:
        raise AttributeError(f"module 'biopitch' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
