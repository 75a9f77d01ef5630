"""Lists the speech engines by name. Importing this module loads no model library."""

from inference.cache import ModelRecipe
from speech.engine import EngineSpec
from speech.engines.faster_whisper.spec import FASTER_WHISPER
from speech.engines.onnx_whisper.spec import ONNX_WHISPER
from speech.engines.openai_whisper.spec import OPENAI_WHISPER
from speech.engines.parakeet.spec import PARAKEET

ENGINES: dict[str, EngineSpec] = {
    "onnx": ONNX_WHISPER,
    "faster-whisper": FASTER_WHISPER,
    "openai-whisper": OPENAI_WHISPER,
    "parakeet": PARAKEET,
}


def model_recipe(engine: str, model: str) -> ModelRecipe:
    """Return the recipe that downloads a model and converts it for the named engine."""
    return ENGINES[engine].recipe(model)
