"""How the model libraries are run: on how many threads, and without reporting home."""

import math
import os
import sys
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

_MOST_THREADS = 16  # These models' matrices are too small to keep more busy.


def cores(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """Within a container's CPU quota: more threads than that are throttled while the others wait for them."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):  # No such file, or `max`.
            quota, period = (int(word) for name in names for word in (cgroup / name).read_text().split())
            count = min(count, math.ceil(quota / period)) if quota > 0 else count
    asked = os.getenv("OMP_NUM_THREADS", "")  # For several workers on one machine.
    return min(count, int(asked) if asked.isdecimal() and int(asked) else _MOST_THREADS)


def configure_libraries() -> None:
    """Call before importing them. ONNX Runtime, OpenVINO and the hub's client send usage data unless stopped."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # It has no switch; this makes its import fail.
    # Our own matrices and pictures are small. These libraries' idle threads would spin on the models' cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")


@cache
def _openvino() -> Any:
    import openvino

    return openvino.Core()


def open_network(model: Path, models: Path) -> Any:
    """An OpenVINO inference request. It computes in bfloat16 where the CPU can, and else in int8 or float32.

    The compiled form is kept among the `models`, apart for each kind of CPU, since that folder may be copied.
    """
    core = _openvino()
    cpu = repr([core.get_property("CPU", name) for name in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")])
    settings = {
        "INFERENCE_NUM_THREADS": cores(),
        "ENABLE_CPU_PINNING": False,  # Another stage may be running beside this one.
        "DYNAMIC_QUANTIZATION_GROUP_SIZE": "128",
        "CACHE_DIR": str(models / f"compiled-{zlib.crc32(cpu.encode()):x}") if os.access(models, os.W_OK) else "",
    }
    return core.compile_model(model, "CPU", settings).create_infer_request()


def network_note(model: Path, key: str) -> str:
    """From an ONNX file's metadata."""
    return str(_openvino().read_model(model).get_rt_info(["framework", key]).astype(str))


def open_session(model: Path) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = cores()
    options.enable_mem_pattern = False  # It plans memory anew for each shape of input, and keeps every plan.
    options.add_session_config_entry("session.force_spinning_stop", "1")  # Idle threads would slow the next model's.
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
