"""The ``pitchnet`` section."""

from pydantic import Field

from biopitch.study.config.common import Count, Positive, Section


class PitchNet(Section):
    """Training of the biopitch tracker. The defaults made the shipped weights."""

    steps: Count = 19_000
    clips: Count = 8
    learning_rate: Positive = 0.008
    judged_calls: Count = 3000
    """Synthetic calls from which reliability is learnt."""
    seed: int = Field(0, ge=0)
