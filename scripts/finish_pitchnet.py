"""Round the biopitch tracker's weights, and learn its reliability."""

from pathlib import Path

from _job import settings, snakemake

from biopitch.training.pitchnet.judging import learn_reliability
from biopitch.training.pitchnet.train import round_weights

rounded = Path(snakemake.output.weights)
round_weights(Path(snakemake.input.weights), rounded, settings["seed"])
learn_reliability(rounded.parent, settings["judged_calls"], settings["seed"])
