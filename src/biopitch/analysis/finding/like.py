"""What a few example calls have in common, and how like them a candidate is."""

import math
from dataclasses import dataclass, fields, replace

import numpy as np

from biopitch.analysis.finding.candidates import Candidate
from biopitch.analysis.finding.settings import DEFAULTS, Settings
from biopitch.core.arrays import Bools, Floats

# Examples that vary little are one type of call. Those that vary much come from a repertoire, which five understate.
_WIDEST_FACTOR = 3  # times the examples' own spread,
_REPERTOIRE_OCT = 0.4  # reached where that is this large
# Even identical examples leave this much spread:
_CENTRE_OCT = 0.15
_LENGTH_OCT = 0.35
_TONALITY_OCT = 0.35
_SWEEP_OCT = 0.15
_LEVEL_DB = 4.0  # the examples' own spread of levels is not widened, as it is wide already
_LONGER = 1.5  # a long stranger is rarer than a short one, so a longer call is allowed this much more
_MOST_UNLIKE = 4.5  # spreads, over all five traits together


@dataclass(frozen=True)
class Likeness:
    """Small, picklable and JSON-able: ``Likeness(**json.loads(json.dumps(asdict(like))))`` restores it."""

    # Where to listen
    scales_hz: tuple[float, ...]
    low_hz: float
    high_hz: float
    # How to cut notes: see ``adjusted``
    joining: float
    tightening: float
    echo_db: float
    bridge_s: float
    # Whether an example would pass for wind or for a knock, which then count as calls
    has_wind: bool
    has_knocks: bool
    # One number for each example, as in Candidate
    centre_hz: tuple[float, ...]
    duration_s: tuple[float, ...]
    level_db: tuple[float, ...]
    tonality: tuple[float, ...]
    sweep_oct: tuple[float, ...]
    n_unheard: int = 0  # examples left out, as nothing in their boxes rises clearly above the background
    # What that cutting still got wrong in the examples: see imitating.py
    inner_gap_s: float = 0.0  # the longest gap between the pieces of one example
    begin_shift_s: float = 0.0  # from the finder's edges to the user's
    end_shift_s: float = 0.0

    def __post_init__(self) -> None:
        for field in fields(self):
            if isinstance(value := getattr(self, field.name), list):
                object.__setattr__(self, field.name, tuple(value))

    @property
    def settings(self) -> Settings:
        return adjusted(replace(DEFAULTS, echo_db=self.echo_db, bridge_s=self.bridge_s), self.joining, self.tightening)

    def matches(self, calls: list[Candidate]) -> Bools:
        """Which calls are like the examples in band, length, level and sound. None is too loud."""
        if not calls:
            return np.zeros(0, bool)
        longer = _spreads(np.log2([call.duration_s for call in calls]), np.log2(self.duration_s), _LENGTH_OCT)
        fainter_db = np.mean(self.level_db) - np.array([call.level_db for call in calls])
        deviations = [
            _spreads(np.log2([call.centre_hz for call in calls]), np.log2(self.centre_hz), _CENTRE_OCT),
            np.where(longer > 0, longer / _LONGER, longer),
            np.maximum(fainter_db, 0) / math.hypot(np.std(self.level_db), _LEVEL_DB),
            _spreads(np.log2([call.tonality for call in calls]), np.log2(self.tonality), _TONALITY_OCT),
            _spreads(np.array([call.sweep_oct for call in calls]), np.array(self.sweep_oct), _SWEEP_OCT),
        ]
        return np.linalg.norm(deviations, axis=0) < _MOST_UNLIKE


def _spreads(values: Floats, examples: Floats, least_spread: float) -> Floats:
    """How far each value lies from the examples' mean, in their spreads."""
    factor = np.interp(examples.std(), [0, _REPERTOIRE_OCT], [1, _WIDEST_FACTOR])
    return (values - examples.mean()) / math.hypot(factor * examples.std(), least_spread)


def adjusted(settings: Settings, joining: float, tightening: float) -> Settings:
    """The same settings, with the gap that parts notes doubled ``joining`` times and the edges raised."""
    return replace(
        settings,
        valley_gap_s=settings.valley_gap_s * 2**joining,
        onset_height=settings.onset_height + tightening,
        offset_height=settings.offset_height + tightening,
        least_edge_db=settings.least_edge_db * (1 - tightening / (1 - settings.offset_height)),
    )
