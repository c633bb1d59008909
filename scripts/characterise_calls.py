"""Write one shard's measures and histograms."""

from _job import settings, snakemake

from biopitch.io.calls import readable_calls
from biopitch.io.output import write_parquet
from biopitch.study.f0.distributions import describe_calls

calls = (call for _, call in readable_calls(snakemake.input.calls) if call.status == "ok")
measures, histograms = describe_calls(calls, **settings)
write_parquet(snakemake.output.measures, measures.assign(taxon=snakemake.wildcards.taxon))
write_parquet(snakemake.output.histograms, histograms.assign(taxon=snakemake.wildcards.taxon))
