"""CPU time of one step of training pesto-bio, at the default batch size: python benchmarks/pesto_training.py"""

import tempfile
from pathlib import Path

import yaml
from runs import biopitch

FEW_STEPS, MORE_STEPS = 10, 60  # the difference leaves out starting up and calibrating


def training_cpu_s(steps: int) -> float:
    taxon = {"name": "howls", "source": "synthetic", "window_ms": 48, "step": 0.125}
    config = {"name": "steps", "f0": {"taxa": [taxon], "trackers": ["pesto-bio"], "pesto": {"max_steps": steps}}}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "study.yaml").write_text(yaml.safe_dump(config))
        model = "results/steps/f0/models/pesto-bio/howls.ckpt"
        return biopitch(Path(folder), "run", model, "--cores", "1", "--configfile", "study.yaml").cpu_s


few_s = training_cpu_s(FEW_STEPS)
print(f"{(training_cpu_s(MORE_STEPS) - few_s) / (MORE_STEPS - FEW_STEPS):.2f} s a step")
