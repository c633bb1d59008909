"""The ``pitchnet`` section."""

from pydantic import Field

from biopitch.study.config.common import Count, Positive, Section


class PitchNet(Section):
    """Training of the biopitch tracker. The defaults made the shipped weights."""

    steps: Count = 19_000
    clips: Count = 8
    learning_rate: Positive = 0.008
    polishing_steps: Count = 3000
    """Further steps, at a quarter of the learning rate, with voices that are as even as hum."""
    judged_calls: Count = 3000
    """Synthetic calls from which reliability is learnt."""
    seed: int = Field(0, ge=0)

    def training(self) -> dict[str, float]:
        return self.model_dump(include={"steps", "clips", "learning_rate", "seed"})

    def polishing(self) -> dict[str, float]:
        changes = {"steps": self.polishing_steps, "learning_rate": self.learning_rate / 4, "polishing": True}
        return self.training() | changes
