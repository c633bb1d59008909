"""Draw those of the F0 paper's figures and tables that its published scores allow."""

from pathlib import Path

from _job import settings, snakemake

from biopitch.io.output import read_result
from biopitch.study.config.f0 import F0
from biopitch.study.download.problems import read_problems
from biopitch.study.figures.best2025_published import draw
from biopitch.study.figures.gallery import Gallery
from biopitch.study.figures.names import BEST

gallery = Gallery(Path("results", snakemake.wildcards.study), BEST)
draw(gallery, read_result(snakemake.input.scores), F0(**settings["f0"]), read_problems([snakemake.input.receipt]))
gallery.save(snakemake.output.gallery)
