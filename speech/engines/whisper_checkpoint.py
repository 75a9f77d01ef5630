"""Locates and reads Whisper checkpoints in the Hugging Face format, from which each engine's model is made.

No conversion needs torch.
"""

import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from inference.cache import ModelRecipe

WEIGHTS_FILE = "model.safetensors"

# As in OpenAI's own package, these sizes mean their latest version.
_SIZE_ALIASES = {"large": "large-v3", "turbo": "large-v3-turbo"}
_CONFIG_FILES = ("config.json", "generation_config.json")
_COPIED_FILES = ("preprocessor_config.json", "tokenizer.json")


def checkpoint_recipe(model: str, *, format_name: str, convert: Callable[[Path, Path], None]) -> ModelRecipe:
    """Return the recipe for a model size such as `base`, a hub id, or a folder.

    `convert` takes the checkpoint's folder and fills the target folder. `format_name` is part of that folder's name
    in the model cache, so it must change whenever the converter's output does.
    """
    return ModelRecipe(_resolve_source(model), (*_CONFIG_FILES, *_COPIED_FILES, WEIGHTS_FILE), format_name, convert)


def _resolve_source(model: str) -> str | Path:
    if "/" not in model:
        return f"openai/whisper-{_SIZE_ALIASES.get(model, model)}"
    folder = Path(model).expanduser()
    if folder.is_dir() or model.startswith(("/", ".", "~")):
        return folder.resolve()
    return model


def read_tensors(source: Path) -> dict[str, Any]:
    """Return the checkpoint's tensors as NumPy arrays, by their names without the prefix `model.`."""
    from safetensors.numpy import load_file

    return {name.removeprefix("model."): tensor for name, tensor in load_file(source / WEIGHTS_FILE).items()}


def copy_config(source: Path, target: Path) -> dict[str, Any]:
    """Copy the checkpoint's small files, merge its model and generation settings into one, and return those."""
    for name in _COPIED_FILES:
        shutil.copyfile(source / name, target / name)
    config: dict[str, Any] = {}
    for name in _CONFIG_FILES:
        config.update(json.loads((source / name).read_bytes()))
    # Alignment heads are the attention heads that follow time. A fine-tuned model may not list them, and then all
    # heads in the upper half of the decoder are used.
    if not config.get("alignment_heads"):
        upper_layers = range(config["decoder_layers"] // 2, config["decoder_layers"])
        heads = range(config["decoder_attention_heads"])
        config["alignment_heads"] = [[layer, head] for layer in upper_layers for head in heads]
    (target / "config.json").write_text(json.dumps(config))
    return config
