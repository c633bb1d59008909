"""Fetch one sample of Xeno-canto."""

from pathlib import Path

from _job import settings, snakemake

from biopitch.io.files import digest, read_json
from biopitch.io.output import write_csv
from biopitch.io.tables import key_of
from biopitch.study.config.study import Services
from biopitch.study.download.figshare import pick
from biopitch.study.download.xeno_canto import fetch_sample, numbers_in, read_sample
from biopitch.study.fm.datasets import open_table
from biopitch.study.workflow.sources import write_receipt

network = Services(**snakemake.config.get("services", {})).model_dump()
request = dict(settings["request"])
if layout := settings["table"]:
    path = Path(layout["path"] or pick(layout["figshare"], read_json(snakemake.input.files[0])))
    request["numbers"] = numbers_in(
        open_table(path, layout["file_column"]).text(key_of(layout["file_column"])), path.name
    )
# Another request is another sample, in a folder of its own.
identity = read_sample(Path(request["sample"])).to_dict("list") if request["sample"] else request
folder = Path(settings["downloads"], "xeno-canto", f"{snakemake.wildcards.dataset}-{digest(identity)[:8]}")
write_csv(snakemake.output.sample, fetch_sample(request, folder, network))
write_receipt(snakemake.output.receipt, folder, annotated=False, manifest=folder / "sample.csv")
