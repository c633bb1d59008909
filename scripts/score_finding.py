"""Find the calls in one taxon's recordings, and pair them with its boxes."""

from _job import settings, snakemake

from biopitch.io.annotations.options import TableOptions
from biopitch.io.output import write_parquet
from biopitch.study.finding.recordings import read_boxed
from biopitch.study.finding.scoring import Search, search_recordings
from biopitch.study.planning.sources import locate
from biopitch.workflow.shards import Folder

root, manifest = locate(settings["where"])
folder = Folder(root, settings["where"]["annotations"] or root)
options = TableOptions(**settings["tables"])
recordings, problems = read_boxed(folder, manifest, settings["pattern"], settings["time_expansion"], options)
counts, calls = search_recordings(recordings, Search(**settings["search"]))
for name, table in {"recordings": counts, "calls": calls, "problems": problems}.items():
    write_parquet(snakemake.output[name], table.assign(taxon=snakemake.wildcards.taxon))
