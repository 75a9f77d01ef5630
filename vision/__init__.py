"""From the picture to key frames and their text."""

from inference.runtime import silence_telemetry

silence_telemetry()
