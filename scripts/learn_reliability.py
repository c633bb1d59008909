"""Learn the biopitch tracker's reliability."""

from pathlib import Path

from _job import settings, snakemake

from biopitch.training.pitchnet.judging import learn_reliability

learn_reliability(Path(snakemake.input.weights).parent, settings["judged_calls"], settings["seed"])
