"""Rewrites the decoder's graph so that its cross-attention reads the memory that `quantized_memory.py` describes."""

from pathlib import Path

import numpy as np
import onnx

from inference.onnx_graph import GraphBuilder
from speech.engines.onnx_whisper.quantized_memory import PARTS_AXIS, holds_keys

# Without VNNI, ONNX Runtime's 8-bit product overflows unless one of its factors keeps to 7 bits.
_LARGEST = np.float32(127)


def quantize_inputs(decoder_file: Path) -> bytes:
    """Return the decoder's graph, with each input `memoryN` in 8 bits and its scales in `scalesN`."""
    model = onnx.load(decoder_file, load_external_data=False)
    graph = GraphBuilder({}, prefix="quantized_")
    for node in model.graph.node:
        if node.op_type == "MatMul" and node.input[1].startswith("memory"):
            index = int(node.input[1].removeprefix("memory"))
            multiply = _attention_scores if holds_keys(index) else _weighted_values
            memory = graph.input(node.input[1], dtype=onnx.TensorProto.INT8)
            product = multiply(graph, node.input[0], memory, graph.input(f"scales{index}"))
            graph.add_node(onnx.helper.make_node("Identity", [product], node.output))
        else:
            graph.add_node(node)
    graph.replace_nodes_of(model)
    return bytes(model.SerializeToString())


def _attention_scores(graph: GraphBuilder, queries: str, keys: str, scales: str) -> str:
    """Multiply by the keys. The queries' positive and negative parts get 7 bits each."""
    scaled = graph.op("Unsqueeze", graph.op("Mul", queries, scales), [PARTS_AXIS])
    peaks = graph.op("Max", graph.op("ReduceMax", graph.op("Abs", scaled), [-1]), np.float32(1e-12))
    steps = graph.op("Mul", peaks, np.array([1, -1], np.float32).reshape(2, 1, 1) / _LARGEST)
    parts = graph.op("QuantizeLinear", graph.op("Div", scaled, steps), np.float32(1))  # It turns negatives into 0.
    return _sum_of_products(graph, parts, steps, keys)


def _weighted_values(graph: GraphBuilder, weights: str, values: str, scales: str) -> str:
    """Multiply by the values. The weights get two digits of 7 bits, since many small ones add up to much."""
    scaled = graph.op("Mul", graph.op("Unsqueeze", weights, [PARTS_AXIS]), _LARGEST)
    whole = graph.op("Floor", scaled)
    high = graph.op("QuantizeLinear", whole, np.float32(1))
    low = graph.op("QuantizeLinear", graph.op("Sub", scaled, whole), 1 / _LARGEST)
    steps = np.array([1 / _LARGEST, 1 / _LARGEST**2]).reshape(2, 1, 1)
    parts = graph.op("Concat", high, low, axis=PARTS_AXIS)
    return graph.op("Mul", _sum_of_products(graph, parts, steps, values), scales)


def _sum_of_products(graph: GraphBuilder, parts: str, steps: object, memory: str) -> str:
    """The parts lie on an axis of their own, because ONNX Runtime multiplies a single row without copying `memory`."""
    products = graph.op("Cast", graph.op("MatMulInteger", parts, memory), to=onnx.TensorProto.FLOAT)
    return graph.op("ReduceSum", graph.op("Mul", products, steps), [PARTS_AXIS], keepdims=0)
