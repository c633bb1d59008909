"""Cut scenes into the network's training examples."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.ndimage import distance_transform_edt

from biopitch.core.arrays import Floats
from biopitch.core.box import Box
from biopitch.core.sound import Sound
from biopitch.dsp.noise import noise_in, peak_in
from biopitch.trackers.pitchnet.features import BINS_PER_OCTAVE, GRID, bins_in_view, features_of, hz_at
from biopitch.training.scenes.close_up import Label, Scene, random_scene
from biopitch.training.scenes.draws import chance

_FRAME_COUNTS = (80, 48, 112, 64, 32, 80, 96, 48, 80, 128, 64)  # the tracker shows the network one note, or a song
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
_HELD_FRAMES = 10  # before and after a note, for which its pitch is still the best guess
_STEEPEST = 6  # bins per hop; anything more is a leap


class Batch(NamedTuple):
    """Arrays by (clip, frame, bin)."""

    features: Floats  # by (clip, channel, frame, bin)
    voices: Floats  # each voice adds up to 1 over the bins of a frame
    slopes: Floats  # bins per hop, where there is a voice
    weights: Floats
    guesses: Floats  # in frames where no voice is audible: as ``voices``, of those that are too faint or not far off


def _choose_view(
    rng: Generator, scene: Scene, n_hops: int, centres: Floats, n_frames: int, n_bins: int
) -> tuple[range, slice]:
    """Frames and bins around a moment at which a voice sounds."""
    voice = scene.labels[rng.integers(len(scene.labels)) * chance(rng, 0.5)].f0 if scene.labels else np.full(1, np.nan)
    voiced = np.flatnonzero(np.isfinite(voice))
    moment = int(rng.choice(voiced)) if len(voiced) else n_hops // 2
    first_frame = int(np.clip(moment - rng.integers(8, n_frames - 8), -GRID, max(-GRID, n_hops - n_frames + GRID)))
    f0 = voice[moment] if len(voiced) else rng.choice(centres)
    room_below = rng.uniform(0.15, 1) * min(2.5 * BINS_PER_OCTAVE, 0.85 * n_bins)
    if chance(rng, _ABOVE_F0_SHARE):
        room_below = -rng.uniform(0.1, 1.3) * BINS_PER_OCTAVE
    first_bin = int(np.clip(np.searchsorted(centres, f0) - room_below, 0, len(centres) - n_bins)) // GRID * GRID
    return range(first_frame, first_frame + n_frames), slice(first_bin, first_bin + n_bins)


def _peaks(position: Floats, n_bins: int) -> Floats:
    """By (frame, bin): a narrow peak at each frame's position, which adds up to 1; nothing where that is NaN."""
    distance = np.minimum(np.abs(np.arange(n_bins) - np.nan_to_num(position, nan=-100)[:, None]), 5).astype("f4")
    return np.exp(-0.5 * (distance / _TARGET_SPREAD) ** 2) / (_TARGET_SPREAD * np.sqrt(2 * np.pi)) * (distance < 3)


def _held(position: Floats) -> Floats:
    """A voice's position, with each note's first and last held for a few frames beyond it."""
    distance, (nearest,) = distance_transform_edt(np.isnan(position), return_indices=True)
    return np.where(distance <= _HELD_FRAMES, position[nearest], np.nan)


def _targets(labels: list[Label], n_hops: int, frames: range, centres: Floats) -> tuple[Floats, ...]:
    """The fields of ``Batch`` after its features, for one clip."""
    hops = np.clip(frames, 0, n_hops - 1)
    voices, slopes, doubt, guesses = np.zeros((4, len(frames), len(centres)), "f4")
    for label in labels:
        position = BINS_PER_OCTAVE * np.log2(label.f0 / centres[0])
        slope = np.nan_to_num(np.gradient(position)).clip(-_STEEPEST, _STEEPEST)[hops, None]
        peaks = _peaks(position[hops], len(centres))
        audibility = np.interp(label.snr_db[hops], [_INAUDIBLE_DB, _AUDIBLE_DB], [0, 1])[:, None]
        voices += peaks * (audibility > 0)
        slopes += peaks * (audibility > 0) * slope
        doubt = np.maximum(doubt, (1 - audibility) * (peaks > 0))
        if np.any((peaks > 0) & (audibility == 1)):
            guesses += _peaks(_held(position)[hops], len(centres))
    inside = (hops == np.array(frames))[:, None]
    is_faint = (voices * (1 - doubt)).sum(1, keepdims=True) < 0.5
    return np.minimum(voices, 1) * inside, slopes / (voices + 1e-6), 1 - 0.85 * doubt, guesses * (inside & is_faint)


def training_batch(seed: int, step: int, n_clips: int) -> Batch:
    """The same seed and step always give the same batch, so a run can resume."""
    rng = np.random.default_rng([seed, step])
    hop, hop_s = _HOPS[step % len(_HOPS)], _HOPS_S[step % len(_HOPS_S)]
    all_bins = bins_in_view(hop_s, hop / hop_s)
    centres = hz_at(np.array(all_bins)) * hop_s
    n_bins = min(_BIN_COUNTS[step % len(_BIN_COUNTS)], len(centres))
    n_frames = _FRAME_COUNTS[step % len(_FRAME_COUNTS)]
    clips: list[tuple[Floats, ...]] = []
    while len(clips) < n_clips:
        n_hops = int(rng.choice(_SCENE_HOPS, p=_SCENE_SHARES))
        scene = random_scene(rng, n_hops, hop)
        sound = Sound.from_samples(scene.samples, hop / hop_s)
        is_clip = chance(rng, _CLIP_SHARE)
        around = sound if is_clip else Sound.from_samples(scene.background, sound.rate)
        for _ in range(_VIEWS_PER_SCENE if n_hops > n_frames else 1):
            frames, bins = _choose_view(rng, scene, n_hops, centres, n_frames, n_bins)
            box = Box(frames.start * hop_s, frames.stop * hop_s, *centres[bins][[0, -1]] / hop_s)
            noise = noise_in(around, box, hum_may_be_call=is_clip and not scene.has_hum)
            features = features_of(sound, noise, peak_in(sound, box), hop_s, frames, all_bins[bins])
            clips.append((features.channels, *_targets(scene.labels, n_hops, frames, centres[bins])))
    return Batch(*(np.array(arrays, dtype="f4") for arrays in zip(*clips[:n_clips], strict=True)))
