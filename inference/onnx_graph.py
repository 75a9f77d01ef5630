"""Builds an ONNX graph with int8 matrices from a model's published tensors."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from safetensors import safe_open

# Weights and activations are quantized in blocks of this many values. One scale for a whole activation more than
# doubles the error, because a few of a transformer's channels are far larger than the rest.
QUANTIZATION_BLOCK_SIZE = 128
# The domain of ONNX Runtime's contrib operators, such as MatMulNBits and MultiHeadAttention.
CONTRIB_DOMAIN = "com.microsoft"


class CheckpointTensors(Mapping[str, Any]):
    """The tensors of a safetensors file. Each is read when it is asked for, so that they never fill the memory."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with safe_open(path, "numpy") as file:
            self._names = dict.fromkeys(file.keys())

    def __getitem__(self, name: str) -> Any:
        if name not in self._names:
            raise KeyError(name)
        with safe_open(self._path, "numpy") as file:
            return file.get_tensor(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


class GraphBuilder:
    """Builds an ONNX graph node by node. Each method that adds a node returns the name of that node's output."""

    def __init__(self, tensors: Mapping[str, Any], prefix: str = "") -> None:
        """`prefix` keeps the names of the new values apart from those of a graph that is being rewritten."""
        self._tensors = tensors
        self._prefix = prefix
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []

    def input(self, name: str, shape: Sequence[int | None] | None = None, dtype: int = onnx.TensorProto.FLOAT) -> str:
        """Declare an input of the graph, and return its name."""
        self._inputs.append(helper.make_tensor_value_info(name, dtype, shape))
        return name

    def op(self, op_type: str, *inputs: Any, **attributes: Any) -> str:
        """Add an operator. An input that is a string names a value in the graph, and any other becomes a constant."""
        names = [value if isinstance(value, str) else self._add_constant(value) for value in inputs]
        output = f"{self._prefix}value{len(self._nodes)}"
        self._nodes.append(helper.make_node(op_type, names, [output], **attributes))
        return output

    def add_node(self, node: onnx.NodeProto) -> None:
        self._nodes.append(node)

    def tensor(self, name: str) -> Any:
        """Return one of the model's tensors as float32."""
        return self._tensors[name].astype(np.float32)

    def linear(self, x: str, name: str, scale: float = 1) -> str:
        """Add the model's linear layer of this name, with its output multiplied by `scale`."""
        weight = self.tensor(f"{name}.weight")
        bias = self.tensor(f"{name}.bias") if f"{name}.bias" in self._tensors else np.zeros(len(weight), np.float32)
        return self.quantized_matmul(x, weight * np.float32(scale), bias * np.float32(scale))

    def quantized_matmul(self, x: str, weight: Any, bias: Any) -> str:
        """Add `x @ weight.T + bias`, with symmetric block-wise 8-bit quantization of the weight."""
        blocks = weight.reshape(len(weight), -1, QUANTIZATION_BLOCK_SIZE)
        scales = np.maximum(np.abs(blocks).max(axis=2) / 127, np.float32(1e-12))
        quantized = (np.round(blocks / scales[..., None]) + 128).astype(np.uint8)
        inputs = (x, quantized, scales, "", "", bias)  # The empty names omit the zero points and the group indices.
        return self.op(
            "MatMulNBits",
            *inputs,
            N=weight.shape[0],
            K=weight.shape[1],
            bits=8,
            block_size=QUANTIZATION_BLOCK_SIZE,
            accuracy_level=4,  # Quantize the activations to int8 too.
            domain=CONTRIB_DOMAIN,
        )

    def layer_norm(self, x: str, name: str, epsilon: float = 1e-5) -> str:
        """Add the model's layer normalization of this name."""
        weight = self.tensor(f"{name}.weight")
        bias = self.tensor(f"{name}.bias")
        return self.op("LayerNormalization", x, weight, bias, epsilon=epsilon)

    def save(self, path: Path, outputs: Sequence[str]) -> None:
        """Write the graph to `path`, and its weights to a `.weights` file beside it."""
        output_infos = [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self._nodes, path.stem, self._inputs, output_infos, self._constants)
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid(CONTRIB_DOMAIN, 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=9)
        onnx.save(model, path, save_as_external_data=True, location=f"{path.stem}.weights")

    def replace_nodes_of(self, model: onnx.ModelProto) -> None:
        """Give a model these nodes in place of its own. It keeps its constants, and the inputs not declared here."""
        declared = {own.name for own in self._inputs}
        inputs = [own for own in model.graph.input if own.name not in declared] + self._inputs
        constants = [*model.graph.initializer, *self._constants]
        model.graph.CopyFrom(helper.make_graph(self._nodes, model.graph.name, inputs, model.graph.output, constants))

    def _add_constant(self, value: Any) -> str:
        name = f"{self._prefix}constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name
