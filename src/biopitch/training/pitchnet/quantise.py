"""Round the trained network to 8-bit integers, which most processors run about twice as fast."""

from pathlib import Path

from biopitch.core.arrays import Floats
from biopitch.io.files import atomic_write
from biopitch.training.pitchnet.batches import training_batch

_CALIBRATION_CLIPS = 40


class _Clips:
    """What onnxruntime asks of a source of calibration data."""

    def __init__(self, seed: int) -> None:
        self._clips = (training_batch(seed, step, 1).features for step in range(_CALIBRATION_CLIPS))

    def get_next(self) -> dict[str, Floats] | None:
        features = next(self._clips, None)
        return None if features is None else {"features": features}


def quantise(weights: Path, rounded: Path, seed: int) -> None:
    import onnx
    from onnxruntime import quantization

    nodes = onnx.load(weights).graph.node
    # The last layer places F0 between the bins, which takes more than 8 bits.
    last = max(number for number, node in enumerate(nodes) if node.op_type == "Conv")
    with atomic_write(rounded) as partial:
        quantization.quantize_static(
            weights,
            partial,
            _Clips(seed),
            per_channel=True,
            reduce_range=True,  # processors without VNNI instructions overflow on full 8-bit weights
            activation_type=quantization.QuantType.QUInt8,
            nodes_to_exclude=[node.name for node in nodes[last:]],
        )
