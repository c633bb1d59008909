"""The ``f0`` section."""

from pathlib import PureWindowsPath
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidatorFunctionWrapHandler, WrapValidator, field_validator, model_validator

from biopitch.study.config.common import AnnotatedRecordings, Count, Location, Name, Positive, Section, require_unique
from biopitch.trackers.registry import MODEL_SUFFIXES, TRACKERS

Decoder = Literal["weighted", "argmax", "viterbi"]
PestoCheckpoint = Literal["mir-1k_g7", "mir-1k"]


def _as_candidates(given: Any, validate: ValidatorFunctionWrapHandler) -> list[float]:
    """One number stands for a list of one."""
    values: list[float] = validate(given if isinstance(given, list) else [given])
    if len({f"{value:g}" for value in values}) < len(values):
        raise ValueError("a value is listed twice")
    return values


# One value, or several from which each tracker gets its best.
Candidates = Annotated[
    list[Positive],
    Field(min_length=1),
    WrapValidator(_as_candidates, json_schema_input_type=Positive | list[Positive]),
]


class Taxon(AnnotatedRecordings):
    source: Literal["dryad", "synthetic", "published"] | None = None
    """Where the calls come from when there is no path. published takes no calls, only the paper's scores."""
    window_ms: Positive
    """Window for characterisation and pYIN, before slowing."""
    step: float = Field(0.25, gt=0, le=1)
    """Time between frames, as a fraction of the window."""
    slowdown: Candidates = [1.0]
    """Factor by which the audio is slowed for the trackers, or several to choose from. Training takes the first."""
    resample_hz: Positive | None = None
    """Sample rate at which Praat and pYIN hear the calls, before slowing. Half of it is their highest F0."""
    exclude: list[Name] = []
    """Taxa that overlap with this one. Neither enters the other's crepe-heterosp training set."""
    labels_from: list[str] = []
    """The trackers whose contours the labels began as, for the report to name."""


class TrackerEntry(Section):
    name: Name
    use: str | None = None
    """A built-in tracker, to run under another name with other options."""
    model: Location | None = None
    """A model that a study saved."""
    function: Location | None = None
    """FILE.py:NAME or MODULE:NAME, called as f(samples, sample_rate) -> (time_s, f0_hz[, confidence])."""
    contours: Location | None = None
    """Folder of CSV contours, named like the recordings."""
    decoder: Decoder | None = None
    checkpoint: PestoCheckpoint | None = None

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        origins = [origin for origin in (self.use, self.model, self.function, self.contours) if origin]
        if len(origins) > 1:
            raise ValueError("give only one of use, model, function and contours")
        if not origins:
            self.use = self.name
        if self.use and self.use not in TRACKERS:
            raise ValueError(f"no tracker is named {self.use}; choose from {', '.join(TRACKERS)}")
        if self.use != self.name and (self.name in TRACKERS or (self.use and TRACKERS[self.use].trained)):
            raise ValueError("a built-in name cannot be reused, and a tracker that the study trains cannot be renamed")
        if (self.checkpoint and self.use != "pesto-music") or (
            self.decoder and "crepe" not in (self.use or "") and not self.model
        ):
            raise ValueError("checkpoint is for pesto-music, and decoder for CREPE")
        return self

    @property
    def function_file(self) -> str | None:
        """The Python file that ``function`` names, if it names a file and not a module."""
        home = (self.function or "").rpartition(":")[0]
        return home if home.endswith(".py") else None


class Praat(Section):
    floor_hz: Candidates = [27.5]
    """Pitch floor in slowed hertz, or several to choose from."""


class Crepe(Section):
    capacity: Literal["full", "tiny"] = "full"
    decoder: Decoder = "weighted"
    folds: int = Field(5, ge=2)
    """Folds of crepe-consp."""
    grouped_folds: bool = True
    """Keep each group within one fold. The paper did not."""
    final_model: bool = False
    """Also train crepe-consp on all of each taxon's calls, for use on new recordings."""
    max_calls: Count = 1000
    """Calls taken from each other taxon for crepe-heterosp."""
    learning_rate: Positive = 2e-4
    batch_size: Count = 32
    max_epochs: Count = 100
    max_steps: Count | None = None
    patience_steps: Count = 16_000
    """Stop after this many steps without a lower loss on the held-out training groups."""


