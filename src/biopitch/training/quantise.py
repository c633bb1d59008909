"""Round a trained network to 8-bit integers, which most processors run about twice as fast."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from biopitch.core.arrays import Floats
from biopitch.io.files import atomic_write

Inputs = dict[str, Floats]


@dataclass
class _Examples:
    """What onnxruntime asks of a source of calibration data."""

    inputs: Iterator[Inputs]

    def get_next(self) -> Inputs | None:
        return next(self.inputs, None)


def quantise(weights: Path, rounded: Path, examples: Iterator[Inputs]) -> None:
    """``examples`` show the range of each layer's values."""
    import onnx
    from onnxruntime import quantization

    nodes = onnx.load(weights).graph.node
    # The last layers place F0 and a call's edges between the cells, which takes more than 8 bits.
    first_output = min(number for number, node in enumerate(nodes) if node.name.endswith("out/Conv"))
    with atomic_write(rounded) as partial:
        quantization.quantize_static(
            weights,
            partial,
            _Examples(examples),
            per_channel=True,
            reduce_range=True,  # processors without VNNI instructions overflow on full 8-bit weights
            activation_type=quantization.QuantType.QUInt8,
            nodes_to_exclude=[node.name for node in nodes[first_output:]],
        )
