"""Note where the deposit holds one taxon."""

from pathlib import Path

from _job import settings, snakemake

from biopitch.core.errors import InputError
from biopitch.io.files import read_json
from biopitch.study.download.archives import find_taxon
from biopitch.study.workflow.sources import write_receipt

deposit, name = read_json(snakemake.input.folders), snakemake.wildcards.taxon
folder = find_taxon(name, deposit["folders"])
if not folder and not settings["optional"]:
    found = ", ".join(sorted({Path(path).name for path in deposit["folders"]})[:60])
    raise InputError(f"no folder of audio is named {name} in {deposit['archives']}; they hold: {found}")
write_receipt(snakemake.output.receipt, folder, annotated=True)
