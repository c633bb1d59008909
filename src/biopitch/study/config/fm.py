"""The ``fm`` section."""

from typing import Literal, Self

from pydantic import Field, model_validator

from biopitch.analysis.fm.settings import METHOD_NAMES, Analysis
from biopitch.study.config.common import Count, Location, Name, Positive, Recordings, Section, require_unique


class FeatureTable(Section):
    """Ready features, one row per recording, instead of audio."""

    path: Location | None = None
    """A CSV or ARFF file, or the features.csv of an earlier run."""
    figshare: str | None = None
    """Or a pattern, such as *PhyllXC*, for one file of the figshare article."""
    n_recordings: Count | None = None
    """Where the pattern does not single out one file of the article, the table with this many recordings is taken."""
    file_column: str = "file"
    species_column: str = "species"
    feature_column: str = "{feature}_{method}"
    """How the features' columns are named."""

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if bool(self.path) == bool(self.figshare):
            raise ValueError("give either path or figshare")
        return self


class XenoCanto(Section):
    query: str | None = None
    """Search tags, such as gen:Phylloscopus q:">C"."""
    numbers: list[Count] | None = None
    numbers_from: Name | None = None
    """A dataset with a table, whose file column holds Xeno-canto numbers."""
    sample: Location | None = None
    """The frozen sample table of an earlier run."""
    identified_only: bool = True
    """Of a query's recordings, leave out those whose identity is in doubt."""

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if sum(map(bool, (self.query, self.numbers, self.numbers_from, self.sample))) != 1:
            raise ValueError("give one of query, numbers, numbers_from and sample")
        return self


class Dataset(Recordings):
    manifest: Location | None = None
    """Table with file (relative to the table), and perhaps species and recordist."""
    source: Literal["synthetic"] | None = None
    table: FeatureTable | None = None
    xeno_canto: XenoCanto | None = None

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if sum(map(bool, (self.path, self.source, self.table, self.xeno_canto))) > 1:
            raise ValueError("give only one of path, source, table and xeno_canto")
        return self

    @property
    def has_origin(self) -> bool:
        return bool(self.path or self.source or self.table or self.xeno_canto)


class Degradations(Section):
    noise_dbfs: float = Field(-45, le=0)
    mp3_kbit_per_s: Literal[32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320] = 64
    reverb_rt60_s: Positive = 0.5
    reverb_direct_db: float = 6
    """How much stronger the direct sound is than the reverberation."""


class Classifier(Section):
    folds: int = Field(10, ge=2)
    group_by_recordist: bool = True
    min_recordings: Count = 3
    """Species with fewer are listed and left out."""
    permutations: int = Field(19, ge=0)
    """Shuffles of the species for the chance baseline."""


class Fm(Section):
    datasets: list[Dataset] = Field(min_length=1)
    methods: list[str] = Field(default=list(METHOD_NAMES), min_length=1)
    classify: list[Name] | None = None
    """Datasets to rank and classify; by default all."""
    robustness: list[Name] = []
    """Datasets to degrade."""
    ranking_engine: Literal["builtin", "weka"] = "builtin"
    figshare_article: Count = 795273
    analysis: Analysis = Analysis()
    degradations: Degradations = Degradations()
    classifier: Classifier = Classifier()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        names = [dataset.name for dataset in self.datasets]
        tables = [dataset.name for dataset in self.datasets if dataset.table]
        require_unique("datasets", names)
        for key, given, known in (
            ("methods", self.methods, METHOD_NAMES),
            ("classify", self.classify or [], names),
            ("robustness", self.robustness, [name for name in names if name not in tables]),
            ("numbers_from", [x.numbers_from for d in self.datasets if (x := d.xeno_canto) and x.numbers_from], tables),
        ):
            if key != "numbers_from":
                require_unique(key, given)
            if unknown := set(given) - set(known):
                raise ValueError(f"{key} names {min(unknown)}; choose from {', '.join(known)}")
        return self
