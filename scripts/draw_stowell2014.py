"""Draw the FM paper's figures and tables."""

from pathlib import Path

from _job import settings, snakemake

from biopitch.analysis.fm.settings import Analysis
from biopitch.study.figures.gallery import Gallery
from biopitch.study.figures.names import STOWELL
from biopitch.study.figures.stowell2014 import FmFiles, Songs, draw
from biopitch.study.planning.sources import locate

files = FmFiles(**{name: snakemake.input[name] for name in FmFiles._fields})
songs = {name: Songs(locate(where)[0], settings["time_expansion"][name]) for name, where in settings["where"].items()}

gallery = Gallery(Path("results", snakemake.wildcards.study), STOWELL, synthetic=settings["synthetic"])
draw(gallery, files, songs, Analysis(**settings["analysis"]), grouped=settings["grouped"])
gallery.save(snakemake.output.gallery)
