"""Write one dataset's features with species and recordists."""

from _job import settings, snakemake

from biopitch.io.output import read_parquets, write_parquet
from biopitch.study.fm.datasets import with_species
from biopitch.study.planning.sources import locate

features = read_parquets(snakemake.input.parts).sort_values("file", kind="stable", ignore_index=True)
if settings:
    features = with_species(features, *locate(settings))
write_parquet(snakemake.output.features, features.assign(dataset=snakemake.wildcards.dataset))
