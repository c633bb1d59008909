"""A study as the rules see it."""

from typing import Any

from biopitch.core.errors import InputError
from biopitch.io import manifest
from biopitch.io.files import ANNOTATION_SUFFIXES, AUDIO_SUFFIXES, digest, find_files, printable, stamp
from biopitch.io.pipeline import library
from biopitch.study.config.f0 import F0, Taxon
from biopitch.study.config.fm import Dataset, Fm
from biopitch.study.config.study import Study
from biopitch.study.workflow.sources import Source
from biopitch.trackers import registry

_FM_FILES_PER_CALL = 0.1  # a recording costs the FM study about what ten calls cost a tracker


class Plan:
    def __init__(self, study: Study, *, check_installed: bool = True) -> None:
        self.study, self.results = study, f"results/{study.name}"
        # An absent section stands in with its defaults, so that every rule can be defined.
        self.f0 = study.f0 or F0.model_construct(taxa=[], trackers=[])
        self.fm = study.fm or Fm.model_construct(datasets=[])
        self.taxa = {t.name: t for t in self.f0.taxa if t.path or t.source}
        self.datasets = {d.name: d for d in self.fm.datasets if d.path or d.source or d.table or d.xeno_canto}
        self.left_out = {
            t.name: command
            for t in self.f0.trackers
            if t.use and check_installed and (command := registry.missing(t.use))
        }
        self.trackers = {t.name: t for t in self.f0.trackers if t.name not in self.left_out}
        self.calls = {name: self._source(taxon) for name, taxon in self.taxa.items()}
        self.songs = {name: self._source(data) for name, data in self.datasets.items() if not data.table}

    def _source(self, item: Taxon | Dataset) -> Source:
        is_taxon = isinstance(item, Taxon)
        origin = item.source or "xeno-canto"
        return Source(
            path=item.path,
            receipt=None
            if item.path
            else f"{self.results}/data/{origin}-{'calls' if is_taxon else 'songs'}/{item.name}/receipt.json",
            manifest=item.manifest if isinstance(item, Dataset) else self.f0.manifest,
            annotations=item.annotations if isinstance(item, Taxon) else None,
            annotated=is_taxon,
            expected_files=item.expected_files,
            max_files=max(1, round(self.study.shard_files * (1 if is_taxon else _FM_FILES_PER_CALL))),
            max_bytes=round(self.study.shard_mb * 2**20),
        )

    def check_data(self) -> None:
        """Stop before any job if a folder holds no audio, or a manifest cannot be read."""
        sources = {
            **{f"f0.taxa: {n}": s for n, s in self.calls.items()},
            **{f"fm.datasets: {n}": s for n, s in self.songs.items()},
        }
        for key, source in sources.items():
            if source.path and not source.folder.audio:
                raise InputError(f"{key}: {source.path} holds no audio ({', '.join(sorted(AUDIO_SUFFIXES))})")
            for file in (*source.folder.audio, *source.folder.annotations) if source.path else ():
                if printable(file) != file:
                    raise InputError(f"{key}: the name of {printable(file)} is not UTF-8; rename it")
        if self.f0.manifest:
            manifest.check(self.f0.manifest, "group")
        for dataset in self.datasets.values():
            if dataset.manifest:
                manifest.check(dataset.manifest)

    @property
    def notices(self) -> list[str]:
        """What the study leaves out, and how to add it."""
        present = {*self.taxa, *self.datasets}
        absent = [item.name for item in self.study.collections.values() if item.name not in present]
        return [
            *(f"{name} is left out because it is not installed: {command}" for name, command in self.left_out.items()),
            *(f"{name} is absent. Name its folder under `folders` in the config to include it." for name in absent),
        ]

    def grid(self, taxon: str, *also: str) -> dict[str, Any]:
        return self.taxa[taxon].model_dump(include={"window_ms", "step", *also})

    def scales(self, *taxa: str) -> dict[str, dict[str, Any]]:
        return {taxon: self.grid(taxon, "slowdown") for taxon in taxa}

    def per_shard(self, pattern: str, taxon: str, **fields: str) -> list[str]:
        return [pattern.format(study=self.study.name, taxon=taxon, shard=s, **fields) for s in self.calls[taxon].shards]

    def teachers(self, taxon: str) -> list[str]:
        """The taxa that crepe-heterosp learns from for this target."""
        return [name for name in self.taxa if name not in (taxon, *self.taxa[taxon].exclude)]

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

    def training(self, section: str, *leave_out: str) -> dict[str, Any]:
        settings = getattr(self.f0, section).model_dump(exclude={"decoder", "checkpoint", "final_model", *leave_out})
        return {**settings, "seed": self.study.seed}

    def tracking(self, tracker: str, taxon: str) -> dict[str, Any]:
        """Everything that one tracker's frames for one taxon depend on, and no more."""
        entry = self.trackers[tracker]
        spec = {
            **entry.model_dump(include={"use", "model", "function", "contours"}),
            "options": self.f0.options_of(entry),
        }
        files = [entry.model] if entry.model else [entry.function.rpartition(":")[0]] if entry.function else []
        if entry.contours:
            files = [f"{entry.contours}/{file}" for file in find_files(entry.contours, ANNOTATION_SUFFIXES)]
        scale = {"slowdown": 1} if entry.use == "biopitch" or entry.contours else {}
        folds = {"folds": self.f0.crepe.folds, "seed": self.study.seed} if tracker == "crepe-consp" else {}
        version = digest([(file, stamp(file)) for file in files])
        return {"spec": spec, "taxon": self.grid(taxon, "name", "slowdown") | scale, "version": version, **folds}

    def tracker_code(self, tracker: str) -> list[str]:
        entry = self.trackers[tracker]
        if entry.use:
            known = registry.TRACKERS[entry.use]
            return library("track_calls", f"trackers.{known.module}", *(["trackers.saved"] if known.trained else []))
        return library("track_calls", *(("trackers.crepe", "trackers.pesto", "trackers.saved") if entry.model else ()))

    def needs_torch(self, tracker: str) -> bool:
        entry = self.trackers[tracker]
        return bool(entry.model or (entry.use and "torch" in registry.TRACKERS[entry.use].packages))

    def environment(self, tracker: str) -> str:
        use = self.trackers[tracker].use
        return "neural" if self.needs_torch(tracker) or (use and registry.TRACKERS[use].packages) else "core"

    @property
    def classified(self) -> list[str]:
        return [name for name in self.datasets if self.fm.classify is None or name in self.fm.classify]

    def measuring(self, dataset: str, shard: str) -> dict[str, Any]:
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
