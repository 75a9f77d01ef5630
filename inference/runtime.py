"""How the model libraries are run: on how many threads, and without reporting home."""

import os


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def silence_telemetry() -> None:
    """Call before importing ONNX Runtime or the hub's client: both send usage data unless told not to."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
