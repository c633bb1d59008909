"""pesto-pitch's network and constant-Q kernels, applied to single frames at exact times."""

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor, nn

from biopitch.core.arrays import Floats, Ints
from biopitch.trackers.compute import package_file
from biopitch.trackers.pesto_format import EncoderParams, PestoCheckpoint, TransformParams

try:
    from pesto.model import Resnet1d
    from pesto.utils.hcqt import create_cqt_kernels
except (OSError, RuntimeError) as error:
    raise ImportError(
        f"PESTO needs torchaudio, which does not load beside this torch ({error}). Install a matching pair: "
        "pip install --force-reinstall torch==2.14.1 torchaudio==2.11.1"
    ) from error

RATE = 16_000
BINS_PER_SEMITONE = 3
BINS_PER_OCTAVE = 12 * BINS_PER_SEMITONE
N_OUTPUTS = 128 * BINS_PER_SEMITONE  # every MIDI note
AVERAGED_BINS = 2  # on each side of the outputs' peak, as in pesto-pitch
MAX_SHIFT = 16  # bins cropped from each end, which training uses to shift the pitch
Q = 1 / (2 ** (1 / BINS_PER_OCTAVE) - 1)


class ConstantQ:
    """Constant-Q frames in decibels, for a checkpoint's ``hcqt_params``."""

    def __init__(self, params: TransformParams) -> None:
        fmin = params["fmin"] / 2 ** (1 / BINS_PER_OCTAVE)
        kernels, self.width, lengths, self.bin_hz = create_cqt_kernels(
            Q, RATE, fmin, params["n_bins"], BINS_PER_OCTAVE, gamma=params.get("gamma", 0)
        )
        kernels = kernels * np.sqrt(lengths.numpy())[:, None]
        # Higher octaves have shorter kernels; skipping their zeros saves most of the work.
        self._octaves = []
        for first in range(0, len(kernels), BINS_PER_OCTAVE):
            edge = max(0, (self.width - int(lengths[first])) // 2 - 1)
            part = kernels[first : first + BINS_PER_OCTAVE, edge : self.width - edge]
            self._octaves.append((edge, np.ascontiguousarray(np.concatenate([part.real, part.imag]).T)))

    def __call__(self, samples: Floats, centres: Ints) -> Floats:
        windows = sliding_window_view(np.pad(samples, self.width), self.width)
        parts = []
        for chunk in np.array_split(centres + self.width // 2, 1 + len(centres) // 256):
            octaves = (windows[chunk, edge : self.width - edge] @ kernel for edge, kernel in self._octaves)
            parts.append(np.hstack([np.hypot(*np.split(octave, 2, axis=1)) for octave in octaves]))
        return 20 * np.log10(np.maximum(np.concatenate(parts), np.finfo("f4").eps))


class _Toeplitz(nn.Module):
    """PESTO's last layer as a matrix product, which is far quicker than its one long convolution."""

    def __init__(self, weight: nn.Parameter) -> None:
        super().__init__()
        self.weight = weight

    def forward(self, x: Tensor) -> Tensor:
        return (x @ self.weight[0, 0].unfold(0, x.shape[-1], 1).T.contiguous()).flip(-1)


def build_encoder(hparams: EncoderParams) -> Resnet1d:
    encoder = Resnet1d(**{**hparams, "n_chan_layers": list(hparams["n_chan_layers"])})
    encoder.fc = _Toeplitz(encoder.fc.weight)
    return encoder


def load_encoder(checkpoint: PestoCheckpoint) -> Resnet1d:
    """The trained encoder of a checkpoint, in evaluation mode."""
    encoder = build_encoder(checkpoint["hparams"]["encoder"])
    state = {k.removeprefix("encoder."): v for k, v in checkpoint["state_dict"].items() if k.startswith("encoder.")}
    if "prefilt_layers.0.weight" in state:
        # mir-1k dates from pesto 1, whose residual convolution had no activation. pesto 2
        # would leave that layer random.
        encoder.prefilt_layers[0] = encoder.prefilt_layers[0][0]
    encoder.load_state_dict(state)
    return encoder.eval()


def music_checkpoint(name: str) -> PestoCheckpoint:
    """A checkpoint that pesto-pitch ships. ``mir-1k_g7`` pickles its settings; it is as trusted as the package."""
    checkpoint: PestoCheckpoint = torch.load(
        package_file("pesto", f"weights/{name}.ckpt"), map_location="cpu", weights_only=False
    )
    return checkpoint


def activations(encoder: Resnet1d, frames: Floats) -> Floats:
    """The encoder's 384 outputs for uncropped constant-Q frames."""
    device = encoder.fc.weight.device
    cropped = torch.from_numpy(frames[:, None, MAX_SHIFT:-MAX_SHIFT])
    with torch.no_grad():
        return torch.cat([encoder(batch.to(device)).cpu() for batch in cropped.split(128)]).numpy()
