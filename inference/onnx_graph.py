"""Building an ONNX graph with int8 matrices from a model's published tensors."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

# Weights and activations are scaled in blocks of this many. One scale for a whole activation more than doubles the
# error, because a few of a transformer's channels are far larger than the rest.
_BLOCK = 128
CONTRIBUTED = "com.microsoft"


class Graph:
    def __init__(self, tensors: dict[str, Any]) -> None:
        self._tensors = tensors
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []

    def input(self, name: str, shape: Sequence[int] | None = None, kind: int = onnx.TensorProto.FLOAT) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """An input is the name of a value, or a constant."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self._nodes.append(helper.make_node(kind, names, [f"value{len(self._nodes)}"], **attributes))
        return str(self._nodes[-1].output[0])

    def tensor(self, name: str) -> Any:
        return self._tensors[name].astype(np.float32)

    def linear(self, x: str, name: str, scale: float = 1) -> str:
        weight = self.tensor(f"{name}.weight")
        bias = self.tensor(f"{name}.bias") if f"{name}.bias" in self._tensors else np.zeros(len(weight), np.float32)
        return self.product(x, weight * np.float32(scale), bias * np.float32(scale))

    def product(self, x: str, weight: Any, bias: Any) -> str:
        blocks = weight.reshape(len(weight), -1, _BLOCK)
        scales = np.maximum(np.abs(blocks).max(axis=2) / 127, np.float32(1e-12))
        packed = (np.round(blocks / scales[..., None]) + 128).astype(np.uint8)
        shape = {"N": weight.shape[0], "K": weight.shape[1], "bits": 8, "block_size": _BLOCK}
        return self.op("MatMulNBits", x, packed, scales, "", "", bias, **shape, accuracy_level=4, domain=CONTRIBUTED)

    def norm(self, x: str, name: str, epsilon: float = 1e-5) -> str:
        return self.op(
            "LayerNormalization", x, self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias"), epsilon=epsilon
        )

    def save(self, path: Path, outputs: Sequence[str]) -> None:
        described = [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self._nodes, path.stem, self._inputs, described, self._constants)
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid(CONTRIBUTED, 1)]
        onnx.save(
            helper.make_model(graph, opset_imports=opsets, ir_version=9),
            path,
            save_as_external_data=True,
            location=f"{path.stem}.weights",
        )

    def _constant(self, value: Any) -> str:
        self._constants.append(numpy_helper.from_array(np.asarray(value), f"constant{len(self._constants)}"))
        return str(self._constants[-1].name)
