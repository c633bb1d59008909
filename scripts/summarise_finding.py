"""Write the tables and figures of call finding."""

from pathlib import Path

from _job import settings, snakemake

from biopitch.io.output import concat, read_parquets, write_csv
from biopitch.study.figures.finding import draw
from biopitch.study.figures.gallery import Gallery
from biopitch.study.figures.names import FINDING
from biopitch.study.finding.recordings import PROBLEM_COLUMNS
from biopitch.study.finding.scoring import CALL_COLUMNS, failures, summarise

recordings = read_parquets(snakemake.input.recordings)
calls = read_parquets(snakemake.input.calls)[["taxon", *CALL_COLUMNS]]
problems = concat([read_parquets(snakemake.input.problems), failures(recordings)])[["taxon", *PROBLEM_COLUMNS]]
scores = summarise(recordings)
for name, table in {"scores": scores, "calls": calls, "problems": problems}.items():
    write_csv(snakemake.output[name], table)

gallery = Gallery(Path("results", snakemake.wildcards.study), FINDING, synthetic=settings["synthetic"])
draw(gallery, scores, calls, recordings, problems, settings["seed"])
gallery.save(snakemake.output.gallery)