class Pesto(Section):
    checkpoint: PestoCheckpoint = "mir-1k_g7"
    """Weights of pesto-music; the paper used mir-1k."""
    learning_rate: Positive = 1e-4
    batch_size: Count = 256
    epochs: Count = 50
    max_steps: Count | None = None
    """Train pesto-bio for this many steps instead of a number of epochs."""


class Dryad(Section):
    doi: str = "10.5061/dryad.prr4xgxw8"
    archives: Location | None = None
    """Folder of archives downloaded by hand, or already unpacked; nothing is then fetched."""


class F0(Section):
    taxa: list[Taxon] = Field(min_length=1)
    manifest: Location | None = None
    """Table with file (relative to the table) and group."""
    trackers: list[TrackerEntry] = Field(
        default=[TrackerEntry(name=name) for name in ("biopitch", "praat", "pyin")], min_length=1
    )
    """Built-in names, paths of saved models, or mappings."""
    reference: Name | None = None
    """The tracker that the others are compared with; by default the first. Choose it before you see the scores."""
    skip_missing: bool = False
    """Leave out trackers that are not installed, instead of stopping."""
    threshold: Literal["held_out", "pooled"] = "held_out"
    """Fit the voicing threshold on other groups than the one scored, or on all frames as the paper did."""
    paper_voicing: bool = False
    """As the paper's code: labels run one step into a gap, and a clip with no unvoiced frame has specificity 1."""
    published_scores: bool = False
    """Download the paper's scores and show them beside ours."""
    praat: Praat = Praat()
    crepe: Crepe = Crepe()
    pesto: Pesto = Pesto()
    dryad: Dryad = Dryad()

    @field_validator("trackers", mode="before", json_schema_input_type=list[str | TrackerEntry])
    @classmethod
    def _from_names(cls, trackers: Any) -> Any:
        def expand(entry: Any) -> Any:
            if isinstance(entry, str) and entry.lower().endswith(MODEL_SUFFIXES):
                return {"name": "model-" + PureWindowsPath(entry).stem, "model": entry}
            return {"name": entry} if isinstance(entry, str) else entry

        return [expand(entry) for entry in trackers] if isinstance(trackers, list) else trackers

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        names = [taxon.name for taxon in self.taxa]
        require_unique("taxa", names)
        require_unique("trackers", (tracker.name for tracker in self.trackers))
        is_run_here = any(taxon.path or taxon.source != "published" for taxon in self.taxa)
        if self.reference and is_run_here and self.reference not in [tracker.name for tracker in self.trackers]:
            raise ValueError(f"reference names {self.reference}, which is not in trackers")
        for taxon in self.taxa:
            if unknown := set(taxon.exclude) - set(names):
                raise ValueError(f"exclude of {taxon.name} names {min(unknown)}, which is not in taxa")
            if any(tracker.use == "crepe-heterosp" for tracker in self.trackers) and not self.unrelated_to(taxon):
                raise ValueError(f"crepe-heterosp needs other taxa to learn from than {taxon.name}")
        return self

    def unrelated_to(self, taxon: Taxon) -> list[str]:
        """The other taxa, but for those that exclude this one or that it excludes."""
        others = [other for other in self.taxa if other.name != taxon.name]
        return [other.name for other in others if other.name not in taxon.exclude and taxon.name not in other.exclude]

    def options_of(self, tracker: TrackerEntry) -> dict[str, str | float]:
        """What the tracker is built with, but for Praat's floor, of which each run has its own."""
        decoder = tracker.decoder or self.crepe.decoder
        if tracker.use == "pesto-music":
            return {"checkpoint": tracker.checkpoint or self.pesto.checkpoint}
        if tracker.use == "crepe-music":
            return {"decoder": decoder, "capacity": self.crepe.capacity}
        if tracker.model or tracker.use in ("crepe-consp", "crepe-heterosp"):
            return {"decoder": decoder}
        return {}
