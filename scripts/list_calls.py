"""Write one shard's calls."""

from dataclasses import replace

from _job import settings, snakemake

from biopitch.core.reference import run_into_gaps
from biopitch.io.annotations.options import TableOptions
from biopitch.io.calls import to_table
from biopitch.io.output import write_parquet
from biopitch.study.f0.dataset import read_calls
from biopitch.study.planning.sources import locate
from biopitch.workflow.shards import Folder

root, _ = locate(settings["where"])
calls = []
if root:
    folder = Folder(root, settings["where"]["annotations"] or root)
    options = TableOptions(**settings["tables"])
    calls = read_calls(folder, snakemake.wildcards.shard, settings["time_expansion"], options)
if settings["paper_voicing"]:
    labels = (run_into_gaps(call.label_s, call.label_hz) for call in calls)
    calls = [replace(call, label_s=s, label_hz=hz) for call, (s, hz) in zip(calls, labels, strict=True)]
write_parquet(snakemake.output.calls, to_table(calls))
