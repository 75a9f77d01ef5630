"""Combines a small Whisper model with engines that transcribe better but lack its other abilities."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from speech.audio import SAMPLE_RATE, Samples
from speech.engine import EncoderDecoderEngine, Engine
from speech.sentences import Word

ChooseEngine = Callable[[str, float], Engine]
"""Takes a language and the seconds of speech in it, and returns the engine that is to transcribe them."""


class GuidedClip(NamedTuple):
    samples: Samples
    encoding: Any
    """The guide's encoding of the samples."""


class GuidedEngine(EncoderDecoderEngine[GuidedClip]):
    """The guide identifies languages and decides between spellings. The engine for each language gives the words."""

    name = "guided"

    def __init__(self, guide: EncoderDecoderEngine[Any], choose_engine: ChooseEngine) -> None:
        self._guide = guide
        self._choose_engine = choose_engine

    def encode(self, samples: Samples) -> GuidedClip:
        return GuidedClip(samples, self._guide.encode(samples))

    def detect_language(self, encodings: Sequence[GuidedClip]) -> list[dict[str, float]]:
        return self._guide.detect_language([clip.encoding for clip in encodings])

    def decode(self, encodings: Sequence[GuidedClip], language: str) -> list[list[Word]]:
        engine = self._choose_engine(language, sum(len(clip.samples) for clip in encodings) / SAMPLE_RATE)
        if engine is self._guide:
            return self._guide.decode([clip.encoding for clip in encodings], language)
        transcripts = engine.transcribe([clip.samples for clip in encodings], language)
        # Parakeet gives no word at all for some faint or overlapping speech that Whisper makes out.
        return [
            words or self._guide.decode([clip.encoding], language)[0]
            for clip, words in zip(encodings, transcripts, strict=True)
        ]

    def score_texts(self, encoding: GuidedClip, language: str, hint: str, texts: Sequence[str]) -> list[float]:
        return self._guide.score_texts(encoding.encoding, language, hint, texts)
