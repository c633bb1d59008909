"""Learn the call finder's scores."""

import shutil
from pathlib import Path

from _job import settings, snakemake

from biopitch.training.finder.scoring import learn_scores

weights = Path(shutil.copyfile(snakemake.input.weights, snakemake.output.weights))
learn_scores(weights.parent, settings["judged_scenes"], settings["seed"])
