"""CREPE as a tracker, with music weights or fine-tuned ones."""

import copy

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view

from biopitch.core.arrays import Floats, Ints
from biopitch.core.contour import Contour
from biopitch.core.errors import InputError
from biopitch.trackers.compute import torch_device
from biopitch.trackers.crepe_network import Weights, logits, music_weights, prepare, scratch_for
from biopitch.trackers.salience import around_peak, restrict
from biopitch.trackers.slowed import Request, SlowedTracker

RATE, FRAME = 16_000, 1024
_CPU_BATCH, _GPU_BATCH = 96, 512
BIN_CENTS = 1997.3794084376191 + 20 * np.arange(360)  # above 10 Hz
BIN_HZ = 10 * 2 ** (BIN_CENTS / 1200)


def cut_frames(samples: Floats, centres: Ints) -> Floats:
    """Frames around the given samples, with zero mean and unit variance."""
    frames = sliding_window_view(np.pad(samples, FRAME), FRAME)[centres + FRAME // 2]
    frames = frames - frames.mean(1, keepdims=True)
    return frames / np.maximum(frames.std(1, ddof=1, keepdims=True), 1e-10)


def viterbi_bins(activations: Floats) -> Ints:
    """The original CREPE's path: steps of under 12 bins, and each frame's peak believed one time in ten."""
    import librosa

    bins = np.arange(activations.shape[1])
    transition = np.maximum(12 - np.abs(bins[:, None] - bins), 0)
    emission = 0.9 / len(bins) + 0.1 * (bins[:, None] == activations.argmax(1)) * activations.any(1)
    return librosa.sequence.viterbi(emission, transition / transition.sum(1, keepdims=True)).astype(int)


def decode(activations: Floats, decoder: str) -> Floats:
    """F0 in hertz by ``argmax``, ``weighted`` (the mean of the nine bins at the peak) or ``viterbi``."""
    peaks = viterbi_bins(activations) if decoder == "viterbi" else activations.argmax(1)
    position, _ = around_peak(activations, peaks, 0 if decoder == "argmax" else 4)
    return BIN_HZ[0] * 2 ** (position / 60)


class Crepe(SlowedTracker):
    rate = RATE
    context_s = 0.04

    def __init__(self, capacity: str = "full", decoder: str = "weighted", weights: Weights | None = None) -> None:
        if capacity not in ("full", "tiny") or decoder not in ("weighted", "argmax", "viterbi"):
            raise InputError(
                f"CREPE is full or tiny, decoded by weighted, argmax or viterbi; not {capacity}, {decoder}"
            )
        self.decoder = decoder
        self._latest: list[Floats] = []  # frames and their activations, shared with ``decoding`` twins
        self._device = torch_device()
        self._weights = {name: value.to(self._device) for name, value in (weights or music_weights(capacity)).items()}
        self._layers = prepare(self._weights)
        self._scratch = scratch_for(self._layers, _CPU_BATCH) if self._device == "cpu" else None

    def decoding(self, decoder: str) -> "Crepe":
        """A twin with another decoder. Run in turn on one clip, the two compute the network once."""
        twin = copy.copy(self)
        twin.decoder = decoder
        return twin

    def activations(self, frames: Floats) -> Floats:
        """The 360 outputs for each normalised frame."""
        batches = max(1, -(-len(frames) // (_CPU_BATCH if self._device == "cpu" else _GPU_BATCH)))
        parts = [
            logits(self._weights, self._layers, batch.to(self._device), self._scratch).sigmoid().cpu()
            for batch in torch.from_numpy(frames).tensor_split(batches)
        ]
        return torch.cat(parts).numpy()

    def estimate(self, samples: Floats, rate: float, request: Request) -> Contour:
        frames = cut_frames(samples, np.rint(request.time_s * rate).astype(int))
        if not (self._latest and np.array_equal(frames, self._latest[0])):
            sound = frames.any(1)
            activations = np.zeros((len(frames), len(BIN_HZ)), "f4")
            if sound.any():
                activations[sound] = self.activations(frames[sound])
            self._latest[:] = frames, activations
        activations = restrict(self._latest[1], BIN_HZ, request.fmin, request.fmax)
        confidence = activations.max(1)
        return Contour(request.time_s, decode(activations, self.decoder), confidence, confidence >= 0.5)
