"""Converts a Parakeet TDT checkpoint to three ONNX graphs whose matrices are int8.

In the shapes below, T is the number of the encoder's steps, D its width, W the width of the decoder, and B the batch
size.

encoder    spectrogram (1, 1, 8T, mels), positions (1, 2T-1, D) and distances (T, T) -> steps (1, T, W)
predictor  embedded tokens (B, W) and each LSTM layer's hidden and cell state (B, W) -> prediction (B, W), new states
joint      steps (B, W) and predictions (B, W) -> the logits of the tokens, followed by those of the durations
"""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from inference.onnx_graph import CheckpointTensors, GraphBuilder

_BATCH_NORM_EPSILON = 1e-5


class _ConformerGraph(GraphBuilder):
    """Adds the blocks of a FastConformer. Each method takes and returns the names of values in the graph."""

    def __init__(self, tensors: CheckpointTensors, config: dict[str, Any]) -> None:
        super().__init__(tensors)
        self._head_count = config["num_attention_heads"]
        self._width = config["hidden_size"]

    def subsample(self, x: str) -> str:
        """Reduce the spectrogram eightfold in time and frequency, with depthwise separable convolutions."""
        x = self.op("Relu", self._convolve_2d(x, layer=0))
        for layer in (2, 5):
            x = self.op("Relu", self._convolve_2d(self._convolve_2d(x, layer, is_depthwise=True), layer + 1))
        steps = self.op("Reshape", self.op("Transpose", x, perm=(0, 2, 1, 3)), [0, 0, -1])
        return self.linear(steps, "encoder.subsampling.linear")

    def feed_forward(self, x: str, layer: str, number: int) -> str:
        """Add one of a layer's two feed-forward blocks, each of which counts half."""
        name = f"{layer}.feed_forward{number}"
        hidden = self.linear(self.layer_norm(x, f"{layer}.norm_feed_forward{number}"), f"{name}.linear1")
        return self.op("Add", x, self.linear(self._swish(hidden), f"{name}.linear2", scale=0.5))

    def attend(self, x: str, layer: str, positions: str, distances: str) -> str:
        """Add self-attention with relative positions, as in Transformer-XL."""
        name = f"{layer}.self_attn"
        scale = (self._width // self._head_count) ** -0.5
        normed = self.layer_norm(x, f"{layer}.norm_self_att")
        queries = self._split_heads(self.linear(normed, f"{name}.q_proj", scale))
        keys = self._split_heads(self.linear(normed, f"{name}.k_proj"), axes=(0, 2, 3, 1))
        values = self._split_heads(self.linear(normed, f"{name}.v_proj"))
        position_keys = self._split_heads(self.linear(positions, f"{name}.relative_k_proj"), axes=(0, 2, 3, 1))

        def score(bias_name: str, against: str) -> str:
            bias = self.tensor(f"{name}.{bias_name}")[:, None] * scale
            return self.op("MatMul", self.op("Add", queries, bias), against)

        by_distance = self.op("Reshape", score("bias_v", position_keys), [0, 0, -1])
        scores = self.op("Add", score("bias_u", keys), self.op("Gather", by_distance, distances, axis=2))
        heads = self.op("Transpose", self.op("MatMul", self.op("Softmax", scores), values), perm=(0, 2, 1, 3))
        return self.op("Add", x, self.linear(self.op("Reshape", heads, [0, 0, self._width]), f"{name}.o_proj"))

    def convolve(self, x: str, layer: str) -> str:
        """Add the gated convolution along time. Its batch normalization is folded into the weights."""
        name = f"{layer}.conv"
        no_bias = np.zeros(self._width, np.float32)
        normed = self.layer_norm(x, f"{layer}.norm_conv")
        value_weight, gate_weight = np.split(self.tensor(f"{name}.pointwise_conv1.weight")[..., 0], 2)
        gate = self.op("Sigmoid", self.quantized_matmul(normed, gate_weight, no_bias))
        gated = self.op("Mul", self.quantized_matmul(normed, value_weight, no_bias), gate)

        deviation = np.sqrt(self.tensor(f"{name}.norm.running_var") + _BATCH_NORM_EPSILON)
        gain = self.tensor(f"{name}.norm.weight") / deviation
        weight = self.tensor(f"{name}.depthwise_conv.weight") * gain[:, None, None]
        bias = self.tensor(f"{name}.norm.bias") - self.tensor(f"{name}.norm.running_mean") * gain
        channels = self.op("Transpose", gated, perm=(0, 2, 1))
        channels = self.op("Conv", channels, weight, bias, group=self._width, pads=[weight.shape[2] // 2] * 2)
        hidden = self.op("Transpose", self._swish(channels), perm=(0, 2, 1))
        output_weight = self.tensor(f"{name}.pointwise_conv2.weight")[..., 0]
        return self.op("Add", x, self.quantized_matmul(hidden, output_weight, no_bias))

    def _convolve_2d(self, x: str, layer: int, is_depthwise: bool = False) -> str:
        """Add a convolution of the subsampling. Those that are wider than one cell halve both axes."""
        name = f"encoder.subsampling.layers.{layer}"
        weight = self.tensor(f"{name}.weight")
        padding = weight.shape[2] // 2
        attributes = {"strides": [2 if padding else 1] * 2, "pads": [padding] * 4}
        groups = len(weight) if is_depthwise else 1
        return self.op("Conv", x, weight, self.tensor(f"{name}.bias"), group=groups, **attributes)

    def _split_heads(self, x: str, axes: tuple[int, ...] = (0, 2, 1, 3)) -> str:
        shape = [0, 0, self._head_count, self._width // self._head_count]
        return self.op("Transpose", self.op("Reshape", x, shape), perm=axes)

    def _swish(self, x: str) -> str:
        return self.op("Mul", x, self.op("Sigmoid", x))


def convert(source: Path, target: Path) -> None:
    """Read the checkpoint in `source`, and write the graphs and the embedding table to `target`."""
    for name in ("config.json", "tokenizer.json"):
        shutil.copyfile(source / name, target / name)
    config = json.loads((source / "config.json").read_bytes())
    tensors = CheckpointTensors(source / "model.safetensors")
    _write_encoder(tensors, config["encoder_config"], target / "encoder.onnx")
    _write_predictor(tensors, config["num_decoder_layers"], target / "predictor.onnx")
    joint = GraphBuilder(tensors)
    hidden = joint.op("Relu", joint.op("Add", joint.input("steps"), joint.input("predictions")))
    joint.save(target / "joint.onnx", [joint.linear(hidden, "joint.head")])
    np.save(target / "tokens.npy", tensors["decoder.embedding.weight"].astype(np.float16))


def _write_encoder(tensors: CheckpointTensors, config: dict[str, Any], path: Path) -> None:
    graph = _ConformerGraph(tensors, config)
    x = graph.subsample(graph.input("spectrogram", (1, 1, None, config["num_mel_bins"])))
    positions = graph.input("positions", (1, None, config["hidden_size"]))
    distances = graph.input("distances", (None, None), onnx.TensorProto.INT32)
    for number in range(config["num_hidden_layers"]):
        layer = f"encoder.layers.{number}"
        x = graph.feed_forward(x, layer, 1)
        x = graph.attend(x, layer, positions, distances)
        x = graph.convolve(x, layer)
        x = graph.feed_forward(x, layer, 2)
        x = graph.layer_norm(x, f"{layer}.norm_out")
    graph.save(path, [graph.linear(x, "encoder_projector")])


def _write_predictor(tensors: CheckpointTensors, layer_count: int, path: Path) -> None:
    """Write one step of the LSTM. ONNX's own LSTM operator has no block-wise int8 form."""
    graph = GraphBuilder(tensors)
    x = graph.input("embedded")
    new_states = []
    for layer in range(layer_count):
        hidden = graph.input(f"state{2 * layer}")
        cell = graph.input(f"state{2 * layer + 1}")
        weight = np.hstack([graph.tensor(f"decoder.lstm.weight_{part}_l{layer}") for part in ("ih", "hh")])
        bias = graph.tensor(f"decoder.lstm.bias_ih_l{layer}") + graph.tensor(f"decoder.lstm.bias_hh_l{layer}")
        joined = graph.op("Concat", x, hidden, axis=1)
        input_gate, forget_gate, candidate, output_gate = (
            graph.quantized_matmul(joined, gate_weight, gate_bias)
            for gate_weight, gate_bias in zip(np.split(weight, 4), np.split(bias, 4), strict=True)
        )
        kept = graph.op("Mul", graph.op("Sigmoid", forget_gate), cell)
        added = graph.op("Mul", graph.op("Sigmoid", input_gate), graph.op("Tanh", candidate))
        cell = graph.op("Add", kept, added)
        x = graph.op("Mul", graph.op("Sigmoid", output_gate), graph.op("Tanh", cell))
        new_states += [x, cell]
    graph.save(path, [graph.linear(x, "decoder.decoder_projector"), *new_states])
