"""Take the background and the echoes out of a spectrogram."""

import math
from typing import NamedTuple

import numpy as np
from scipy.ndimage import median_filter

from biopitch.analysis.finding.scales import CHUNK_FRAMES, SONGBIRD_HZ, Stretch
from biopitch.analysis.finding.settings import Settings
from biopitch.core.arrays import Floats, runs

_SIDE_CHUNKS = 6  # the background is judged over this many chunks on each side: 6 s at 4 kHz
_LEAD_IN_CHUNKS = 2  # hold the echo and the note before a stretch's first call
_LONGEST_BURST_S = 0.8  # noise between digital silences is a call if briefer, and else the background
_TILE_FRAMES = 16  # averaged, so that a quantile of noise lies close to its mean
_STEP_FRAMES = 8  # three such steps show a sound that is too faint for single frames
_WIDER_THAN_A_TONE = 15  # bins, so that a tone does not lift their median
_ECHO_DOUBLINGS = 7  # an echo is followed for 2**7 frames


class Foreground(NamedTuple):
    """Mean squares by frame and bin."""

    power: Floats  # smoothed over three frames
    echo: Floats  # the most of it that earlier sound could have left
    direct: Floats  # what neither the background nor an echo explains
    background: Floats  # a row for each chunk


def separate(stretch: Stretch, settings: Settings) -> tuple[Stretch, Foreground]:
    """The part of a stretch that its own calls can reach, and that part's foreground."""
    first_chunk = max(0, stretch.own.start // CHUNK_FRAMES - _LEAD_IN_CHUNKS)
    stop_chunk = math.ceil(stretch.own.stop / CHUNK_FRAMES) + _side_chunks(stretch)
    background = estimate_background(stretch, settings)[first_chunk:stop_chunk]
    stretch = stretch.cropped(first_chunk * CHUNK_FRAMES, stop_chunk * CHUNK_FRAMES)
    power = _smooth(stretch.power)
    n_frames, n_bins = power.shape
    direct = np.zeros((math.ceil(n_frames / _STEP_FRAMES) * _STEP_FRAMES, n_bins), "f4")
    direct[:n_frames] = power
    steps = direct.reshape(-1, _STEP_FRAMES, n_bins)
    noise = _noise_limit(steps.sum(axis=1) / _STEP_FRAMES, background, settings)
    echo = _echo(power, settings)
    direct[:n_frames] -= echo
    steps -= noise[:, None]
    return stretch, Foreground(power, echo, np.maximum(direct, 0, out=direct)[:n_frames], background)


def _noise_limit(step_power: Floats, background: Floats, settings: Settings) -> Floats:
    """By step and bin, the power that counts as noise: less where a faint sound lasts long enough to be sure of it."""
    background = np.repeat(background, CHUNK_FRAMES // _STEP_FRAMES, axis=0)[: len(step_power)]
    lasting = _smooth(_smooth(step_power / background).T).T
    is_lasting = lasting > settings.lasting_rise
    return background * np.where(is_lasting, np.float32(settings.lasting_margin), np.float32(settings.noise_margin))


def estimate_background(stretch: Stretch, settings: Settings) -> Floats:
    """The steady power in each chunk and bin: a low quantile of what comes before, or of what follows.

    Whichever is louder counts, so a drone is background from the moment that it starts until it stops.
    """
    n_frames, n_bins = stretch.power.shape
    tile_frames = int(np.clip(n_frames // 16, 2, _TILE_FRAMES))
    n_tiles = n_frames // tile_frames
    tiles = stretch.power[: n_tiles * tile_frames].reshape(n_tiles, tile_frames, n_bins).mean(axis=1)
    silence = silence_power(stretch, settings)

    chunk_tiles = CHUNK_FRAMES // tile_frames
    side_tiles = _side_chunks(stretch) * chunk_tiles
    n_chunks = math.ceil(n_frames / CHUNK_FRAMES)
    starts = np.clip(np.arange(1 - _side_chunks(stretch), n_chunks) * chunk_tiles, 0, max(0, n_tiles - side_tiles))
    tile_s = tile_frames * stretch.scale.step_s
    levels = {at: _steady_power(tiles[at : at + side_tiles], tile_s, silence, settings) for at in set(starts)}
    sides = np.array([levels[start] for start in starts])
    background = np.maximum(sides[:n_chunks], sides[-n_chunks:])
    quantile_to_mean = math.exp(1.15 / math.sqrt(tile_frames))  # of noise, at the 15% quantile
    return np.maximum(background * quantile_to_mean, silence).astype("f4")


def _side_chunks(stretch: Stretch) -> int:
    """Twice as many in ultrasound, where frames are brief but a rat holds one pitch for 3 s."""
    return _SIDE_CHUNKS * (2 if stretch.scale.centre_hz > SONGBIRD_HZ else 1)


def silence_power(stretch: Stretch, settings: Settings) -> float:
    """What dither at 44.1 kHz puts into one bin. At far higher rates, dither spreads over 20 bins or more."""
    return settings.silence_rms**2 * min(stretch.scale.bin_hz / 22050, 0.05)


def _steady_power(tiles: Floats, tile_s: float, silence: float, settings: Settings) -> Floats:
    ranked = np.sort(tiles, axis=0)
    steady = ranked[int(settings.background_quantile * len(tiles))]
    is_silent = tiles.max(axis=1) < silence / 100
    n_silent = int(np.count_nonzero(is_silent))
    n_sounding = len(tiles) - n_silent
    if n_silent and any((stop - start) * tile_s > _LONGEST_BURST_S for start, stop in runs(~is_silent)):
        # Padding or a dropout says nothing about the noise beside it. But a tone between silences is no background.
        beside = ranked[n_silent + int(settings.background_quantile * n_sounding)]
        return np.maximum(steady, np.minimum(beside, median_filter(beside, _WIDER_THAN_A_TONE, mode="nearest")))
    return steady


def _smooth(power: Floats) -> Floats:
    """The mean of each row and its two neighbours."""
    total = power.copy(order="K")
    total[1:] += power[:-1]
    total[:-1] += power[1:]
    total[[0, -1]] *= 1.5
    total /= 3
    return total


def _echo(power: Floats, settings: Settings) -> Floats:
    """The most that earlier sound in each bin could leave behind: a share of its peak, fading steadily."""
    echo = power * np.float32(10 ** (settings.echo_db / 10))
    faded = np.empty_like(echo)
    for doubling in range(_ECHO_DOUBLINGS):
        delay = 2**doubling
        fading = np.float32(10 ** (-settings.echo_decay_db_per_frame * delay / 10))
        np.multiply(echo[:-delay], fading, out=faded[:-delay])
        np.maximum(echo[delay:], faded[:-delay], out=echo[delay:])
    return echo


def loudness_db(foreground: Foreground, weights: Floats, settings: Settings) -> Floats:
    """The direct sound in each frame, in dB above the background of a typical bin; 0 where there is none.

    Noisy bins count for less. Quiet ones do not count for more, or a faint click would outdo a call.
    """
    background = foreground.background
    typical = np.median(background[:, weights >= weights.max() / 2], axis=1, keepdims=True)
    gains = weights / np.maximum(background, typical)
    chunks = np.split(foreground.direct, range(CHUNK_FRAMES, len(foreground.direct), CHUNK_FRAMES))
    loudness = np.concatenate([chunk @ gain for chunk, gain in zip(chunks, gains, strict=True)])
    level_db = 10 * np.log10(1 + loudness / settings.baseline)
    return np.where(level_db > 1, level_db, 0)  # noise ripples below 1 dB
