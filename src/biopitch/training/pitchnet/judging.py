"""Learn ``reliability``: track synthetic calls as a user would, and fit a model to how right the contours were."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.ndimage import binary_dilation, binary_erosion

from biopitch.core.arrays import Floats, runs
from biopitch.core.box import Box
from biopitch.core.hints import Hints
from biopitch.core.sound import Sound
from biopitch.trackers.pitchnet.frames import Frames
from biopitch.trackers.pitchnet.reliability import predictors_of
from biopitch.trackers.pitchnet.tracker import track_frames
from biopitch.training.perceptron import fit_perceptron, save_perceptron
from biopitch.training.scenes.close_up import Label, Scene, random_scene
from biopitch.training.scenes.draws import chance, log_uniform

_RATE = 32_000  # so that a hop is a songbird's 1 ms
_SCENE_HOPS = 256
_HOP = 32
_VISIBLE_DB = 6  # nobody would box a note that stands less far above the noise
_PENALTY = 3e-3  # on squared weights; with less, two fits disagree by 0.2 on songs of many notes
_CALL_RANGE_DB = 20  # what fades further than this below its peak is no longer the call


class _Boxed(NamedTuple):
    box: Box
    core: slice  # the hops of the notes that it was drawn around


def _draw_box(rng: Generator, scene: Scene) -> _Boxed:
    """Around one or a few audible notes of the first voice, tightly or loosely; anywhere if it has none."""
    notes = runs(np.isfinite(scene.labels[0].f0)) if scene.labels else []
    notes = [note for note in notes if scene.labels[0].snr_db[slice(*note)].max() > _VISIBLE_DB]
    if not notes:
        start = int(rng.integers(_SCENE_HOPS // 2))
        stop = start + int(rng.integers(30, _SCENE_HOPS // 2))
        return _Boxed(Box(start * _HOP / _RATE, stop * _HOP / _RATE), slice(start, stop))
    first = int(rng.integers(len(notes)))
    last = first if chance(rng, 0.7) else min(len(notes) - 1, first + int(rng.integers(1, 6)))
    start, stop = notes[first][0], notes[last][1]
    before, after = (1 + (stop - start) * log_uniform(rng, 0.02, 0.6) for _ in range(2))
    box = Box(max(0, start - before) * _HOP / _RATE, min(_SCENE_HOPS, stop + after) * _HOP / _RATE)
    if chance(rng, 0.6):
        f0_hz = scene.labels[0].f0[start:stop] * _RATE / _HOP
        room_above = log_uniform(rng, 1, 1.4) if chance(rng, 0.5) else rng.uniform(2, 6)
        low_hz, high_hz = np.nanmin(f0_hz) / log_uniform(rng, 1, 1.5), min(_RATE / 2, np.nanmax(f0_hz) * room_above)
        box = replace(box, low_hz=low_hz, high_hz=high_hz)
    return _Boxed(box, slice(start, stop))


def _could_be_meant(label: Label, boxed: _Boxed) -> bool:
    """Whether a box fits this voice too. Following it is then no error that a tracker could know of."""
    f0_hz = label.f0[boxed.core] * _RATE / _HOP
    outside = (f0_hz < boxed.box.low_hz) | (f0_hz > boxed.box.high_hz)
    return bool(np.mean(np.isfinite(f0_hz) & ~outside) > 0.3)


def share_right(frames: Frames, label: Label, core: slice) -> float:
    """Of the frames in which the call sounds or the contour is voiced, the share that is within 50 cents."""
    hops = frames.each.time_s * _RATE / _HOP
    f0 = np.interp(hops, np.arange(len(label.f0)), label.f0) * _RATE / _HOP
    snr_db = np.interp(hops, np.arange(len(label.f0)), label.snr_db)
    sounds = np.isfinite(f0)
    right = frames.voiced & (np.abs(np.log2(frames.each.f0_hz / f0)) < 1 / 24)
    is_call = (hops >= core.start) & (hops < core.stop) & (snr_db > label.snr_db[core].max() - _CALL_RANGE_DB)
    # Where a note begins or ends is uncertain by a frame, which is no error of pitch.
    missed = binary_erosion(sounds) & is_call & ~frames.voiced
    wrong = frames.voiced & ~right & (sounds | ~binary_dilation(sounds, iterations=2))
    return float(right.sum() / max(1, (right | missed | wrong).sum()))


def judged_calls(model: Path, n_calls: int, seed: int) -> tuple[Floats, Floats]:
    """The predictors of each synthetic call that got a contour, and the share of it that was right."""
    predictors, shares = [], []
    for number in range(n_calls):
        rng = np.random.default_rng([seed, number, 1])  # no batch of the network's training has this seed
        scene = random_scene(rng, _SCENE_HOPS, _HOP)
        boxed = _draw_box(rng, scene)
        frames, others = track_frames(Sound.from_samples(scene.samples, _RATE), boxed.box, Hints(), model)[0]
        if frames.voiced.any():
            meant = [*scene.labels[:1], *(label for label in scene.labels[1:] if _could_be_meant(label, boxed))]
            predictors.append(predictors_of(frames, others))
            shares.append(max((share_right(frames, label, boxed.core) for label in meant), default=0.0))
    return np.array(predictors), np.array(shares)


def learn_reliability(model: Path, n_calls: int, seed: int) -> None:
    """Write ``reliability.json`` beside the ``weights.onnx`` in the folder ``model``."""
    save_perceptron(model / "reliability.json", fit_perceptron(*judged_calls(model, n_calls, seed), seed, _PENALTY))
