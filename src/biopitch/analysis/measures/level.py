"""How far a call stands above its background, and how much of it has a pitch."""

import math
from dataclasses import dataclass

import numpy as np

from biopitch.analysis.measures.excerpt import Excerpt

_LEAST_RATIO = 0.1  # the background is known to a few percent, which would swamp a weaker call


@dataclass(frozen=True)
class Level:
    snr_db: float = math.nan
    tonal_fraction: float = math.nan


def measure(excerpt: Excerpt) -> Level:
    # The call's frames hold the background too.
    ratio = excerpt.call_power / excerpt.background_power - 1
    # A frame that is partly voiced is the edge of a tone, not a noisy part of the call.
    n_unpitched = np.count_nonzero(excerpt.is_call & (excerpt.voiced_share == 0))
    n_voiced = float(excerpt.voiced_share.sum())
    return Level(
        snr_db=10 * math.log10(ratio) if ratio > _LEAST_RATIO else math.nan,
        tonal_fraction=n_voiced / (n_voiced + n_unpitched),
    )
