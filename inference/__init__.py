"""The model cache and the embedding models."""

from inference.runtime import silence_telemetry

silence_telemetry()
