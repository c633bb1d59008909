"""The ``pitchnet`` and ``finder`` sections, which train our own two networks."""

from pydantic import Field

from biopitch.study.config.common import Count, Location, Positive, Section


class PitchNet(Section):
    """Training of the biopitch tracker. docs/tracker.md says how the shipped weights were made."""

    start: Location | None = None
    """The weights.onnx to begin from. Without it, training begins from nothing, and needs about 35,000 steps."""
    steps: Count = 14_000
    polishing_steps: int = Field(0, ge=0)
    """Added to the steps."""
    clips: Count = 8
    learning_rate: Positive = 0.004
    judged_calls: Count = 3000
    """Synthetic calls from which reliability is learnt."""
    seed: int = Field(0, ge=0)

    def training(self) -> dict[str, float]:
        return self.model_dump(include={"clips", "learning_rate", "seed"}) | {
            "steps": self.steps + self.polishing_steps
        }


class Finder(Section):
    """Training of the call finder. The shipped weights had as many steps in all as the default."""

    start: Location | None = None
    """The weights.onnx to begin from. Without it, training begins from nothing."""
    steps: Count = 26_000
    clips: Count = 8
    learning_rate: Positive = 0.007
    judged_scenes: Count = 1500
    """Synthetic scenes from which the score is learnt."""
    seed: int = Field(0, ge=0)

    def training(self) -> dict[str, float]:
        return self.model_dump(include={"steps", "clips", "learning_rate", "seed"})
