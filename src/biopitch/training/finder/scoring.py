"""Learn ``score``: search synthetic scenes, and fit a model to which of the proposed sounds were calls."""

from pathlib import Path

import numpy as np

from biopitch.analysis.finding.finder import proposals
from biopitch.analysis.finding.found import FoundCall
from biopitch.analysis.finding.scores import with_evidence
from biopitch.core.arrays import Floats
from biopitch.core.box import EVERY_FREQUENCY
from biopitch.dsp.front_end import analyse
from biopitch.training.finder.batches import numbered_scene
from biopitch.training.perceptron import fit_perceptron, save_perceptron
from biopitch.training.scenes.field import FieldScene

_UNSEEN = 10**7  # the scenes from this number on are in no batch of the network's training
_LEAST_OVERLAP = 1 / 3  # of their union, in time
_MOST_PER_SCENE = 25  # sounds, so that dense song does not drown the lone calls


def certainty_of(found: FoundCall, scene: FieldScene) -> float:
    """The chance that a person would have marked a call in that place."""
    begin, end = (time_s / scene.scale.hop_s for time_s in (found.box.begin_s, found.box.end_s))
    certainty = 0.0
    for call in scene.calls:
        if min(end, call.end) - max(begin, call.begin) > _LEAST_OVERLAP * (max(end, call.end) - min(begin, call.begin)):
            low_hz, high_hz = scene.scale.hz_at(np.array(call.band))
            certainty = max(certainty, call.certainty * (low_hz < found.core.high_hz and found.core.low_hz < high_hz))
    return certainty


def judged_sounds(model: Path, n_scenes: int, seed: int) -> tuple[Floats, Floats]:
    """The evidence on sounds that the network proposes, and the chance that each is a call."""
    evidence, certainties = [], []
    for number in range(n_scenes):
        scene = numbered_scene(seed, _UNSEEN + number)
        sounds = list(with_evidence(proposals(analyse(scene.sound, scene.scale), EVERY_FREQUENCY, model)))
        for found, its_evidence in sounds[:: 1 + len(sounds) // _MOST_PER_SCENE]:
            evidence.append(its_evidence)
            certainties.append(certainty_of(found, scene))
    return np.array(evidence, float), np.array(certainties)


def learn_scores(model: Path, n_scenes: int, seed: int) -> None:
    """Write ``scores.json`` beside the ``weights.onnx`` in the folder ``model``."""
    save_perceptron(model / "scores.json", fit_perceptron(*judged_sounds(model, n_scenes, seed), seed))
