"""Building blocks of the config's sections."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

from biopitch.io.annotations.options import TableOptions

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
    source: str | None = None
    optional: bool = False
    """If the data are not to be had, run without them and say so in the report."""
    time_expansion: Positive | None = None
    """Overrides the factor in the files' metadata."""
    expected_files: Count = 1
    """For data not yet on disk: roughly how many files, which sets the number of shards."""

    @property
    def has_origin(self) -> bool:
        """Whether the config says where the data come from."""
        return bool(self.path or self.source)

    @property
    def is_synthetic(self) -> bool:
        return self.source == "synthetic" and not self.path


def _with_one_group(pattern: str) -> str:
    try:
        n_groups = re.compile(pattern).groups
    except re.error as error:
        raise ValueError(f"expected a regular expression ({error})") from None
    if n_groups != 1:
        raise ValueError("expected one pair of brackets, around the part of the name that gives the group")
    return pattern


class AnnotatedRecordings(Recordings):
    """What the taxa of the F0 benchmark and of call finding have in common."""

    annotations: Location | None = None
    """Folder of annotations, if they do not lie beside the recordings."""
    tables: TableOptions = TableOptions()
    """What the annotations leave open, such as their units."""
    manifest: Location | None = None
    """Table with file (relative to the table) and group, in place of the section's."""
    group_pattern: Annotated[str, AfterValidator(_with_one_group)] | None = None
    """A regular expression to find in each file's name. The part in brackets is its group."""


def require_unique(key: str, names: Iterable[str]) -> None:
    repeated = [name for name, count in Counter(name.casefold() for name in names).items() if count > 1]
    if repeated:
        raise ValueError(f"{key} names {repeated[0]} twice")
