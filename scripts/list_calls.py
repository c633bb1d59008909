"""Write one shard's calls."""

from _job import settings, snakemake

from biopitch.io.annotations.options import TableOptions
from biopitch.io.calls import to_table
from biopitch.io.output import write_parquet
from biopitch.io.shards import Folder
from biopitch.study.f0.dataset import read_calls
from biopitch.study.workflow.sources import locate

root, _ = locate(settings["where"])
calls = []
if root:
    folder = Folder(root, settings["where"]["annotations"] or root)
    options = TableOptions(**settings.get("tables", {}))
    calls = read_calls(folder, snakemake.wildcards.shard, settings["time_expansion"], options)
write_parquet(snakemake.output.calls, to_table(calls))
