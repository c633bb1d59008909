"""Cut scenes into the network's training examples."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from biopitch.core.arrays import Floats
from biopitch.core.box import Box
from biopitch.core.sound import Sound
from biopitch.dsp.noise import noise_in, peak_in
from biopitch.trackers.pitchnet.features import BINS_PER_OCTAVE, GRID, bins_in_view, features_of, hz_at
from biopitch.training.scenes.close_up import Label, Scene, random_scene
from biopitch.training.scenes.draws import chance

N_FRAMES = 80
_HOPS = (64, 16, 40, 24, 56, 32, 12, 48, 20, 32)  # each batch has one, in turn
_HOPS_S = (0.001, 0.002, 0.004)  # so that the background is known as finely, and as coarsely, as for real calls
_BIN_COUNTS = (48, 72, 96, 120, 72, 96, 144)  # the tracker shows the network only the octaves that hold sound
_SCENE_HOPS = (24, 48, 80, 96, 128, 160, 224)
_SCENE_SHARES = (0.02, 0.04, 0.16, 0.26, 0.28, 0.16, 0.08)
_VIEWS_PER_SCENE = 2
_ABOVE_F0_SHARE = 0.08  # of the views, which hold only harmonics, as under a box that misses the fundamental
_CLIP_SHARE = 0.45  # of the scenes, which are a whole recording, and so the only source of their own background
_TARGET_SPREAD = 0.5  # bins, or 25 cents
_INAUDIBLE_DB, _AUDIBLE_DB = -2, 7  # between these, a label counts for more and more
_STEEPEST = 6  # bins per hop; anything more is a leap


class Batch(NamedTuple):
    """Arrays by (clip, frame, bin)."""

    features: Floats  # by (clip, channel, frame, bin)
    voices: Floats  # each voice adds up to 1 over the bins of a frame
    slopes: Floats  # bins per hop, where there is a voice
    weights: Floats


def _choose_view(rng: Generator, scene: Scene, n_hops: int, centres: Floats, n_bins: int) -> tuple[range, slice]:
    """Frames and bins around a moment at which a voice sounds."""
    voice = scene.labels[rng.integers(len(scene.labels)) * chance(rng, 0.5)].f0 if scene.labels else np.full(1, np.nan)
    voiced = np.flatnonzero(np.isfinite(voice))
    moment = int(rng.choice(voiced)) if len(voiced) else n_hops // 2
    first_frame = int(np.clip(moment - rng.integers(8, N_FRAMES - 8), -GRID, max(-GRID, n_hops - N_FRAMES + GRID)))
    f0 = voice[moment] if len(voiced) else rng.choice(centres)
    room_below = rng.uniform(0.15, 1) * min(2.5 * BINS_PER_OCTAVE, 0.85 * n_bins)
    if chance(rng, _ABOVE_F0_SHARE):
        room_below = -rng.uniform(0.1, 1.3) * BINS_PER_OCTAVE
    first_bin = int(np.clip(np.searchsorted(centres, f0) - room_below, 0, len(centres) - n_bins)) // GRID * GRID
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


def training_batch(seed: int, step: int, n_clips: int) -> Batch:
    """The same seed and step always give the same batch, so a run can resume."""
    rng = np.random.default_rng([seed, step])
    hop, hop_s = _HOPS[step % len(_HOPS)], _HOPS_S[step % len(_HOPS_S)]
    all_bins = bins_in_view(hop_s, hop / hop_s)
    centres = hz_at(np.array(all_bins)) * hop_s
    n_bins = min(_BIN_COUNTS[step % len(_BIN_COUNTS)], len(centres))
    clips: list[tuple[Floats, ...]] = []
    while len(clips) < n_clips:
        n_hops = int(rng.choice(_SCENE_HOPS, p=_SCENE_SHARES))
        scene = random_scene(rng, n_hops, hop)
        sound = Sound.from_samples(scene.samples, hop / hop_s)
        is_clip = chance(rng, _CLIP_SHARE)
        around = sound if is_clip else Sound.from_samples(scene.background, sound.rate)
        for _ in range(_VIEWS_PER_SCENE if n_hops > N_FRAMES else 1):
            frames, bins = _choose_view(rng, scene, n_hops, centres, n_bins)
            box = Box(frames.start * hop_s, frames.stop * hop_s, *centres[bins][[0, -1]] / hop_s)
            noise = noise_in(around, box, hum_may_be_call=is_clip and not scene.has_hum)
            features = features_of(sound, noise, peak_in(sound, box), hop_s, frames, all_bins[bins])
            clips.append((features.channels, *_targets(scene.labels, n_hops, frames, centres[bins])))
    return Batch(*(np.array(arrays, dtype="f4") for arrays in zip(*clips[:n_clips], strict=True)))
