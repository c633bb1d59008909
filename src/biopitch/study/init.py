"""Write a study's config from a look at its recordings."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from biopitch.analysis.measures.contour import measure_contour, window_for
from biopitch.core.errors import InputError
from biopitch.io.shards import Folder, split
from biopitch.io.tables import read_table
from biopitch.study.f0.dataset import read_calls
from biopitch.trackers import registry
from biopitch.trackers.pitchnet.contour import trace_samples

_SAMPLED_FILES, _SAMPLED_CALLS = 40, 12
_SLOWED_F0_HZ = 500


def _name(folder: Path) -> str:
    return re.sub(r"[^\w-]+", "_", folder.resolve().name).strip("_-")[:60] or "study"


def _taxon(folder: Path, annotations: Path | None) -> tuple[dict[str, Any], bool]:
    """The entry for one folder, and whether it has contours. Scales come from the audio, never from the labels."""
    files = Folder(folder, annotations or folder)
    calls = []
    for shard in split(dict.fromkeys(files.audio, 0), _SAMPLED_FILES, 0):
        calls += [call for call in read_calls(files, shard) if call.status != "failed"]
        if sum(call.status == "ok" for call in calls) >= _SAMPLED_CALLS or (calls and not files.annotations):
            break
    labelled = [call for call in calls if call.status == "ok"]
    calls = labelled or calls
    traced = (trace_samples(call.samples(), call.rate) for call in calls[:: 1 + len(calls) // _SAMPLED_CALLS])
    found = [measures for contour in traced if (measures := measure_contour(contour.estimate))]
    if not found:
        raise InputError(f"{folder}: no readable recording with a pitched sound, so no window can be derived")
    entry = {
        "name": _name(folder),
        "path": str(folder),
        "window_ms": float(f"{1000 * np.median([window_for(measures) for measures in found]):.2g}"),
        "step": 0.25,
        "slowdown": float(f"{np.median([measures['f0_median_hz'] for measures in found]) / _SLOWED_F0_HZ:.1g}"),
    }
    return entry | ({"annotations": str(annotations)} if annotations else {}), bool(labelled)


def study_config(folder: Path, annotations: Path | None) -> str:
    """A taxon per subfolder, or one for the whole folder if it holds audio itself."""
    audio = Folder(folder).audio
    if not audio or (annotations and not annotations.is_dir()):
        raise InputError(f"no such folder: {annotations}" if audio else f"no audio in {folder}")
    tops = sorted({file.partition("/")[0] for file in audio}) if all("/" in file for file in audio) else []
    # A folder of annotations that does not mirror the subfolders belongs to one taxon.
    tops = tops if not annotations or any((annotations / top).is_dir() for top in tops) else []
    taxa = [
        _taxon(folder / top, annotations / top if annotations and (annotations / top).is_dir() else None)
        for top in tops or [""]
    ]
    for number, (taxon, _) in enumerate(taxa):
        taxon["name"] += (
            f"_{number}" if any(t["name"].lower() == taxon["name"].lower() for t, _ in taxa[:number]) else ""
        )
    ready = [name for name in ("biopitch", "praat", "pyin", "swift-f0", "crepe-music") if not registry.missing(name)]
    config: dict[str, Any] = {"name": _name(folder), "f0": {"taxa": [taxon for taxon, _ in taxa], "trackers": ready}}
    manifest = folder / "manifest.csv"
    if manifest.exists() and read_table(manifest, "file").find("group") is not None:
        config["f0"]["manifest"] = str(manifest)
    if not any(labelled for _, labelled in taxa):
        config["f0"]["trackers"] = ["biopitch"]
        if len(tops) > 1:
            dataset = {"name": _name(folder), "path": str(folder)} | (
                {"manifest": str(manifest)} if manifest.exists() else {}
            )
            config["fm"] = {"datasets": [dataset]}
    header = (
        "# Run from the folder where it was written: biopitch run --cores 2 --configfile FILE\n"
        "# window_ms and slowdown were derived from the audio. Add crepe-consp to the trackers to fine-tune.\n"
    )
    return header + yaml.safe_dump(config, sort_keys=False, default_flow_style=None, allow_unicode=True, width=200)
