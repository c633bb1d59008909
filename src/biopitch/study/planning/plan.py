"""A study as the rules see it."""

import sys
from collections.abc import Collection
from dataclasses import asdict

from biopitch.core.errors import InputError
from biopitch.io.files import ANNOTATION_SUFFIXES, AUDIO_SUFFIXES, digest, find_files, printable, stamp
from biopitch.study import manifest
from biopitch.study.config.f0 import F0, Taxon, TrackerEntry
from biopitch.study.config.finding import BoxedTaxon, Finding
from biopitch.study.config.fm import Dataset, Fm
from biopitch.study.config.study import Study
from biopitch.study.f0.settings import Grid, Run, Scale, Scoring, Tracking
from biopitch.study.planning.runs import runs_of, tracker_of
from biopitch.study.planning.sources import Source
from biopitch.trackers import registry
from biopitch.workflow.pipeline import library

Params = dict[str, object]  # plain data, in which Snakemake notices any change

_CALLS_PER_RECORDING = 10  # a whole recording costs a job about what this many calls cost a tracker
_HEAR_ANY_RATE = ("praat", "pyin")  # the networks resample for themselves


def _files_of(tracker: TrackerEntry) -> list[str]:
    """The user's files behind a tracker."""
    if tracker.contours:
        return [f"{tracker.contours}/{file}" for file in find_files(tracker.contours, ANNOTATION_SUFFIXES)]
    return [file for file in (tracker.model, tracker.function_file) if file]


def _reading(taxon: Taxon | BoxedTaxon) -> Params:
    return {"time_expansion": taxon.time_expansion, "tables": asdict(taxon.tables)}


