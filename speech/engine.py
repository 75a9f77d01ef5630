"""What a Whisper implementation must do. Voice detection, repairs and spelling are built on top, once for all."""

from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Protocol, TypeVar

from domain.errors import Outage
from domain.protocols import Progress
from inference.cache import ModelCache, damaged_model
from inference.whisper_weights import whisper_recipe
from speech.sentences import Word
from speech.sound import Samples

Clip = TypeVar("Clip")

# Punctuation that goes with the word after it, and with the word before it.
OPENING_MARKS = "\"'“¿([{-"
CLOSING_MARKS = "\"'.。,，!！?？:：”)]}、"


class Engine(Protocol[Clip]):
    def encode(self, samples: Samples) -> Clip:
        """Take in at most 30 s of 16 kHz sound. This is the costly part, so the result serves all calls below."""

    def languages(self, clip: Clip) -> dict[str, float]:
        """The probability of each language code that the model knows."""

    def words(self, clips: Sequence[Clip], language: str) -> list[list[Word]]:
        """What is said in each clip, timed from its start."""

    def texts(self, clips: Sequence[Clip], language: str, hint: str) -> list[str]:
        """What is said in each clip, leaning towards the spellings in `hint`."""


def load_engine(engine: str, model: str, cache: ModelCache, progress: Progress) -> Engine[Any]:
    make: Callable[[Path], Engine[Any]]
    if engine == "openai-whisper":
        if not find_spec("whisper"):
            message = "This engine is an extra. In Showtell's folder, run `pip install '.[openai-whisper]'`."
            raise Outage("engine_not_installed", message)
        from speech.engines.reference import OpenAIWhisper as make
    else:
        from speech.engines.faster import FasterWhisper as make
    folder = cache.get(whisper_recipe(engine, model), progress)
    try:
        return make(folder)
    except Exception as error:
        raise damaged_model(folder, error) from error
