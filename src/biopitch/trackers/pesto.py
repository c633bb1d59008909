"""PESTO (Riou et al. 2023) as a tracker, with music weights or self-supervised ones."""

import numpy as np

from biopitch.core.arrays import Floats
from biopitch.core.contour import Contour
from biopitch.trackers import pesto_network as network
from biopitch.trackers.gpu import choose_device, flushing_denormals
from biopitch.trackers.pesto_format import PestoCheckpoint
from biopitch.trackers.pesto_network import BINS_PER_OCTAVE, BINS_PER_SEMITONE, MAX_SHIFT
from biopitch.trackers.salience import around_peak, restrict
from biopitch.trackers.slowed import Request, SlowedTracker

_MIDI_NOTES = np.arange(network.N_OUTPUTS) / BINS_PER_SEMITONE
BIN_HZ = 440 * 2 ** ((_MIDI_NOTES - 69) / 12)
_TONAL_DB = 18  # a frame of noise has no bin this far above its median
_QUIETEST_DB = 30  # below the clip's loudest frame


class Pesto(SlowedTracker):
    rate = network.RATE

    def __init__(self, checkpoint: str | PestoCheckpoint = "mir-1k_g7") -> None:
        if checkpoint == "mir-1k":
            self.best_range_hz = (70.0, 850.0)  # its outputs end near 915 Hz
        saved = network.music_checkpoint(checkpoint) if isinstance(checkpoint, str) else checkpoint
        self._encoder = network.load_encoder(saved).to(choose_device())
        self._transform = network.ConstantQ(saved["hcqt_params"])
        self._offset_bins = round(BINS_PER_SEMITONE * float(saved["state_dict"]["shift"]))
        self.context_s = self._transform.width / 2 / network.RATE

    @flushing_denormals()
    def estimate(self, samples: Floats, rate: float, request: Request) -> Contour:
        frames = self._transform(samples, np.rint(request.time_s * rate).astype(int))
        salience = np.roll(network.activations(self._encoder, frames), -self._offset_bins, axis=1)
        salience = restrict(salience, BIN_HZ, request.fmin, request.fmax)
        position, _ = around_peak(salience, salience.argmax(1), network.AVERAGED_BINS)

        # pesto 1's confidence is loudness within the clip, which alone would call any noise voiced.
        heard_db = frames[:, MAX_SHIFT:-MAX_SHIFT]
        peak_db = heard_db.max(1)
        confidence = (peak_db - peak_db.min()) / np.ptp(peak_db) if np.ptp(peak_db) > 0 else np.ones(len(peak_db))
        is_tonal = peak_db - np.median(heard_db, axis=1) > _TONAL_DB
        is_loud = peak_db > peak_db.max() - _QUIETEST_DB
        return Contour(request.time_s, BIN_HZ[0] * 2 ** (position / BINS_PER_OCTAVE), confidence, is_tonal & is_loud)
