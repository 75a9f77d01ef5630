"""One forward pass of the converted model over the new tokens of several sequences, with paged attention."""

import mmap
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np
import openvino
from numpy.typing import NDArray
from openvino._offline_transformations import paged_attention_transformation

from inference.llm.openvino_writer.files import MODEL_FILE
from inference.runtime import thread_count


class Chunk(NamedTuple):
    """The tokens of one sequence that a pass reads."""

    tokens: Sequence[int]
    past: int
    """How many earlier tokens of the sequence are in the cache."""
    blocks: Sequence[int]
    """The cache's blocks that hold the earlier tokens, and that take these."""
    predictions: int
    """For how many of its last tokens the logits are wanted."""


class PagedDecoder:
    def __init__(self, folder: Path, cache_tokens: int) -> None:
        core = openvino.Core()
        with (folder / MODEL_FILE).with_suffix(".bin").open("rb") as file:
            self._weights = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        weights = openvino.Tensor(np.frombuffer(self._weights, np.uint8), shared_memory=True)
        model = core.read_model((folder / MODEL_FILE).read_bytes(), weights)
        paged_attention_transformation(model)
        settings = {
            "INFERENCE_NUM_THREADS": thread_count(),
            "ENABLE_CPU_PINNING": False,
            # With bfloat16, OpenVINO does not quantise the activations, and so leaves the int8 instructions idle.
            "INFERENCE_PRECISION_HINT": "f32",
            "DYNAMIC_QUANTIZATION_GROUP_SIZE": "128",
            "KV_CACHE_PRECISION": "f16",
        }
        compiled = core.compile_model(model, "CPU", settings)
        self._request = compiled.create_infer_request()
        caches = [port for port in compiled.inputs if "_cache." in port.any_name]
        # A cache has the shape (blocks, heads, tokens, head size). A block takes memory only once it is written.
        block_shape = [dimension.get_length() for dimension in list(caches[0].partial_shape)[1:]]
        self.block_size: int = block_shape[1]
        self.block_count = cache_tokens // self.block_size
        for port in caches:
            self._request.set_tensor(port, openvino.Tensor(port.element_type, [self.block_count, *block_shape]))
        # The first pass rearranges the weights for the CPU. The mapped file need not stay in memory beside that copy.
        self.predict([Chunk(tokens=[0], past=0, blocks=[0], predictions=1)])
        self._weights.madvise(mmap.MADV_DONTNEED)

    def predict(self, chunks: Sequence[Chunk]) -> list[NDArray[np.float32]]:
        """Return each chunk's logits, of shape (predictions, vocabulary). The next call overwrites them."""
        ends = list(accumulate(len(chunk.tokens) for chunk in chunks))
        rows = [row for chunk, end in zip(chunks, ends, strict=True) for row in range(end - chunk.predictions, end)]
        positions = [chunk.past + offset for chunk in chunks for offset in range(len(chunk.tokens))]
        inputs = {
            "input_ids": np.array([token for chunk in chunks for token in chunk.tokens], np.int64),
            "position_ids": np.array(positions, np.int64),
            "logit_rows": np.array(rows, np.int64),
            "max_context_len": np.array(max(positions) + 1, np.int32),
            "past_lens": np.array([chunk.past for chunk in chunks], np.int32),
            "subsequence_begins": np.array([0, *ends], np.int32),
            "block_indices": np.array([block for chunk in chunks for block in chunk.blocks], np.int32),
            "block_indices_begins": np.array([0, *accumulate(len(chunk.blocks) for chunk in chunks)], np.int32),
        }
        logits = self._request.infer(inputs, share_outputs=True)[0]
        return np.split(logits, list(accumulate(chunk.predictions for chunk in chunks))[:-1])
