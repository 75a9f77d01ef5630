"""Rewrites the stored graphs so that the memory (the keys and values of the cross-attention) is held in 8 bits.

The decoder reads all of a clip's memory for each token, which in float32 takes longer than the rest of its work. The
rewrite is done when the model is loaded, so that it also applies to models that were stored by any release.

Each memory tensor becomes two: its int8 values, with a spare axis after the heads, and a scale for each channel.
"""

import numpy as np
import openvino
import openvino.opset13 as ops

PARTS_AXIS = 2
_LARGEST = 127


def holds_keys(index: int) -> bool:
    """Return whether the memory tensor with this index holds keys, of shape (B, H, W, 1500), rather than values."""
    return index % 2 == 0


def quantize_outputs(memory_network: openvino.Model) -> openvino.Model:
    """Return a network that gives the values and the scales of each of this one's outputs in turn."""
    outputs = []
    for index, result in enumerate(memory_network.get_results()):
        memory = result.input_value(0)
        steps_axis = 3 if holds_keys(index) else 2
        peaks = ops.reduce_max(ops.absolute(memory), [steps_axis], keep_dims=True)
        scales = ops.maximum(ops.multiply(peaks, np.float32(1 / _LARGEST)), np.float32(1e-12))
        # The clamp is for CPUs that compute in bfloat16, where a peak can come out as 128.
        values = ops.clamp(ops.round(ops.divide(memory, scales), "half_to_even"), -_LARGEST, _LARGEST)
        outputs.append(ops.unsqueeze(ops.convert(values, np.int8), PARTS_AXIS))
        outputs.append(ops.reshape(scales, [0, 0, 1, -1], True))
    return openvino.Model(outputs, memory_network.get_parameters())
