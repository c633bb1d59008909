"""Fetch one sample of Xeno-canto."""

from pathlib import Path

from _job import settings, snakemake

from biopitch.io.files import digest
from biopitch.io.output import write_csv
from biopitch.io.tables import key_of
from biopitch.study.config.fm import FeatureTable, XenoCanto
from biopitch.study.config.services import Services
from biopitch.study.download.xeno_canto import fetch_sample, numbers_in, read_sample
from biopitch.study.fm.datasets import open_table, table_path
from biopitch.study.planning.sources import write_receipt

services = Services(**snakemake.config.get("services", {}))
request = XenoCanto(**settings["request"])
if settings["table"]:
    layout = FeatureTable(**settings["table"]["layout"])
    path = table_path(layout, snakemake.input.files)
    request.numbers = numbers_in(open_table(path, layout.file_column).text(key_of(layout.file_column)), path.name)
# Another request is another sample, in a folder of its own.
identity = read_sample(Path(request.sample)).to_dict("list") if request.sample else request.model_dump()
folder = Path(settings["downloads"], "xeno-canto", f"{snakemake.wildcards.dataset}-{digest(identity)[:8]}")
write_csv(snakemake.output.sample, fetch_sample(request, folder, services))
write_receipt(snakemake.output.receipt, folder, annotated=False, manifest=folder / "sample.csv")
