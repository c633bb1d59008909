"""One animal's contour, and how far to trust it."""

import math
from dataclasses import dataclass

from biopitch.core.contour import Contour


@dataclass(frozen=True)
class Voice:
    """The contour covers all the time that was asked about, and is unvoiced where this voice is silent."""

    contour: Contour
    reliability: float  # expected share of the call that is voiced and within 50 cents
    voicing: float  # mean probability, over its voiced frames, that it sounds at all
    octave_doubt: float  # mean probability that F0 is instead a multiple or fraction of the contour
    level_db: float = math.nan  # of its harmonics at their loudest, to compare with other voices of the same sound
