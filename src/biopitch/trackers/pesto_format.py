"""The layout of a PESTO checkpoint. The names are pesto-pitch's, so that it can open the models that we train."""

from typing import NotRequired, TypedDict

from torch import Tensor


class TransformParams(TypedDict):
    """The constant-Q transform."""

    harmonics: list[int]
    fmin: float
    fmax: float | None
    bins_per_semitone: int
    n_bins: int
    center_bins: bool
    gamma: NotRequired[float]  # shortens the kernels of the low bins


class EncoderParams(TypedDict):
    n_chan_input: int
    n_chan_layers: list[int]
    n_prefilt_layers: int
    prefilt_kernel_size: int
    residual: bool
    n_bins_in: int
    output_dim: int
    activation_fn: str
    a_lrelu: float
    p_dropout: float


class Hyperparameters(TypedDict):
    encoder: EncoderParams
    pitch_shift: dict[str, int]
    reduction: str


class PestoCheckpoint(TypedDict):
    state_dict: dict[str, Tensor]
    hcqt_params: TransformParams
    hparams: Hyperparameters
