"""A BERT sentence encoder as an ONNX graph: embedded tokens (batch, tokens, width) and their mask to states."""

import json
import shutil
from pathlib import Path

import numpy as np
import onnx
from safetensors.numpy import load_file

from inference.onnx_graph import CONTRIBUTED, Graph


def convert(source: Path, target: Path) -> None:
    config, tensors = json.loads((source / "config.json").read_bytes()), load_file(source / "model.safetensors")
    g, epsilon = Graph(tensors), config["layer_norm_eps"]
    x = g.norm(g.input("embedded"), "embeddings.LayerNorm", epsilon)
    mask = g.input("mask", kind=onnx.TensorProto.INT32)

    def added(x: str, change: str, name: str) -> str:
        return g.norm(g.op("Add", x, g.linear(change, f"{name}.dense")), f"{name}.LayerNorm", epsilon)

    for layer in (f"encoder.layer.{number}" for number in range(config["num_hidden_layers"])):
        parts = [g.linear(x, f"{layer}.attention.self.{part}") for part in ("query", "key", "value")]
        heads = g.op(
            "MultiHeadAttention", *parts, "", mask, num_heads=config["num_attention_heads"], domain=CONTRIBUTED
        )
        x = added(x, heads, f"{layer}.attention.output")
        x = added(x, g.op("Gelu", g.linear(x, f"{layer}.intermediate.dense")), f"{layer}.output")
    g.save(target / "model.onnx", [x])
    positions = (
        g.tensor("embeddings.position_embeddings.weight") + g.tensor("embeddings.token_type_embeddings.weight")[0]
    )
    np.save(target / "positions.npy", positions)
    np.save(target / "tokens.npy", tensors["embeddings.word_embeddings.weight"].astype(np.float16))
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")
