"""PitchTiers that a user edited in Praat, paired with their recordings."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from biopitch.core.arrays import Floats
from biopitch.core.errors import InputError
from biopitch.io.annotations.matching import Claim, Recordings
from biopitch.io.annotations.registry import read_contour
from biopitch.io.files import StrPath, named_files


class GivenContour(NamedTuple):
    """A PitchTier's points, in the seconds and hertz of the recording as it plays."""

    file: str
    path: Path
    selection: str | None  # from a name such as a.sel-3.PitchTier
    xmin_s: float  # the tier's time domain; NaN for the headerless form
    xmax_s: float
    time_s: Floats
    f0_hz: Floats


def read_given_contours(
    paths: Sequence[Path], files: Sequence[str] | Mapping[str, StrPath]
) -> tuple[list[GivenContour], list[str]]:
    """The PitchTiers in these files and folders, and a notice for each that belongs to none of the recordings.

    ``files`` are the recordings' names; with their paths, same-named ones are better told apart.
    """
    tiers = named_files(paths, {".pitchtier"})
    if not tiers:
        raise InputError(f"--contours: no PitchTiers in {', '.join(map(str, paths))}")
    claims = [Claim(name, path, "") for name, path in tiers.items()]
    matches = Recordings.of(files).match(claims)
    contours, notices = [], []
    for claim in claims:
        call, match = read_contour(claim.table_path), matches[claim]
        if match.file:
            limits = (call.box.begin_s, call.box.end_s)
            contours.append(
                GivenContour(match.file, claim.table_path, call.selection or None, *limits, call.label_s, call.label_hz)
            )
        else:
            notices.append(f"{match.problem.partition('; if a column')[0]}; it is not used.")
    return contours, notices
