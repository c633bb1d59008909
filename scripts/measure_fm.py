"""Write the FM features of one shard's recordings."""

import pandas as pd
from _job import settings, snakemake

from biopitch.analysis.fm.recordings import COLUMNS, measure
from biopitch.analysis.fm.settings import Analysis
from biopitch.io.output import write_parquet
from biopitch.study.planning.sources import locate
from biopitch.workflow.shards import Folder

folder, analysis, rows = Folder(locate(settings["where"])[0]), Analysis(**settings["analysis"]), []
options = {name: settings[name] for name in ("degradations", "time_expansion")}
for file in folder.audio_in(snakemake.wildcards.shard):
    rows += measure(folder.root / file, file, settings["methods"], analysis, **options)
write_parquet(snakemake.output.features, pd.DataFrame(rows, columns=[*COLUMNS, "degradation", "cpu_s"]))
