"""The ``finding`` section."""

from typing import Literal, Self

from pydantic import Field, model_validator

from biopitch.study.config.common import AnnotatedRecordings, Location, Positive, Section, require_unique


class BoxedTaxon(AnnotatedRecordings):
    """Whole recordings, with tables that box every call in them."""

    source: Literal["synthetic"] | None = None
    """Where the recordings come from when there is no path."""
    fmin: Positive | None = None
    """Search above this frequency, in hertz."""
    fmax: Positive | None = None
    """Search below this frequency, in hertz."""

    @model_validator(mode="after")
    def _band_is_open(self) -> Self:
        if self.fmin and self.fmax and self.fmin >= self.fmax:
            raise ValueError("fmin must be below fmax")
        return self


class Finding(Section):
    taxa: list[BoxedTaxon] = Field(min_length=1)
    manifest: Location | None = None
    """Table with file (relative to the table) and group."""
    min_overlap: float = Field(0.5, gt=0, le=1)
    """A found call is right if it and a box share this part of their union in time."""
    examples: int = Field(5, ge=0)
    """Also score finding calls like this many boxes, drawn from other groups than the one scored."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        require_unique("taxa", (taxon.name for taxon in self.taxa))
        return self
