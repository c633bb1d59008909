"""The runs that a tracker gets on a taxon: one for each slow-down, and for Praat each floor, that it may choose."""

from itertools import product

from biopitch.study.config.f0 import F0, Taxon, TrackerEntry
from biopitch.study.f0.settings import Run
from biopitch.trackers.registry import TRACKERS

_MARK = "@"  # no tracker's name holds it


def tracker_of(run_name: str) -> str:
    return run_name.partition(_MARK)[0]


def _slowdowns(tracker: TrackerEntry, taxon: Taxon) -> list[float | None]:
    """None where the tracker settles its own."""
    if tracker.use == "biopitch" or tracker.contours or tracker.model:
        return [None]
    if tracker.use and TRACKERS[tracker.use].trained:
        return [taxon.slowdown[0]]
    return list(taxon.slowdown)


def runs_of(tracker: TrackerEntry, taxon: Taxon, f0: F0) -> list[Run]:
    """Named ``crepe-music@10`` or ``praat@10@220Hz`` by what varies, and like the tracker if nothing does."""
    slowdowns = _slowdowns(tracker, taxon)
    floors: list[float | None] = [*f0.praat.floor_hz] if tracker.use == "praat" else [None]
    runs = []
    for slowdown, floor_hz in product(slowdowns, floors):
        name = tracker.name
        if len(slowdowns) > 1:
            name += f"{_MARK}{slowdown:g}"
        if len(floors) > 1:
            name += f"{_MARK}{floor_hz:g}Hz"
        runs.append(Run(name=name, tracker=tracker.name, slowdown=slowdown, floor_hz=floor_hz))
    return runs
