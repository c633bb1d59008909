"""Choose the time scale of a stretch of audio, without running the network on all of it at every scale."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np

from biopitch.core.arrays import Floats, neighbours
from biopitch.trackers.pitchnet.features import MAX_HOP
from biopitch.trackers.pitchnet.scales import Frames, Landmark, Pyramid, Scale

_LOUDNESS_EXPONENT = 0.15  # of two equally clear sounds, one 20 dB louder counts double
_PRICE_OF_DETAIL = 0.97  # a finer scale costs twice the time, and must earn it
_ENOUGH_FRAMES = 64  # with fewer, a call's ends and duration are coarse
_CLEAR = 0.97
_FAST_OCTAVES_PER_HOP = 0.025
_FEWEST_CYCLES, _MOST_CYCLES = 1.2, 27  # of a partial in one hop, for a scale to be tried


def _evidence(frames: Frames) -> Floats:
    return frames.voicing * frames.certainty


def _merit(frames: Frames) -> Floats:
    return _evidence(frames) * frames.power**_LOUDNESS_EXPONENT


def _probe(scale: Callable[[int], Scale], hops: list[int], landmark: Landmark) -> tuple[Floats, Floats]:
    """Merit and evidence of each scale at a landmark; 0 for those that could not see its partial."""
    cycles = landmark.frequency * np.array(hops)
    misfit = np.nan_to_num(np.maximum(_FEWEST_CYCLES / cycles, cycles / _MOST_CYCLES))
    tried = np.flatnonzero(misfit <= max(1, misfit.min()))
    probes = [scale(int(index)).probe(landmark.sample) for index in tried]
    merit, evidence = np.zeros((2, len(hops)))
    evidence[tried] = [_evidence(frames).mean() for frames in probes]
    power = np.array([frames.power.mean() for frames in probes])
    f0 = np.array([frames.f0[len(frames.f0) // 2] for frames in probes])
    # Scales that follow one sound share its loudness, so that only their evidence tells them apart.
    shared = (power * (np.abs(np.log2(f0 / f0[:, None])) < 0.1)).max(1)
    cramped = [_near_top(*pair, room=2.5) for pair in zip(f0, np.array(hops)[tried], strict=True)]
    merit[tried] = evidence[tried] * shared**_LOUDNESS_EXPONENT * np.where(cramped, 0.85, 1)
    return merit, evidence


def _probe_all(scale: Callable[[int], Scale], hops: list[int], landmarks: list[Landmark]) -> Floats:
    """Merits and evidences by landmark and scale, passing over more of a sound that is already clear."""
    results, clear = [], list[float]()
    for landmark in landmarks:
        if not any(abs(np.log2(landmark.frequency / frequency)) < 1 for frequency in clear):
            results.append(_probe(scale, hops, landmark))
            clear += [landmark.frequency] if results[-1][1].max() > 0.9 else []
    return np.stack(results, axis=1)


def _near_top(f0: float, hop: int, room: float) -> bool:
    """Whether a contour could climb out of the view of a scale that works on decimated audio."""
    return hop > MAX_HOP and room * f0 * hop > MAX_HOP / 2


def _wants_detail(frames: Frames, hop: int) -> bool:
    """Whether the contour moves too fast for its scale, or runs off the top of it."""
    heard = (frames.voicing[1:] > 0.7) & (frames.voicing[:-1] > 0.7)
    if heard.sum() < 4:
        return False
    steps = np.abs(np.diff(np.log2(frames.f0)))[heard]
    is_fast = np.quantile(steps, 0.75) > _FAST_OCTAVES_PER_HOP and clarity(frames) < _CLEAR
    return bool(is_fast or _near_top(float(np.quantile(frames.f0[1:][heard], 0.95)), hop, room=1.25))


def _at(frames: Frames, sample: Floats) -> Frames:
    """Frames on another grid; F0 is not interpolated across a leap."""
    position, before, after, nearest = neighbours(sample, frames.sample)
    out = Frames(*(array[before] + (position - before) * (array[after] - array[before]) for array in frames))
    leaps = np.abs(np.log2(frames.f0[after] / frames.f0[before])) > 0.3
    return out._replace(sample=sample, f0=np.where(leaps, frames.f0[nearest], out.f0))


def _fuse(readings: list[Frames], hops: list[int]) -> Frames:
    """At each moment, the reading with most merit around it."""
    if len(readings) == 1:
        return readings[0]
    grid = readings[int(np.argmin(hops))].sample
    aligned = np.array([_at(frames, grid) for frames in readings])
    width = 6 * min(4, max(hops) // min(hops))
    window = np.hanning(2 * width + 1)
    merit = [np.convolve(np.pad(_merit(Frames(*frames)), width), window, mode="valid") for frames in aligned]
    best = Frames(*aligned[np.argmax(merit, axis=0), :, np.arange(len(grid))].T)
    # Scales that agree err independently, so their mean is closer than either.
    offsets = np.log2(aligned[:, 1] / best.f0)
    weights = np.array([_evidence(Frames(*frames)) ** 2 + 1e-12 for frames in aligned]) * (np.abs(offsets) < 0.1)
    return best._replace(f0=best.f0 * 2 ** np.average(offsets, axis=0, weights=weights))


def clarity(frames: Frames) -> float:
    """How sure the network is of the pitch, over the frames where it hears a call."""
    return float(np.sum(frames.voicing**2 * frames.certainty) / (np.sum(frames.voicing**2) + 1e-9))


def _read_where_heard(scale: Scale, coarse: Frames) -> Frames:
    """A finer reading, computed only from a little before the first sound to a little after the last."""
    grid = np.arange(coarse.sample[0], coarse.sample[-1] + 1, scale.hop)
    heard = coarse.sample[coarse.voicing > 0.5]
    margin = 16 * scale.hop + (heard[-1] - heard[0]) / 8
    fine = scale.read(int(max(grid[0], heard[0] - margin)), int(min(grid[-1], heard[-1] + margin)))
    inside = (grid >= fine.sample[0]) & (grid <= fine.sample[-1])
    return Frames(*np.where(inside, _at(fine, grid), _at(coarse, grid)))


def read_stretch(
    pyramid: Pyramid, start: int, stop: int, hops: list[int], band: tuple[float, float], weights: Path
) -> Frames:
    """Track samples ``start`` to ``stop``, with F0 inside ``band`` (cycles per sample).

    A few frames at the most prominent moments are tried at each of ``hops``. The best
    scale reads the whole stretch; a second does if it alone hears one of those moments,
    and finer ones do while the contour moves too fast for the last.
    """

    @cache
    def scale(index: int) -> Scale:
        return Scale(pyramid, start, stop, hops[index], band, weights)

    landmarks = pyramid.landmarks(start, stop, band, 2 if stop - start < 2**14 else 3 if stop - start < 2**16 else 4)
    merit, evidence = _probe_all(scale, hops, landmarks)
    price = _PRICE_OF_DETAIL ** np.arange(len(hops))[::-1]
    price = price * np.minimum(1, (stop - start) / np.array(hops) / _ENOUGH_FRAMES) ** 0.15
    if evidence.max() < 0.2:  # probably nothing here, so the costly scales are not worth their time
        price = price * np.where(np.array(hops) < MAX_HOP, 0.1, 1)
    best = int((merit.sum(0) * price).argmax())
    readings = {best: scale(best).read()}
    while best > 0 and _wants_detail(readings[best], hops[best]):
        coarse, best = readings[best], best - 1
        readings[best] = _read_where_heard(scale(best), coarse)
        if clarity(readings[best]) < clarity(coarse):
            break
    for merits, evidences in zip(merit, evidence, strict=True):
        other = int((merits * price).argmax())
        heard = merits[list(readings)].max() > 0.6 * merits[other]
        if not heard and evidences[other] > 0.6 and merits[other] > 0.25 * merit.max():
            readings[other] = scale(other).read()
    return _fuse(list(readings.values()), [hops[index] for index in readings])
