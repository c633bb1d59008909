"""Round the call finder's weights, and learn its scores."""

from pathlib import Path

from _job import settings, snakemake

from biopitch.training.finder.scoring import learn_scores
from biopitch.training.finder.train import round_weights

rounded = Path(snakemake.output.weights)
round_weights(Path(snakemake.input.weights), rounded, settings["seed"])
learn_scores(rounded.parent, settings["judged_scenes"], settings["seed"])
