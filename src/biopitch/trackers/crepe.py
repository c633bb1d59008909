"""CREPE as a tracker, with music weights or fine-tuned ones."""

import copy
import math
from dataclasses import dataclass

import numpy as np
import torch

from biopitch.core.arrays import Floats, Ints
from biopitch.core.contour import Contour
from biopitch.dsp.viterbi import viterbi_path
from biopitch.trackers import crepe_network as network
from biopitch.trackers.crepe_network import BIN_HZ, BINS_PER_OCTAVE, Weights
from biopitch.trackers.gpu import choose_device, flushing_denormals
from biopitch.trackers.salience import around_peak, restrict
from biopitch.trackers.slowed import Request, SlowedTracker

_CPU_BATCH, _GPU_BATCH = 96, 512  # frames
_VOICED_FROM = 0.5  # peak activation

# The original CREPE's decoding.
_AVERAGED_BINS = 4  # on each side of the peak
_LARGEST_STEP_BINS = 11
_TRUST_IN_PEAK = 0.1


def viterbi_bins(activations: Floats) -> Ints:
    """The likeliest smooth path, taking each frame's peak as weak evidence."""
    n_bins = activations.shape[1]
    is_peak = (np.arange(n_bins) == activations.argmax(1, keepdims=True)) & activations.any(1, keepdims=True)
    likelihood = (1 - _TRUST_IN_PEAK) / n_bins + _TRUST_IN_PEAK * is_peak
    return viterbi_path(likelihood, _LARGEST_STEP_BINS)


def decode(activations: Floats, decoder: str) -> Floats:
    """F0 in hertz by ``argmax``, ``weighted`` (the mean of the nine bins at the peak) or ``viterbi``."""
    peaks = viterbi_bins(activations) if decoder == "viterbi" else activations.argmax(1)
    position, _ = around_peak(activations, peaks, 0 if decoder == "argmax" else _AVERAGED_BINS)
    return BIN_HZ[0] * 2 ** (position / BINS_PER_OCTAVE)


@dataclass
class _LatestBlock:
    frames: Floats
    activations: Floats


class Crepe(SlowedTracker):
    rate = network.RATE
    context_s = 0.04  # a little over half a frame

    def __init__(self, capacity: str = "full", decoder: str = "weighted", weights: Weights | None = None) -> None:
        self.decoder = decoder
        self._latest = _LatestBlock(np.empty(0), np.empty(0))  # shared with ``decoding`` twins
        self._device = choose_device()
        weights = weights or network.music_weights(capacity)
        self._weights = {name: value.to(self._device) for name, value in weights.items()}
        self._layers = network.prepare(self._weights)
        self._scratch = network.scratch_for(self._layers, _CPU_BATCH) if self._device == "cpu" else None

    def decoding(self, decoder: str) -> "Crepe":
        """A twin with another decoder. Run in turn on one clip, the two compute the network once."""
        twin = copy.copy(self)
        twin.decoder = decoder
        return twin

    @flushing_denormals()
    def activations(self, frames: Floats) -> Floats:
        """The 360 outputs for each normalised frame."""
        n_batches = max(1, math.ceil(len(frames) / (_CPU_BATCH if self._device == "cpu" else _GPU_BATCH)))
        parts = [
            network.logits(self._weights, self._layers, batch.to(self._device), self._scratch).sigmoid().cpu()
            for batch in torch.from_numpy(frames).tensor_split(n_batches)
        ]
        return torch.cat(parts).numpy()

    def estimate(self, samples: Floats, rate: float, request: Request) -> Contour:
        frames = network.cut_frames(samples, np.rint(request.time_s * rate).astype(int))
        if not np.array_equal(frames, self._latest.frames):
            has_sound = frames.any(1)
            activations = np.zeros((len(frames), len(BIN_HZ)), "f4")
            if has_sound.any():
                activations[has_sound] = self.activations(frames[has_sound])
            self._latest.frames, self._latest.activations = frames, activations
        activations = restrict(self._latest.activations, BIN_HZ, request.fmin, request.fmax)
        confidence = activations.max(1)
        return Contour(request.time_s, decode(activations, self.decoder), confidence, confidence >= _VOICED_FROM)
