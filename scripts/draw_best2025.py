"""Draw the F0 paper's figures and tables."""

from pathlib import Path

from _job import settings, snakemake

from biopitch.study.figures.best2025 import draw
from biopitch.study.figures.gallery import Gallery

gallery = Gallery(Path("results", snakemake.wildcards.study), synthetic=settings["synthetic"])
draw(gallery, dict(snakemake.input.items()), settings)
gallery.save(snakemake.output.gallery, "Fundamental frequency, after Best et al. 2025")
