"""PESTO (Riou et al. 2023) as a tracker, with music weights or self-supervised ones."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from biopitch.core.arrays import Floats
from biopitch.core.contour import Contour
from biopitch.trackers import pesto_network as network
from biopitch.trackers.compute import torch_device
from biopitch.trackers.salience import around_peak, restrict
from biopitch.trackers.slowed import Request, SlowedTracker

BIN_HZ = 440 * 2 ** ((np.arange(384) / 3 - 69) / 12)
_TONAL_DB = 18  # a frame of noise has no bin this far above its median


class Pesto(SlowedTracker):
    rate = network.RATE

    def __init__(self, checkpoint: str | Mapping[str, Any] = "mir-1k_g7") -> None:
        if checkpoint == "mir-1k":
            self.best_range_hz = (70.0, 850.0)  # its outputs end near 915 Hz
        saved = network.music_checkpoint(checkpoint) if isinstance(checkpoint, str) else checkpoint
        self._encoder = network.load_encoder(saved).to(torch_device())
        self._transform = network.ConstantQ(saved["hcqt_params"])
        self._shift = round(3 * float(saved["state_dict"]["shift"]))
        self.context_s = self._transform.width / 2 / network.RATE

    def estimate(self, samples: Floats, rate: float, request: Request) -> Contour:
        frames = self._transform(samples, np.rint(request.time_s * rate).astype(int))
        salience = np.roll(network.activations(self._encoder, frames), -self._shift, axis=1)
        salience = restrict(salience, BIN_HZ, request.fmin, request.fmax)
        position, _ = around_peak(salience, salience.argmax(1), 2)
        # pesto 1's confidence is loudness within the clip, which alone would call any noise voiced.
        heard = frames[:, network.MAX_SHIFT : -network.MAX_SHIFT]
        peak = heard.max(1)
        confidence = (peak - peak.min()) / np.ptp(peak) if np.ptp(peak) > 0 else np.ones(len(peak))
        voiced = (peak - np.median(heard, axis=1) > _TONAL_DB) & (peak > peak.max() - 30)
        return Contour(request.time_s, BIN_HZ[0] * 2 ** (position / 36), confidence, voiced)
