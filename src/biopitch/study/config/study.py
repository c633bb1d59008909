"""A whole study, and the checks that its folders and trackers exist."""

import difflib
import os
import shutil
from collections.abc import Iterator, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Self

from pydantic import Field, ValidationError, model_validator
from pydantic_core import ErrorDetails

from biopitch.core.errors import InputError
from biopitch.study.config.common import Count, Location, Name, Positive, Section
from biopitch.study.config.f0 import F0, Taxon
from biopitch.study.config.finding import BoxedTaxon, Finding
from biopitch.study.config.fm import Dataset, Fm
from biopitch.study.config.networks import Finder, PitchNet
from biopitch.study.config.services import Services
from biopitch.trackers import registry


class Study(Section):
    name: Name
    """Results go to results/NAME."""
    seed: int = Field(0, ge=0, lt=2**31)
    f0: F0 | None = None
    finding: Finding | None = None
    fm: Fm | None = None
    folders: dict[str, Location] = {}
    """Paths of taxa or datasets by name, which override theirs."""
    downloads: Location = "downloads"
    gpus: int = Field(0, ge=0, le=1)
    """GPUs for each job that trains or runs CREPE or PESTO. With 0, none is used."""
    shard_files: Count = 2000
    """Most recordings in one job."""
    shard_mb: Positive = 400
    """Most audio in one job."""
    services: Services = Services()
    pitchnet: PitchNet = PitchNet()
    finder: Finder = Finder()

    @property
    def collections(self) -> dict[str, Taxon | BoxedTaxon | Dataset]:
        """Taxa and datasets, by their key in the config."""
        lists: dict[str, list[Taxon] | list[BoxedTaxon] | list[Dataset]] = {
            "f0.taxa": self.f0.taxa if self.f0 else [],
            "finding.taxa": self.finding.taxa if self.finding else [],
            "fm.datasets": self.fm.datasets if self.fm else [],
        }
        return {f"{key}[{number}]": items[number] for key, items in lists.items() for number in range(len(items))}

    @model_validator(mode="after")
    def _apply_folders(self) -> Self:
        if not self.collections:
            raise ValueError("a study needs an f0 section, a finding section, an fm section, or several")
        if unknown := set(self.folders) - {item.name for item in self.collections.values()}:
            raise ValueError(f"folders names {min(unknown)}, which is neither a taxon nor a dataset")
        for item in self.collections.values():
            item.path = self.folders.get(item.name, item.path)
        if self.f0 and len({taxon.source == "published" and not taxon.path for taxon in self.f0.taxa}) > 1:
            raise ValueError(
                "f0.taxa mixes source: published with taxa that have calls; to set your scores beside the paper's, "
                "use f0.published_scores"
            )
        return self


def _explain(error: ErrorDetails) -> str:
    place = error["loc"]
    if place[-2:] in (("slowdown", 0), ("floor_hz", 0)):  # one number stood for a list
        place = place[:-1]
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in place).lstrip(".")
    if error["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        schema = Study.model_json_schema()
        known = {name for section in (schema, *schema["$defs"].values()) for name in section.get("properties", ())}
        close = difflib.get_close_matches(str(place[-1]), known - {place[-1]}, 1)
        return f"{key}: unknown key" + "".join(f"; did you mean {name}?" for name in close)
    if error["type"] == "string_pattern_mismatch":
        return f"{key}: a name may hold letters, digits, spaces and _ . - ( ), not {error['input']!r}"
    given = "" if isinstance(error["input"], dict | list) else f", not {error['input']!r}"
    return f"{key or 'config'}: {error['msg'].removeprefix('Value error, ')}{given}"


def _named_folders(study: Study) -> Iterator[tuple[str, str | None]]:
    """Each key that may name a folder, with its value."""
    for key, item in study.collections.items():
        yield f"{key}.path", item.path
        if not isinstance(item, Dataset):
            yield f"{key}.annotations", item.annotations
    if study.f0:
        yield "f0.dryad.archives", study.f0.dryad.archives
        for number, tracker in enumerate(study.f0.trackers):
            yield f"f0.trackers[{number}].contours", tracker.contours


def _named_files(study: Study) -> Iterator[tuple[str, str | None]]:
    """Each key that may name a file, with its value."""
    for key, item in study.collections.items():
        yield f"{key}.manifest", item.manifest
        if isinstance(item, Dataset):
            yield f"{key}.table.path", item.table.path if item.table else None
            yield f"{key}.xeno_canto.sample", item.xeno_canto.sample if item.xeno_canto else None
    if study.finding:
        yield "finding.manifest", study.finding.manifest
    if study.f0:
        yield "f0.manifest", study.f0.manifest
        for number, tracker in enumerate(study.f0.trackers):
            yield f"f0.trackers[{number}].model", tracker.model
            yield f"f0.trackers[{number}].function", tracker.function_file


def _absences(study: Study) -> Iterator[str]:
    for key, item in study.collections.items():
        if not item.has_origin and not item.optional:
            yield f"{key}.path: {item.name} needs a folder"
    for number, tracker in enumerate(study.f0.trackers if study.f0 else ()):
        if tracker.function and not tracker.function_file:
            package = tracker.function.rpartition(":")[0].partition(".")[0]
            if not (package and find_spec(package)):
                expected = "expected FILE.py:NAME or an installed MODULE:NAME"
                yield f"f0.trackers[{number}].function: {expected}, not {tracker.function}"
    for key, path in _named_folders(study):
        if path and not os.path.isdir(path):
            yield f"{key}: no such folder: {path}"
    for key, path in _named_files(study):
        if path and not os.path.isfile(path):
            yield f"{key}: no such file: {path}"


def _not_installed(study: Study) -> Iterator[str]:
    # Of the default trackers, those that are missing are left out, with a notice.
    insists = study.f0 and "trackers" in study.f0.model_fields_set and not study.f0.skip_missing
    if study.f0 and insists and any(t.path or t.source != "published" for t in study.f0.taxa):
        for tracker in study.f0.trackers:
            if command := registry.missing(tracker.use or ("crepe-music" if tracker.model else "praat")):
                yield f"f0.trackers: {tracker.name} is not installed: {command}"
    has_java = shutil.which("java") or Path(os.environ.get("JAVA_HOME", ""), "bin/java").exists()
    if study.fm and study.fm.ranking_engine == "weka" and not (find_spec("weka") and has_java):
        yield "fm.ranking_engine: weka needs the paper extra and a Java runtime, such as Debian's default-jre-headless"


def load_study(config: Mapping[str, object], *, check_installed: bool = True) -> Study:
    """Validate a config, reporting every problem at once."""
    try:
        study = Study.model_validate(dict(config))
        problems = [*_absences(study), *(_not_installed(study) if check_installed else ())]
    except ValidationError as error:
        problems = [_explain(detail) for detail in error.errors()]
    if problems:
        raise InputError("The config cannot be used:\n" + "\n".join(f"  {problem}" for problem in problems))
    return study
