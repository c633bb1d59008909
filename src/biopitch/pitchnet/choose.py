"""Choose the time scale of a stretch of audio, without running the network on all of it at every scale."""

from pathlib import Path

import numpy as np

from biopitch.arrays import Floats
from biopitch.pitchnet.scales import Frames, Pyramid, Scale

_LOUDNESS_EXPONENT = 0.15  # of two equally clear sounds, one 20 dB louder counts double
_PRICE_OF_DETAIL = 0.985  # a finer scale costs twice the time, and must earn it
_CLEAR = 0.9


def _evidence(frames: Frames) -> Floats:
    return frames.voicing * frames.certainty


def _merit(frames: Frames) -> Floats:
    return _evidence(frames) * frames.power**_LOUDNESS_EXPONENT


def _probe(scales: list[Scale], landmarks: list[int]) -> tuple[Floats, Floats]:
    """Merit and evidence, by landmark and scale. Scales that follow one sound share its loudness."""
    merits, evidences = [], []
    for sample in landmarks:
        probes = [scale.probe(sample) for scale in scales]
        evidence = np.array([_evidence(frames).mean() for frames in probes])
        power = np.array([frames.power.mean() for frames in probes])
        octaves = np.log2([frames.f0[len(frames.f0) // 2] for frames in probes])
        shared = (power * (np.abs(octaves - octaves[:, None]) < 0.1)).max(1)
        merits.append(evidence * shared**_LOUDNESS_EXPONENT)
        evidences.append(evidence)
    return np.array(merits), np.array(evidences)


def _at(frames: Frames, sample: Floats) -> Frames:
    """Frames on another grid; F0 is not interpolated across a leap."""
    position = np.interp(sample, frames.sample, np.arange(len(frames.sample)))
    before, after, nearest = (rounded(position).astype(int) for rounded in (np.floor, np.ceil, np.rint))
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
    return Frames(*aligned[np.argmax(merit, axis=0), :, np.arange(len(grid))].T)


def clarity(frames: Frames) -> float:
    """How sure the network is of the pitch, over the frames where it hears a call."""
    return float(np.sum(frames.voicing**2 * frames.certainty) / (np.sum(frames.voicing**2) + 1e-9))


def read_stretch(
    pyramid: Pyramid, start: int, stop: int, hops: list[int], band: tuple[float, float], weights: Path
) -> Frames:
    """Track samples ``start`` to ``stop``, with F0 inside ``band`` (cycles per sample).

    A few frames at the most prominent moments are tried at each of ``hops``. The best
    scale reads the whole stretch; a second does if it alone hears one of those moments,
    and finer ones do for as long as they make a doubtful contour clearer.
    """
    scales = [Scale(pyramid, start, stop, hop, band, weights) for hop in hops]
    landmarks = pyramid.landmarks(start, stop, band, 2 if stop - start < 2**15 else 3 if stop - start < 2**16 else 4)
    merit, evidence = _probe(scales, landmarks)
    price = _PRICE_OF_DETAIL ** np.arange(len(hops))[::-1]
    if evidence.max() < 0.2:  # probably nothing here, so the costly scales are not worth their time
        price = price * np.where(np.array(hops) < 64, 0.1, 1)
    best = int((merit.sum(0) * price).argmax())
    readings = {best: scales[best].read()}
    while best > 0 and clarity(readings[best]) < _CLEAR and readings[best].voicing.max() > 0.8:
        if merit[:, best - 1].sum() < 0.6 * merit[:, best].sum():
            break
        readings[best - 1] = scales[best - 1].read()
        if clarity(readings[best - 1]) < clarity(readings[best]) + 0.04:
            break
        best -= 1
    for merits, evidences in zip(merit, evidence, strict=True):
        other = int((merits * price).argmax())
        heard = merits[list(readings)].max() > 0.6 * merits[other]
        if not heard and evidences[other] > 0.6 and merits[other] > 0.25 * merit.max():
            readings[other] = scales[other].read()
    return _fuse(list(readings.values()), [hops[index] for index in readings])
