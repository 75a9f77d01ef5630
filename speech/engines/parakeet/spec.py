"""Says how Parakeet's model is prepared and loaded. ONNX and OpenVINO are imported only on use."""

from pathlib import Path

from inference.cache import ModelRecipe
from speech.engine import EngineFactory, EngineSpec

PARAKEET_MODEL = "nvidia/parakeet-tdt-0.6b-v3"
PARAKEET_LANGUAGES = frozenset("bg cs da de el en es et fi fr hr hu it lt lv mt nl pl pt ro ru sk sl sv uk".split())  # noqa: SIM905


def _recipe(model: str) -> ModelRecipe:
    return ModelRecipe(model, ("config.json", "tokenizer.json", "model.safetensors"), "onnx-int8", _convert)


def _convert(source: Path, target: Path) -> None:
    from speech.engines.parakeet.convert import convert

    convert(source, target)


def _import_engine(device: str) -> EngineFactory:
    from speech.engines.parakeet.engine import Parakeet

    return Parakeet


PARAKEET = EngineSpec(recipe=_recipe, import_engine=_import_engine)
