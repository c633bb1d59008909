"""Write a taxon's calls with their groups."""

from _job import settings, snakemake

from biopitch.io.output import write_parquet
from biopitch.study.groups import index_calls
from biopitch.study.planning.sources import locate

folder, manifest = locate(settings["where"])
index = index_calls(
    snakemake.input.calls, folder or "", manifest, settings["pattern"], grouped_folds=settings["grouped_folds"]
)
write_parquet(snakemake.output.index, index.assign(taxon=snakemake.wildcards.taxon))
