"""Write a study's config from a look at its recordings, or at the reviewed calls of an output folder."""

import re
import shutil
from pathlib import Path
from typing import NotRequired, TypedDict

import numpy as np
import yaml

from biopitch.analysis.measures.call import measure
from biopitch.core.box import Box
from biopitch.core.errors import InputError
from biopitch.core.hints import Hints
from biopitch.io.calls import Call
from biopitch.io.files import write_text
from biopitch.io.tables import read_table
from biopitch.results.contour_table import CONTOURS
from biopitch.results.folder import CALLS, Results
from biopitch.study.f0.dataset import read_calls
from biopitch.study.reviewed import reviewed_rows, write_labels
from biopitch.trackers import registry
from biopitch.trackers.runner import track
from biopitch.workflow.shards import Folder, split

_SAMPLED_FILES = 40  # read at a time
_SAMPLED_CALLS = 12  # enough for a median
_SLOWED_F0_HZ = 500  # the middle of the range that trackers of music and speech were made for
_READY_MADE = ("biopitch", "praat", "pyin", "swift-f0", "crepe-music")
_HEADER = """\
# Run from the folder where it was written: biopitch run --cores 2 --configfile FILE
# window_ms and slowdown were derived from the audio. Add crepe-consp to the trackers to fine-tune.
# To give each tracker its best, list that slowdown with two and four times it, as in [5, 10, 20].
"""


class TaxonEntry(TypedDict):
    name: str
    path: str
    window_ms: float
    step: float
    slowdown: float
    annotations: NotRequired[str]
    labels_from: NotRequired[list[str]]


def _name(folder: Path) -> str:
    return re.sub(r"[^\w-]+", "_", folder.resolve().name).strip("_-")[:60] or "study"


def _sample_calls(files: Folder) -> list[Call]:
    """A dozen calls or so: labelled ones, if there are any."""
    calls: list[Call] = []
    for shard in split(dict.fromkeys(files.audio, 0), _SAMPLED_FILES, 0):
        calls += [call for call in read_calls(files, shard) if call.status != "failed"]
        if sum(call.status == "ok" for call in calls) >= _SAMPLED_CALLS or (calls and not files.annotations):
            break
    calls = [call for call in calls if call.status == "ok"] or calls
    return calls[:: 1 + len(calls) // _SAMPLED_CALLS]


def _taxon(folder: Path, annotations: Path | None) -> tuple[TaxonEntry, bool]:
    """The entry for one folder, and whether it has contours. Scales come from the audio, never from the labels."""
    calls = _sample_calls(Folder(folder, annotations or folder))
    tracker = registry.load("biopitch")
    pitched = []
    for call in calls:
        sound = call.sound()
        box = Box(0, sound.duration_s)
        measures = measure(sound, box, track(tracker, sound, box, Hints()).voice.contour)
        if np.isfinite(measures.f0_median_hz):
            pitched.append(measures)
    if not pitched:
        raise InputError(f"{folder}: no readable recording with a pitched sound, so no window can be derived")
    window_ms = np.median([measures.window_ms for measures in pitched])
    slowdown = np.median([measures.f0_median_hz for measures in pitched]) / _SLOWED_F0_HZ
    entry = TaxonEntry(
        name=_name(folder),
        path=folder.as_posix(),
        window_ms=float(f"{window_ms:.2g}"),
        step=0.25,
        slowdown=float(f"{slowdown:.1g}"),
    )
    if annotations:
        entry["annotations"] = annotations.as_posix()
    return entry, any(call.status == "ok" for call in calls)


def _subfolders(folder: Path, annotations: Path | None) -> list[str]:
    """Those that are each a taxon; none if the whole folder is one."""
    audio = Folder(folder).audio
    if not audio:
        raise InputError(f"no audio in {folder}")
    if annotations and not annotations.is_dir():
        raise InputError(f"no such folder: {annotations}")
    if not all("/" in file for file in audio):
        return []
    tops = sorted({file.partition("/")[0] for file in audio})
    # A folder of annotations that does not mirror the subfolders belongs to one taxon.
    return tops if not annotations or any((annotations / top).is_dir() for top in tops) else []


def _benchmark(taxa: list[TaxonEntry], manifest: Path, *, labelled: bool) -> dict[str, object]:
    installed = [name for name in _READY_MADE if not registry.missing(name)]
    section: dict[str, object] = {"taxa": taxa, "trackers": installed if labelled else ["biopitch"]}
    if manifest.exists() and read_table(manifest, "file").find("group") is not None:
        section["manifest"] = manifest.as_posix()
    return section


def _as_yaml(config: dict[str, object]) -> str:
    return yaml.safe_dump(config, sort_keys=False, default_flow_style=None, allow_unicode=True, width=200)


def study_config(folder: Path, annotations: Path | None) -> str:
    """A taxon per subfolder, or one for the whole folder if it holds audio itself."""
    subfolders = _subfolders(folder, annotations)
    taxa: list[TaxonEntry] = []
    any_labelled = False
    for top in subfolders or [""]:
        has_own = annotations and (annotations / top).is_dir()
        taxon, labelled = _taxon(folder / top, annotations / top if annotations and has_own else None)
        if any(earlier["name"].lower() == taxon["name"].lower() for earlier in taxa):
            taxon["name"] += f"_{len(taxa)}"
        taxa.append(taxon)
        any_labelled |= labelled
    manifest = folder / "manifest.csv"
    config: dict[str, object] = {"name": _name(folder), "f0": _benchmark(taxa, manifest, labelled=any_labelled)}
    if len(subfolders) > 1 and not any_labelled:  # a folder of species, as the FM study takes
        dataset = {"name": _name(folder), "path": folder.as_posix()}
        config["fm"] = {"datasets": [dataset | ({"manifest": manifest.as_posix()} if manifest.exists() else {})]}
    return _HEADER + _as_yaml(config)


def _from_reviewed(results: Results, out: Path) -> str:
    """Write the reviewed calls into a new folder beside ``out``, and the config. Returns what to tell the user."""
    folder = out.with_name(f"{out.stem}-calls")
    if folder.exists():
        raise InputError(f"{folder} exists; choose another --out")
    try:
        labels = write_labels(results, folder)
        taxon, _ = _taxon(folder, None)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    taxon["name"] = _name(results.folder)
    taxon["labels_from"] = labels.began_from
    manifest = folder / "manifest.csv"
    advice = f"Each recording is a group. If several are of one animal, say so under `group` in {manifest.name}."
    config = _as_yaml({"name": taxon["name"], "f0": _benchmark([taxon], manifest, labelled=True)})
    write_text(out, f"{_HEADER}# {advice}\n{config}")
    left_out = f", leaving out {labels.n_without_pitch} without a pitch" if labels.n_without_pitch else ""
    return (
        f"Copied {labels.n_accepted} accepted and {labels.n_corrected} corrected calls to {folder}{left_out}. {advice}"
    )


def write_study(folder: Path, annotations: Path | None, out: Path, recordings: Path | None = None) -> list[str]:
    """Write the config ``out``, and return the lines to tell the user.

    ``folder`` holds recordings, or is an output folder of ``biopitch track`` whose audio may lie in ``recordings``.
    """
    if out.exists():
        raise InputError(f"{out} exists; choose another --out")
    written = f"Wrote {out}. Run it with: biopitch run --configfile {out}"
    if (folder / CALLS).is_file() and (folder / CONTOURS).is_file() and not annotations:
        results = Results.open(folder, recordings)
        if reviewed_rows(results) or not Folder(folder).audio:
            return [_from_reviewed(results, out), written]
    write_text(out, study_config(folder, annotations))
    return [written]
