"""Draw the F0 paper's figures and tables."""

from pathlib import Path

from _job import settings, snakemake

from biopitch.study.config.f0 import F0
from biopitch.study.figures.best2025 import F0Files, draw
from biopitch.study.figures.gallery import Gallery
from biopitch.study.figures.names import BEST

inputs = dict(snakemake.input.items())
for name in ("call_scores", "indexes"):
    inputs[name] = dict(zip(settings["taxa"], inputs[name], strict=True))
f0 = F0(**settings["f0"])

results = Path("results", snakemake.wildcards.study)
gallery = Gallery(results, BEST, synthetic=any(taxon.is_synthetic for taxon in f0.taxa))
draw(gallery, F0Files(**{name: inputs[name] for name in F0Files._fields}), f0, settings["seed"])
gallery.save(snakemake.output.gallery)
