"""Praat's TextGrid: the labelled intervals of one tier."""

from pathlib import Path

from biopitch.core.box import Box
from biopitch.core.errors import InputError
from biopitch.io.annotations.annotation import Annotation
from biopitch.io.annotations.options import TableOptions
from biopitch.io.calls import Call

_SILENCE_LABELS = {"silent", "sounding"}  # of Praat's own "To TextGrid (silences)"


def read(path: Path, options: TableOptions) -> Annotation:
    tiers = _interval_tiers(path)
    filled = [name for name, calls in tiers.items() if calls]
    if not tiers:
        raise InputError(f"{path.name}: it has no interval tier, and a point does not say how long a call is")
    if options.tier is not None and options.tier not in tiers:
        raise InputError(f"{path.name}: --tier names {options.tier!r}, but its interval tiers are {', '.join(tiers)}")
    if options.tier is None and len(filled) > 1:
        raise InputError(f"{path.name}: the tiers {', '.join(filled)} all have labels; choose one with --tier")
    name = next(iter(filled or tiers)) if options.tier is None else options.tier
    return Annotation("TextGrid", tiers[name], (f"labelled intervals of the tier {name!r}", "no frequency limits"))


def _interval_tiers(path: Path) -> dict[str, list[Call]]:
    import parselmouth  # slow to import
    from parselmouth.praat import call as ask

    path.open("rb").close()  # Praat reports a failing drive as it does bad content
    try:
        grid = parselmouth.read(str(path))
        n_tiers = ask(grid, "Get number of tiers")
    except parselmouth.PraatError as error:
        raise InputError(f"{path.name}: not a usable TextGrid: {str(error).splitlines()[0]}") from None
    tiers: dict[str, list[Call]] = {}
    for tier in range(1, n_tiers + 1):
        if not ask(grid, "Is interval tier", tier):
            continue
        numbers = range(1, ask(grid, "Get number of intervals", tier) + 1)
        labels = {number: ask(grid, "Get label of interval", tier, number).strip() for number in numbers}
        gaps = ("", "silent") if set(labels.values()) <= {"", *_SILENCE_LABELS} else ("",)
        calls: list[Call] = []
        for number in (number for number in numbers if labels[number] not in gaps):
            begin_s, end_s = (ask(grid, f"Get {edge} time of interval", tier, number) for edge in ("start", "end"))
            calls.append(Call(Box(begin_s, end_s, name=str(len(calls) + 1)), columns={"label": labels[number]}))
        name = ask(grid, "Get tier name", tier)
        tiers[f"{name} ({tier})" if name in tiers else name] = calls
    return tiers