class Plan:
    def __init__(self, study: Study, *, check_installed: bool = True) -> None:
        self.study = study
        self.results = f"results/{study.name}"
        # An absent section stands in with its defaults, so that every rule can be defined.
        self.f0 = study.f0 or F0.model_construct(taxa=[], trackers=[])
        self.finding = study.finding or Finding.model_construct(taxa=[])
        self.fm = study.fm or Fm.model_construct(datasets=[])

        present = {taxon.name: taxon for taxon in self.f0.taxa if taxon.has_origin}
        self.published_taxa = {name: t for name, t in present.items() if t.source == "published" and not t.path}
        self.taxa = {name: taxon for name, taxon in present.items() if name not in self.published_taxa}
        self.boxed_taxa = {taxon.name: taxon for taxon in self.finding.taxa if taxon.has_origin}
        self.datasets = {dataset.name: dataset for dataset in self.fm.datasets if dataset.has_origin}

        checked = [tracker for tracker in self.f0.trackers if check_installed and self.taxa]
        self.left_out = {t.name: command for t in checked if t.use and (command := registry.missing(t.use))}
        self.trackers = {tracker.name: tracker for tracker in self.f0.trackers if tracker.name not in self.left_out}

        self.calls = {name: self._source(taxon, "calls", self.f0.manifest) for name, taxon in self.taxa.items()}
        self.boxes = {name: self._source(t, "boxes", self.finding.manifest) for name, t in self.boxed_taxa.items()}
        self.songs = {name: self._source(data, "songs") for name, data in self.datasets.items() if not data.table}

    def _source(self, item: Taxon | BoxedTaxon | Dataset, kind: str, section_manifest: str | None = None) -> Source:
        receipt = f"{self.results}/data/{item.source or 'xeno-canto'}-{kind}/{item.name}/receipt.json"
        calls_per_file = 1 if isinstance(item, Taxon) else _CALLS_PER_RECORDING
        return Source(
            path=item.path,
            receipt=None if item.path else receipt,
            manifest=item.manifest or section_manifest,
            annotations=None if isinstance(item, Dataset) else item.annotations,
            annotated=not isinstance(item, Dataset),
            expected_files=item.expected_files,
            max_files=max(1, round(self.study.shard_files / calls_per_file)),
            max_bytes=round(self.study.shard_mb * 2**20),
        )

    def check_data(self) -> None:
        """Stop before any job if a folder holds no audio, or a manifest cannot be read."""
        sections = {"f0.taxa": self.calls, "finding.taxa": self.boxes, "fm.datasets": self.songs}
        for section, sources in sections.items():
            for name, source in sources.items():
                if source.path and not source.folder.audio:
                    suffixes = ", ".join(sorted(AUDIO_SUFFIXES))
                    raise InputError(f"{section}: {name}: {source.path} holds no audio ({suffixes})")
                for file in (*source.folder.audio, *source.folder.annotations) if source.path else ():
                    if printable(file) != file:
                        raise InputError(f"{section}: {name}: the name of {printable(file)} is not UTF-8; rename it")
        for path in sorted({s.manifest for s in (*self.calls.values(), *self.boxes.values()) if s.manifest}):
            manifest.check(path, "group")
        for dataset in self.datasets.values():
            if dataset.manifest:
                manifest.check(dataset.manifest)

    @property
    def notices(self) -> list[str]:
        """What the study leaves out, and how to add it."""
        absent = [item.name for item in self.study.collections.values() if not item.has_origin]
        return [
            *(f"{name} is left out because it is not installed: {command}" for name, command in self.left_out.items()),
            *(f"{name} is absent. Name its folder under `folders` in the config to include it." for name in absent),
        ]

    @property
    def partial_downloads(self) -> list[str]:
        """The receipts of the downloads that the report can do without."""
        needed = {
            "published_scores": self.published_taxa or (self.taxa and self.f0.published_scores),
            "figshare_listing": any(data.table and data.table.figshare for data in self.datasets.values()),
        }
        return [f"{self.results}/data/{name}.json" for name, is_needed in needed.items() if is_needed]

    @property
    def allows_forks(self) -> bool:
        """Whether jobs can share imports. A GPU or a user's own function needs a Python that starts afresh."""
        return sys.platform == "linux" and not self.study.gpus and not any(t.function for t in self.trackers.values())

    def shared_imports(self, rules: Collection[str]) -> list[str]:
        """The slow imports that jobs of these rules have in common."""
        modules = ["pandas", "pyarrow.parquet", "pyarrow.dataset", "scipy.signal", "scipy.stats"]
        in_use = [registry.TRACKERS[t.use] for t in self.trackers.values() if t.use]
        if "track_calls" in rules:
            modules += [
                "biopitch.study.f0.predict",
                "onnxruntime",
                *(module for entry in in_use for module in entry.slow_imports),
            ]
        if any(rule.startswith("train_") for rule in rules):
            modules += ["torch._dynamo"]  # PyTorch's optimisers import this when they are first used
        if sum(rule.startswith(("draw_", "summarise_finding")) for rule in rules) > 1:
            modules += ["matplotlib.figure", "matplotlib.backends.backend_pdf", "statsmodels.stats.multitest"]
        return modules

    # Reading a taxon

    def listing(self, taxon: str, shard: str) -> Params:
        return {
            **_reading(self.taxa[taxon]),
            "where": self.calls[taxon].where(),
            "files": self.calls[taxon].fingerprints[shard],
            "paper_voicing": self.f0.paper_voicing,
        }

    def grouping(self, taxon: str) -> Params:
        return {
            "where": self.calls[taxon].where(manifest=True),
            "pattern": self.taxa[taxon].group_pattern,
            "grouped_folds": self.f0.crepe.grouped_folds,
        }

    def per_shard(self, pattern: str, taxon: str, **fields: str) -> list[str]:
        return [pattern.format(study=self.study.name, taxon=taxon, shard=s, **fields) for s in self.calls[taxon].shards]

    def grid(self, taxon: str) -> Params:
        return Grid(window_ms=self.taxa[taxon].window_ms, step=self.taxa[taxon].step).model_dump()

    def _scale(self, taxon: str, slowdown: float | None = None) -> Scale:
        entry = self.taxa[taxon]
        return Scale(window_ms=entry.window_ms, step=entry.step, slowdown=slowdown or entry.slowdown[0])

    # Training

    def scales(self, *taxa: str) -> dict[str, Params]:
        """The window, step and slow-down with which each taxon is learnt."""
        return {taxon: self._scale(taxon).model_dump() for taxon in taxa}

    def teachers(self, taxon: str) -> list[str]:
        """The taxa that crepe-heterosp learns from for this target."""
        return [name for name in self.f0.unrelated_to(self.taxa[taxon]) if name in self.taxa]

    def models(self, tracker: str, taxon: str) -> list[str]:
        """The files that the study trains for a tracker to score a taxon."""
        folder = f"{self.results}/f0/models/{tracker}"
        if tracker == "crepe-consp":
            return [f"{folder}/{taxon}/fold{fold}.pt" for fold in range(self.f0.crepe.folds)]
        return {"crepe-heterosp": [f"{folder}/{taxon}.pt"], "pesto-bio": [f"{folder}/{taxon}.ckpt"]}.get(tracker, [])

    @property
    def all_models(self) -> list[str]:
        models = [path for tracker in self.trackers for taxon in self.taxa for path in self.models(tracker, taxon)]
        finals = self.taxa if self.f0.crepe.final_model else ()
        return models + [f"{self.results}/f0/models/crepe-consp/{taxon}/all.pt" for taxon in finals]

    def training(self, section: str, *leave_out: str) -> Params:
        not_for_training = {"decoder", "checkpoint", "final_model", "grouped_folds", *leave_out}
        return {**getattr(self.f0, section).model_dump(exclude=not_for_training), "seed": self.study.seed}

    # Tracking and scoring. ``run`` is the name of a Run.

    def runs(self, taxon: str) -> list[Run]:
        return [run for tracker in self.trackers.values() for run in runs_of(tracker, self.taxa[taxon], self.f0)]

    def tracking(self, run: str, taxon: str) -> Params:
        tracker = self.trackers[tracker_of(run)]
        (setting,) = (candidate for candidate in self.runs(taxon) if candidate.name == run)
        needs_no_slowdown = tracker.use == "biopitch" or tracker.contours
        has_folds = tracker.use == "crepe-consp"
        return Tracking(
            **self._scale(taxon, 1 if needs_no_slowdown else setting.slowdown).model_dump(),
            **tracker.model_dump(include={"use", "model", "function", "contours"}),
            taxon=taxon,
            options=self.f0.options_of(tracker) | ({"floor_hz": setting.floor_hz} if setting.floor_hz else {}),
            resample_hz=self.taxa[taxon].resample_hz if tracker.use in _HEAR_ANY_RATE else None,
            folds=self.f0.crepe.folds if has_folds else None,
            seed=self.study.seed if has_folds else 0,
            version=digest([(file, stamp(file)) for file in _files_of(tracker)]),
        ).model_dump()

    def tracker_code(self, run: str) -> list[str]:
        entry = self.trackers[tracker_of(run)]
        return library("track_calls", *registry.sources_of(entry.use or entry.model))

    def needs_torch(self, run: str) -> bool:
        entry = self.trackers[tracker_of(run)]
        return bool(entry.model or (entry.use and "torch" in registry.TRACKERS[entry.use].packages))

    def environment(self, run: str) -> str:
        use = self.trackers[tracker_of(run)].use
        return "neural" if self.needs_torch(run) or (use and registry.TRACKERS[use].packages) else "core"

    @property
    def reference(self) -> str:
        """The tracker that the others are compared with: the config's, or else the first that is installed."""
        return self.f0.reference if self.f0.reference in self.trackers else next(iter(self.trackers), "")

    def scoring(self, taxon: str) -> Params:
        how = Scoring(pooled=self.f0.threshold == "pooled", paper_voicing=self.f0.paper_voicing, seed=self.study.seed)
        return {"runs": [run.model_dump() for run in self.runs(taxon)], "scoring": how.model_dump()}

    # Call finding

    def searching(self, name: str) -> Params:
        taxon = self.boxed_taxa[name]
        search = taxon.model_dump(include={"fmin", "fmax"}) | self.finding.model_dump(
            include={"min_overlap", "examples"}
        )
        return {
            **_reading(taxon),
            "where": self.boxes[name].where(manifest=True),
            "files": self.boxes[name].fingerprints,
            "pattern": taxon.group_pattern,
            "search": {**search, "seed": self.study.seed},
        }

    # The FM study

    @property
    def tables(self) -> list[str]:
        """The datasets whose features are ready made."""
        return [name for name in self.datasets if name not in self.songs]

    @property
    def classified(self) -> list[str]:
        return [name for name in self.datasets if self.fm.classify is None or name in self.fm.classify]

    def measuring(self, dataset: str, shard: str) -> Params:
        degradations = {**self.fm.degradations.model_dump(), "seed": self.study.seed}
        return {
            "where": self.songs[dataset].where(),
            "files": self.songs[dataset].fingerprints[shard],
            "methods": self.fm.methods,
            "analysis": self.fm.analysis.model_dump(),
            "degradations": degradations if dataset in self.fm.robustness else None,
            "time_expansion": self.datasets[dataset].time_expansion,
        }

    def feature_parts(self, dataset: str) -> list[str]:
        if dataset not in self.songs:
            return [f"{self.results}/fm/{dataset}/table.parquet"]
        return [f"{self.results}/fm/{dataset}/shards/{shard}.parquet" for shard in self.songs[dataset].shards]
