"""The settings of the speech stage. A process can hold them without importing any engine."""

from dataclasses import dataclass

from inference.llm.endpoint import Endpoint


@dataclass(frozen=True)
class SpeechSettings:
    """The settings that choose the speech models."""

    whisper_engine: str = "auto"
    whisper_model: str | None = None
    device: str = "auto"
    endpoint: Endpoint | None = None
    """A transcription server, which replaces the local models of the full mode."""
