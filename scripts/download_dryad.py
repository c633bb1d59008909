"""Fetch and unpack the deposit, and list its folders."""

from pathlib import Path

from _job import settings, snakemake

from biopitch.io.files import find_files, write_json
from biopitch.study.config.study import Services
from biopitch.study.download.archives import SUFFIXES, audio_folders, unpack
from biopitch.study.download.client import safe_name
from biopitch.study.download.dryad import download_dataset

network = Services(**snakemake.config.get("services", {})).model_dump()
home = Path(settings["downloads"], "dryad", safe_name(settings["doi"]))
if by_hand := settings["archives"]:
    archives, roots = [Path(by_hand, file) for file in find_files(by_hand, SUFFIXES)], [Path(by_hand)]
else:
    archives, roots = download_dataset(settings["doi"], home, network), []
roots += unpack(archives, home / "unpacked")
write_json(snakemake.output.folders, {"folders": audio_folders(roots), "archives": [path.name for path in archives]})
