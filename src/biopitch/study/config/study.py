"""A whole study, and the checks that its folders and trackers exist."""

import difflib
import os
import shutil
from collections.abc import Iterator, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

from pydantic import Field, ValidationError, model_validator

from biopitch.core.errors import InputError
from biopitch.study.config.common import Count, Location, Name, Positive, Section
from biopitch.study.config.f0 import F0, Taxon
from biopitch.study.config.fm import Dataset, Fm
from biopitch.study.config.pitchnet import PitchNet
from biopitch.trackers import registry


class Services(Section):
    dryad: str = "https://datadryad.org"
    xeno_canto: str = "https://xeno-canto.org"
    figshare: str = "https://api.figshare.com"
    github_raw: str = "https://raw.githubusercontent.com"
    scores_folder: str = "paper_experiments/scores"
    """Where the score tables lie in the authors' repository."""
    xeno_canto_key_for_audio: bool = False
    """Send the key with requests for audio too."""
    retries: int = Field(5, ge=0)
    backoff_s: float = Field(2, ge=0)
    """First wait before a retry; it doubles each time."""
    pause_s: float = Field(1, ge=0)
    """Least time between requests."""
    max_wait_s: float = Field(3700, ge=0)
    """Stop rather than wait longer than this for a rate limit to end."""


class Study(Section):
    name: Name
    """Results go to results/NAME."""
    seed: int = Field(0, ge=0, lt=2**31)
    f0: F0 | None = None
    fm: Fm | None = None
    folders: dict[str, Location] = {}
    """Paths of taxa or datasets by name, which override theirs."""
    downloads: Location = "downloads"
    gpus: int = Field(0, ge=0, le=1)
    """GPUs that a cluster gives each job that trains or runs CREPE or PESTO."""
    shard_files: Count = 2000
    """Most recordings in one job."""
    shard_mb: Positive = 400
    """Most audio in one job."""
    services: Services = Services()
    pitchnet: PitchNet = PitchNet()

    @property
    def collections(self) -> dict[str, Taxon | Dataset]:
        """Taxa and datasets, by their key in the config."""
        taxa = {f"f0.taxa[{i}]": taxon for i, taxon in enumerate(self.f0.taxa if self.f0 else ())}
        return {**taxa, **{f"fm.datasets[{i}]": data for i, data in enumerate(self.fm.datasets if self.fm else ())}}

    @model_validator(mode="after")
    def _apply_folders(self) -> Self:
        if not self.f0 and not self.fm:
            raise ValueError("a study needs an f0 section, an fm section, or both")
        if unknown := set(self.folders) - {item.name for item in self.collections.values()}:
            raise ValueError(f"folders names {min(unknown)}, which is neither a taxon nor a dataset")
        for item in self.collections.values():
            item.path = self.folders.get(item.name, item.path)
        return self


def _explain(error: Mapping[str, Any]) -> str:
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in error["loc"]).lstrip(".")
    if error["type"] == "extra_forbidden":
        schema = Study.model_json_schema()
        known = {name for section in (schema, *schema["$defs"].values()) for name in section.get("properties", ())}
        close = difflib.get_close_matches(str(error["loc"][-1]), known - {error["loc"][-1]}, 1)
        return f"{key}: unknown key" + "".join(f"; did you mean {name}?" for name in close)
    if error["type"] == "string_pattern_mismatch":
        return f"{key}: a name may hold letters, digits, spaces and _ . - ( ), not {error['input']!r}"
    given = "" if isinstance(error["input"], dict | list) else f", not {error['input']!r}"
    return f"{key or 'config'}: {error['msg'].removeprefix('Value error, ')}{given}"


def _absences(study: Study) -> Iterator[str]:
    folders: list[tuple[str, str | None]] = []
    files: list[tuple[str, str | None]] = []
    for key, item in study.collections.items():
        folders.append((f"{key}.path", item.path))
        origin = item.path or item.source
        if isinstance(item, Taxon):
            folders.append((f"{key}.annotations", item.annotations))
        else:
            origin = origin or ("table" if item.table or item.xeno_canto else None)
            files += [
                (f"{key}.manifest", item.manifest),
                (f"{key}.table.path", item.table.path if item.table else None),
            ]
            files.append((f"{key}.xeno_canto.sample", item.xeno_canto.sample if item.xeno_canto else None))
        if not origin and not item.optional:
            yield f"{key}.path: {item.name} needs a folder"
    if study.f0:
        files.append(("f0.manifest", study.f0.manifest))
        folders.append(("f0.dryad.archives", study.f0.dryad.archives))
        for number, tracker in enumerate(study.f0.trackers):
            key, home = f"f0.trackers[{number}]", (tracker.function or "").rpartition(":")[0]
            folders.append((f"{key}.contours", tracker.contours))
            files += [(f"{key}.model", tracker.model), (f"{key}.function", home if home.endswith(".py") else None)]
            if tracker.function and not home.endswith(".py") and not (home and find_spec(home.partition(".")[0])):
                yield f"{key}.function: expected FILE.py:NAME or an installed MODULE:NAME, not {tracker.function}"
    yield from (f"{key}: no such folder: {path}" for key, path in folders if path and not os.path.isdir(path))
    yield from (f"{key}: no such file: {path}" for key, path in files if path and not os.path.isfile(path))


def _not_installed(study: Study) -> Iterator[str]:
    if study.f0 and not study.f0.skip_missing:
        for tracker in study.f0.trackers:
            if command := registry.missing(tracker.use or ("crepe-music" if tracker.model else "praat")):
                yield f"f0.trackers: {tracker.name} is not installed: {command}"
    has_java = shutil.which("java") or Path(os.environ.get("JAVA_HOME", ""), "bin/java").exists()
    if study.fm and study.fm.ranking_engine == "weka" and not (find_spec("weka") and has_java):
        yield "fm.ranking_engine: weka needs the paper extra and a Java runtime, such as Debian's default-jre-headless"


def load_study(config: Mapping[str, Any], *, check_installed: bool = True) -> Study:
    """Validate a config, reporting every problem at once."""
    try:
        study = Study.model_validate(dict(config))
        problems = [*_absences(study), *(_not_installed(study) if check_installed else ())]
    except ValidationError as error:
        problems = [_explain(detail) for detail in error.errors()]
    if problems:
        raise InputError("The config cannot be used:\n" + "\n".join(f"  {problem}" for problem in problems))
    return study
