"""What a training job is told. A study's config gives the values, and describes them."""

from collections.abc import Mapping

from pydantic import BaseModel, ConfigDict


class Scale(BaseModel):
    """A taxon's frames, and the factor by which a network hears it slowed."""

    model_config = ConfigDict(frozen=True)

    window_ms: float
    step: float  # time between frames, as a fraction of the window
    slowdown: float


Taxa = Mapping[str, Scale]


class Training(BaseModel):
    # Further settings, such as those that chose the calls, are saved with the model too.
    model_config = ConfigDict(frozen=True, extra="allow")

    tracker: str = ""
    taxon: str = ""  # that the model is for
    fold: str = ""
    taxa: dict[str, Scale]  # that it learns from
    seed: int
    learning_rate: float
    batch_size: int
    max_steps: int | None

    @property
    def slowdown(self) -> float | None:
        """The factor to track with. A model that learnt only from other taxa has none."""
        return self.taxa[self.taxon].slowdown if self.taxon in self.taxa else None


class CrepeTraining(Training):
    capacity: str
    max_epochs: int
    patience_steps: int


class PestoTraining(Training):
    epochs: int
