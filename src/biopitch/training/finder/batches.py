"""Cut field scenes into the finder's training examples."""

from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from biopitch.analysis.finding.features import GRID, N_BANDS, Features, features_of
from biopitch.core.arrays import Floats, round_up
from biopitch.dsp.front_end import analyse
from biopitch.dsp.scales import AUDIBLE, BINS_PER_OCTAVE, INFRASOUND, N_BINS, STRIDES, ULTRASOUND
from biopitch.training.scenes.draws import chance, log_uniform
from biopitch.training.scenes.field import FieldScene, MarkedCall, field_scene

N_FRAMES = 16 * GRID  # in one clip
_SCALE_SHARES = {AUDIBLE: 0.65, ULTRASOUND: 0.22, INFRASOUND: 0.13}
_SCENE_FRAMES = 56 * GRID  # long enough to have a background like that of a long recording
CLIPS_PER_SCENE = 7  # so each moment of a scene is shown about twice, since it costs more to make than to learn from
_RECENT_SCENES = 160  # a batch draws on these
_BINS_PER_BAND = N_BINS // N_BANDS
_LEAST_GAP = 3  # frames between calls, so that even two that touch can be told apart
_USUAL_FRAMES = 60  # a shorter call counts for more in each frame, and a longer one for less
_HARMONICS_WEIGHT = 0.35  # just how far a call's strongest part reaches matters little
_USUAL_CALLS = 10  # in a clip; likewise, so that dense song does not drown the lone calls


class Batch(NamedTuple):
    """``Features`` by clip, and then targets by (clip, frame, band)."""

    short: Floats
    middle: Floats
    long: Floats
    activity: Floats  # the chance that a call's strongest part lies there
    weights: Floats
    limits: Floats  # by (clip, 2, spectrum of the middle window, band): octaves from the band to its call's limits
    limit_weights: Floats


def _parted(calls: list[MarkedCall]) -> list[tuple[MarkedCall, float]]:
    """Each call with its end, drawn back where the next one in its band follows at once."""
    calls = sorted(calls, key=lambda call: call.begin)
    ends = [call.end for call in calls]
    for number, (call, later) in enumerate(pairwise(calls)):
        shares_band = call.core[0] < later.core[1] + _BINS_PER_BAND and later.core[0] < call.core[1] + _BINS_PER_BAND
        overlap = call.end - later.begin
        is_brief = -_LEAST_GAP < overlap < 0.2 * min(call.end - call.begin, later.end - later.begin)
        if shares_band and is_brief and later.certainty > 0.5:
            ends[number] = max(later.begin - _LEAST_GAP, call.begin + 2)
    return list(zip(calls, ends, strict=True))


def targets_of(scene: FieldScene, n_frames: int) -> tuple[Floats, Floats, Floats, Floats]:
    activity, weights = np.zeros((n_frames, N_BANDS), "f4"), np.ones((n_frames, N_BANDS), "f4")
    limits = np.zeros((2, n_frames // STRIDES[1], N_BANDS), "f4")
    limit_weights = np.zeros_like(limits[:1])
    centres = (np.arange(N_BANDS) + 0.5) * _BINS_PER_BAND
    begins = np.array([call.begin for call in scene.calls])
    for call, end in sorted(_parted(scene.calls), key=lambda pair: pair[0].certainty):
        beyond = np.maximum(call.core[0] - centres, centres - call.core[1]) / _BINS_PER_BAND
        in_band = np.clip(1.8 - 2 * beyond, 0, 1)
        frames = np.arange(int(call.begin), min(n_frames, int(end) + 1))
        in_time = np.clip(np.minimum(frames + 1, end) - np.maximum(frames, call.begin), 0, 1)
        activity[frames] = np.maximum(activity[frames], call.certainty * in_time[:, None] * in_band)

        length = end - call.begin
        n_nearby = np.count_nonzero(np.abs(begins - call.begin) < N_FRAMES / 2)
        weight = float(np.clip(np.sqrt(_USUAL_FRAMES / (length + 1e-3)), 0.9, 3)) * (_USUAL_CALLS / n_nearby) ** 0.35
        reach = int(np.clip(length / 3, 4, 20))
        weights[max(0, int(call.begin) - reach) : int(end) + reach, in_band > 0] = weight
        in_harmonics = (centres > call.band[0] - _BINS_PER_BAND) & (centres < call.band[1] + _BINS_PER_BAND)
        weights[np.ix_(frames, in_harmonics & (in_band < 1))] = _HARMONICS_WEIGHT * weight
        for edge in (int(call.begin), int(end)):  # a gap that is missed costs two rows
            weights[max(0, edge - 4) : edge + 5, in_band > 0] = max(1.5, weight)

        spectra, bands = slice(int(call.begin) // STRIDES[1], int(end) // STRIDES[1] + 1), in_band > 0
        for side, limit in enumerate(call.band):
            limits[side][spectra, bands] = (limit - centres[bands]) / BINS_PER_OCTAVE
        limit_weights[0][spectra, bands] = weight * call.certainty * in_band[bands]
    return activity, weights, limits, limit_weights


def numbered_scene(seed: int, number: int) -> FieldScene:
    rng = np.random.default_rng([seed, number])
    scale = list(_SCALE_SHARES)[rng.choice(len(_SCALE_SHARES), p=list(_SCALE_SHARES.values()))]
    is_short = chance(rng, 0.5 if scale is INFRASOUND else 0.22)  # a clip tells little of its background
    n_frames = 4 * round(log_uniform(rng, 60, 1500) / 4) if is_short else _SCENE_FRAMES
    return field_scene(rng, scale, n_frames)


@lru_cache(maxsize=_RECENT_SCENES + 16)
def _example(seed: int, number: int) -> Batch:
    """One whole scene, without the axis of clips."""
    scene = numbered_scene(seed, number)
    analysis = analyse(scene.sound, scene.scale)
    n_frames = max(N_FRAMES, round_up(analysis.n_frames, GRID))
    features: Features = features_of(analysis, range(n_frames))
    return Batch(*features, *targets_of(scene, n_frames))


def training_batch(seed: int, step: int, n_clips: int) -> Batch:
    """The same seed and step always give the same batch, so a run can resume."""
    rng = np.random.default_rng([seed, step, 1])
    newest = n_clips + step * n_clips // CLIPS_PER_SCENE
    clips = []
    for number in rng.integers(max(0, newest - _RECENT_SCENES), newest, n_clips):
        whole = _example(seed, int(number))
        n_frames = len(whole.activity)
        first = STRIDES[-1] * rng.integers((n_frames - N_FRAMES) // STRIDES[-1] + 1)
        strides = [n_frames // array.shape[-2] for array in whole]
        clips.append([a[..., first // s : (first + N_FRAMES) // s, :] for a, s in zip(whole, strides, strict=True)])
    return Batch(*map(np.array, zip(*clips, strict=True)))
