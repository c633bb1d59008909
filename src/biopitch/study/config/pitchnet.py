"""The ``pitchnet`` section."""

from pydantic import Field

from biopitch.study.config.common import Count, Positive, Section


class PitchNet(Section):
    """Training of the biopitch tracker. The defaults made the shipped weights."""

    steps: Count = 12_000
    clips: Count = 8
    learning_rate: Positive = 0.011
    seed: int = Field(0, ge=0)
