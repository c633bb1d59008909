"""Write one shard's calls."""

from _job import settings, snakemake

from biopitch.f0.calls import to_table
from biopitch.f0.dataset import read_calls
from biopitch.output import write_parquet
from biopitch.shards import Folder
from biopitch.workflow.sources import locate

root, _ = locate(settings["where"])
calls = []
if root:
    folder = Folder(root, settings["where"]["annotations"] or root)
    calls = read_calls(folder, snakemake.wildcards.shard, settings["time_expansion"])
write_parquet(snakemake.output.calls, to_table(calls))
