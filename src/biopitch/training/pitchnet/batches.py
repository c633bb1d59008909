"""Cut scenes into the network's training examples."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from biopitch.core.arrays import Floats
from biopitch.trackers.pitchnet.features import BINS_PER_OCTAVE, GRID, Whitened, bin_frequencies
from biopitch.training.pitchnet.draws import chance
from biopitch.training.pitchnet.scenes import Label, Scene, random_scene

N_FRAMES = 80
_HOPS = (64, 16, 40, 24, 56, 32, 12, 48, 20, 32)  # each batch has one, in turn
_BIN_COUNTS = (96, 120, 144)  # the tracker shows the network only the octaves that hold sound
_SCENE_HOPS = (24, 48, 80, 96, 128, 160, 224)
_SCENE_SHARES = (0.02, 0.04, 0.16, 0.26, 0.28, 0.16, 0.08)
_EVEN_SHARE = 0.25  # of the scenes that polish a trained network
_TARGET_SPREAD = 0.5  # bins, or 25 cents
_INAUDIBLE_DB, _AUDIBLE_DB = -2, 7  # between these, a label counts for more and more
_STEEPEST = 6  # bins per hop; anything more is a leap


class Batch(NamedTuple):
    """Arrays by (clip, frame, bin)."""

    features: Floats  # with a last axis of channels
    voices: Floats  # each voice adds up to 1 over the bins of a frame
    slopes: Floats  # bins per hop, where there is a voice
    weights: Floats


def _choose_view(rng: Generator, scene: Scene, n_hops: int, centres: Floats, n_bins: int) -> tuple[range, slice]:
    """Frames and bins around a moment at which the first voice sounds."""
    first_voice = scene.labels[0].f0 if scene.labels else np.full(1, np.nan)
    voiced = np.flatnonzero(np.isfinite(first_voice))
    moment = int(rng.choice(voiced)) if len(voiced) else n_hops // 2
    first_frame = int(np.clip(moment - rng.integers(8, N_FRAMES - 8), -GRID, max(-GRID, n_hops - N_FRAMES + GRID)))
    f0 = first_voice[moment] if len(voiced) else rng.choice(centres)
    room_below = BINS_PER_OCTAVE * rng.uniform(0.3, 2)
    first_bin = int(np.clip(np.searchsorted(centres, f0) - room_below, 0, len(centres) - n_bins))
    return range(first_frame, first_frame + N_FRAMES), slice(first_bin, first_bin + n_bins)


def _targets(labels: list[Label], n_hops: int, frames: range, centres: Floats) -> tuple[Floats, Floats, Floats]:
    hops = np.clip(frames, 0, n_hops - 1)
    shape = (len(frames), len(centres))
    voices, slopes, doubt = np.zeros(shape, "f4"), np.zeros(shape, "f4"), np.zeros(shape, "f4")
    for label in labels:
        position = BINS_PER_OCTAVE * np.log2(label.f0 / centres[0])
        slope = np.nan_to_num(np.gradient(position)).clip(-_STEEPEST, _STEEPEST)[hops, None]
        distance = np.arange(len(centres)) - np.nan_to_num(position, nan=-100)[hops, None]
        distance = np.minimum(np.abs(distance), 5).astype("f4")
        peak = np.exp(-0.5 * (distance / _TARGET_SPREAD) ** 2) / (_TARGET_SPREAD * np.sqrt(2 * np.pi))
        audibility = np.interp(label.snr_db[hops], [_INAUDIBLE_DB, _AUDIBLE_DB], [0, 1])[:, None]
        peak *= (audibility > 0) * (distance < 3)
        voices += peak
        slopes += peak * slope
        doubt = np.maximum(doubt, (1 - audibility) * (distance < 3))
    inside = (hops == np.array(frames))[:, None]
    return np.minimum(voices, 1) * inside, slopes / (voices + 1e-6), 1 - 0.85 * doubt


def training_batch(seed: int, step: int, n_clips: int, *, polishing: bool = False) -> Batch:
    """The same seed and step always give the same batch, so a run can resume.

    ``polishing`` adds voices as even as hum, so that hum can only be known by its never stopping.
    """
    rng = np.random.default_rng([seed, step, 2] if polishing else [seed, step])
    hop = _HOPS[step % len(_HOPS)]
    centres = bin_frequencies(hop)
    n_bins = min(_BIN_COUNTS[step % len(_BIN_COUNTS)], len(centres) // BINS_PER_OCTAVE * BINS_PER_OCTAVE)
    clips = []
    for _ in range(n_clips):
        n_hops = int(rng.choice(_SCENE_HOPS, p=_SCENE_SHARES))
        even = polishing and chance(rng, _EVEN_SHARE)
        scene = random_scene(rng, n_hops, hop, even=even)
        while polishing and scene.has_hum and (scene.has_silence or n_hops < N_FRAMES):  # it would not look steady
            scene = random_scene(rng, n_hops, hop, even=even)
        frames, bins = _choose_view(rng, scene, n_hops, centres, n_bins)
        whitened = Whitened(scene.samples, hop, steady_is_voice=not scene.has_hum and (even or chance(rng, 0.4)))
        clips.append((whitened.features(frames, bins).channels, *_targets(scene.labels, n_hops, frames, centres[bins])))
    return Batch(*(np.array(arrays, dtype="f4") for arrays in zip(*clips, strict=True)))
