"""The types of a model's fields. Models are plain records of numbers and text, so opening one runs no code."""

from typing import Annotated, Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator, StringConstraints

from biopitch.analysis.learning.patch import PATTERN
from biopitch.core.arrays import Floats

_DIGITS = 5  # that a model keeps of each number


def _as_array(values: Any) -> Floats:
    """Rounded, so that a model is the same before it is saved and after."""
    try:
        array = np.asarray(values, dtype=float)
    except TypeError as error:
        raise ValueError("it is no array of numbers") from error
    if not np.isfinite(array).all():
        raise ValueError("a number is missing")
    return np.array([float(f"{value:.{_DIGITS}g}") for value in array.ravel().tolist()]).reshape(array.shape)


Array = Annotated[Floats, PlainValidator(_as_array), PlainSerializer(lambda array: array.tolist())]
Patch = Annotated[str, StringConstraints(pattern=PATTERN)]


class Stored(BaseModel):
    # Validators are built when first used, since every run of ``biopitch track`` imports these.
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    def changed(self, **fields: object) -> Self:
        """A copy with some new values, checked and rounded as any others are."""
        return type(self)(**{name: getattr(self, name) for name in type(self).model_fields} | fields)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.model_dump() == other.model_dump()
