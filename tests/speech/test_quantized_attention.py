"""Cross-attention on a memory in 8 bits gives nearly what it gives in float32."""

import numpy as np
import pytest

from inference.onnx_graph import GraphBuilder
from inference.runtime import open_onnx_session, open_openvino_model
from speech.engines.onnx_whisper.quantized_attention import quantize_inputs
from speech.engines.onnx_whisper.quantized_memory import quantize_outputs

KEYS, VALUES = (1, 4, 64, 1500), (1, 4, 1500, 64)


@pytest.mark.parametrize("tokens", [1, 5])
@pytest.mark.parametrize("sharpness", [0, 0.02, 0.15], ids=["uniform", "diffuse", "peaked"])
def test_the_attended_values_keep_their_precision(tmp_path, tokens, sharpness):
    network = GraphBuilder({})
    network.save(
        tmp_path / "memory.onnx", [network.op("Neg", network.input(*own)) for own in (("k", KEYS), ("v", VALUES))]
    )
    decoder = GraphBuilder({})
    weights = decoder.op("Softmax", decoder.op("MatMul", decoder.input("queries"), decoder.input("memory0")))
    decoder.save(tmp_path / "decoder.onnx", [decoder.op("MatMul", weights, decoder.input("memory1"))])

    random = np.random.default_rng(1)
    channel_sizes = np.geomspace(0.1, 8, 64)
    keys = (random.normal(size=KEYS) * channel_sizes[:, None]).astype(np.float32)
    values = (random.normal(1, size=VALUES) * channel_sizes).astype(np.float32)
    queries = random.normal(0, sharpness, (1, 4, tokens, 64)).astype(np.float32)
    (expected,) = open_onnx_session(tmp_path / "decoder.onnx").run(
        None, {"queries": queries, "memory0": keys, "memory1": values}
    )

    memory = open_openvino_model(tmp_path / "memory.onnx", tmp_path, quantize_outputs).infer([-keys, -values])
    inputs = dict(zip(("memory0", "scales0", "memory1", "scales1"), memory.to_tuple(), strict=True))
    assert inputs["memory0"].dtype == inputs["memory1"].dtype == np.int8
    session = open_onnx_session(tmp_path / "decoder.onnx", quantize_inputs(tmp_path / "decoder.onnx"))
    (attended,) = session.run(None, inputs | {"queries": queries})
    assert np.abs((attended - expected) / channel_sizes).mean() < 0.03
