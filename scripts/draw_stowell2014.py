"""Draw the FM paper's figures and tables."""

from pathlib import Path

from _job import settings, snakemake

from biopitch.study.figures.gallery import Gallery
from biopitch.study.figures.stowell2014 import draw
from biopitch.study.workflow.sources import locate

gallery = Gallery(Path("results", snakemake.wildcards.study), synthetic=settings["synthetic"])
folders = {name: locate(where)[0] for name, where in settings["where"].items()}
draw(gallery, dict(snakemake.input.items()), folders, settings)
gallery.save(snakemake.output.gallery, "Frequency modulation, after Stowell & Plumbley 2014")
