"""Building blocks of the config's sections."""

import os
from collections import Counter
from collections.abc import Iterable
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

Name = Annotated[str, StringConstraints(pattern=r"^\w([\w .()-]*[\w)])?$", max_length=80)]
Location = Annotated[str, StringConstraints(min_length=1), AfterValidator(os.path.expanduser)]
Positive = Annotated[float, Field(gt=0)]
Count = Annotated[int, Field(gt=0)]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True, use_attribute_docstrings=True
    )


class Recordings(Section):
    """What a taxon and a dataset have in common."""

    name: Name
    path: Location | None = None
    """Folder of recordings, searched to any depth."""
    optional: bool = False
    """If the data are not to be had, run without them and say so in the report."""
    time_expansion: Positive | None = None
    """Overrides the factor in the files' metadata."""
    expected_files: Count = 1
    """For data not yet on disk: roughly how many files, which sets the number of shards."""


def require_unique(key: str, names: Iterable[str]) -> None:
    repeated = [name for name, count in Counter(name.casefold() for name in names).items() if count > 1]
    if repeated:
        raise ValueError(f"{key} names {repeated[0]} twice")
