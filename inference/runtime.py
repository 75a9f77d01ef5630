"""Opening models in OpenVINO and ONNX Runtime, with the right number of threads and with telemetry off."""

import ctypes
import math
import os
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

_MAX_THREADS = 16  # These models' matrices are too small to keep more threads busy.
# The files that hold the CPU quota and its period, in cgroup v2 and in cgroup v1.
_CPU_QUOTA_FILES = (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"])


def thread_count(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """Return the number of threads that a model should use.

    It stays within a container's CPU quota, because threads beyond that are throttled while the others wait for them.
    OMP_NUM_THREADS replaces the default upper limit, which lets several workers share a machine.
    """
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for names in _CPU_QUOTA_FILES:
        with suppress(OSError, ValueError):  # The file is missing, or the quota is `max`.
            content = " ".join((cgroup / name).read_text() for name in names)
            quota, period = map(int, content.split())
            if quota > 0:
                count = min(count, math.ceil(quota / period))
    requested = os.getenv("OMP_NUM_THREADS", "")
    if requested.isdecimal() and int(requested):
        return min(count, int(requested))
    return min(count, _MAX_THREADS)


def total_memory(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """Return the bytes of memory that this machine has, or its container's limit if that is lower."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):  # The file is missing, or says `max`.
            limits.append(int((cgroup / name).read_text()))
    return min(limits)


def release_free_memory() -> None:
    """Hand freed memory back to the system. glibc would keep it, and other C libraries have no such function."""
    with suppress(AttributeError):
        ctypes.CDLL(None).malloc_trim(0)


def has_int8_instructions(cpu_info: Path = Path("/proc/cpuinfo")) -> bool:
    """Return whether this is an x86 CPU with VNNI, which multiplies 8-bit matrices several times as fast."""
    with suppress(OSError):
        return not {"avx512_vnni", "avx_vnni"}.isdisjoint(cpu_info.read_text().split())
    return False


def configure_libraries() -> None:
    """Switch off the telemetry of ONNX Runtime, OpenVINO and the hub client, and limit NumPy's and OpenCV's threads.

    Call this before any of them is imported. Calling it again does no harm.
    """
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    # OpenVINO's telemetry has no switch. This makes its import fail, which OpenVINO tolerates.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    # Our own matrices and pictures are small. These libraries' idle threads would spin on the models' cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # This is for child processes. glibc gives each thread a heap of its own, and each heap keeps what was freed in it.
    os.environ.setdefault("MALLOC_ARENA_MAX", str(thread_count()))
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")


@cache
def _openvino_core() -> Any:
    configure_libraries()
    import openvino

    return openvino.Core()


def open_openvino_model(model: Path, cache_folder: Path, rewrite: Callable[[Any], Any] | None = None) -> Any:
    """Compile a model with OpenVINO, after `rewrite` has changed it, and return an inference request for it.

    It computes in bfloat16 where the CPU can, and otherwise in int8 or float32. The compiled model is kept in
    `cache_folder`, separately for each kind of CPU, because that folder may be copied to another machine.
    """
    core = _openvino_core()
    cpu = repr([core.get_property("CPU", name) for name in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")])
    compiled_folder = cache_folder / f"compiled-{zlib.crc32(cpu.encode()):x}"
    settings = {
        "INFERENCE_NUM_THREADS": thread_count(),
        "ENABLE_CPU_PINNING": False,  # Another stage may be running beside this one.
        "DYNAMIC_QUANTIZATION_GROUP_SIZE": "128",
        "CACHE_DIR": str(compiled_folder) if os.access(cache_folder, os.W_OK) else "",
    }
    source = rewrite(core.read_model(model)) if rewrite else model
    return core.compile_model(source, "CPU", settings).create_infer_request()


def read_onnx_metadata(model: Path, key: str) -> str:
    """Return the value of a key in an ONNX file's metadata."""
    return str(_openvino_core().read_model(model).get_rt_info(["framework", key]).astype(str))


def open_onnx_session(model: Path, graph: bytes | None = None) -> Any:
    """Return an ONNX Runtime session that runs the model on the CPU. `graph` replaces its own, on the same weights."""
    configure_libraries()
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = thread_count()
    options.enable_mem_pattern = False  # It plans memory anew for each shape of input, and keeps every plan.
    options.add_session_config_entry("session.force_spinning_stop", "1")  # Idle threads would slow the next model's.
    if graph:
        options.add_session_config_entry("session.model_external_initializers_file_folder_path", str(model.parent))
    return onnxruntime.InferenceSession(graph or model, options, ["CPUExecutionProvider"])
