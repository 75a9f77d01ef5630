"""From sound or captions to a transcript."""

from inference.runtime import silence_telemetry

silence_telemetry()
