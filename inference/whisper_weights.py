"""OpenAI's published Whisper weights, converted for CTranslate2 with numpy alone."""

import json
import shutil
from pathlib import Path
from typing import Any

from inference.cache import Recipe

_FILES = ("config.json", "generation_config.json", "preprocessor_config.json", "tokenizer.json", "model.safetensors")
_TIME_TOKEN_S = 0.02


def whisper_source(model: str) -> str | Path:
    """Where the weights of a size (`base`), a hub id or a folder are."""
    if "/" not in model:
        return f"openai/whisper-{model}"
    folder = Path(model).expanduser()
    return folder.resolve() if folder.is_dir() or model.startswith(("/", ".", "~")) else model


def whisper_recipe(engine: str, model: str) -> Recipe:
    if engine == "openai-whisper":
        return Recipe(whisper_source(model), _FILES, "original", _keep_original)
    return Recipe(whisper_source(model), _FILES, "ct2-int8", _to_ctranslate2)


def _keep_original(source: Path, target: Path) -> None:
    config, generation = (json.loads((source / name).read_bytes()) for name in _FILES[:2])
    (target / "config.json").write_text(json.dumps(config | {"alignment_heads": _alignment_heads(config, generation)}))
    shutil.copyfile(source / "model.safetensors", target / "model.safetensors")


def _to_ctranslate2(source: Path, target: Path) -> None:
    import numpy as np
    from ctranslate2.specs import WhisperSpec
    from safetensors.numpy import load_file
    from tokenizers import Tokenizer

    config, generation = (json.loads((source / name).read_bytes()) for name in _FILES[:2])
    tensors = {name.removeprefix("model."): t for name, t in load_file(source / "model.safetensors").items()}

    def fill(part: Any, *names: str) -> None:
        """Several names are stacked into one matrix. The key projection has no bias of its own."""
        weights = [tensors[f"{name}.weight"] for name in names]
        biases = [
            tensors.get(f"{name}.bias", np.zeros(len(w), w.dtype)) for name, w in zip(names, weights, strict=True)
        ]
        part.weight, part.bias = np.concatenate(weights), np.concatenate(biases)

    def fill_norm(part: Any, name: str) -> None:
        part.gamma, part.beta = tensors[f"{name}.weight"], tensors[f"{name}.bias"]

    def fill_attention(part: Any, name: str, *groups: str) -> None:
        for linear, group in zip(part.linear, groups, strict=False):
            fill(linear, *(f"{name}.{letter}_proj" for letter in group))
        fill(part.linear[-1], f"{name}.out_proj")
        fill_norm(part.layer_norm, f"{name}_layer_norm")

    spec = WhisperSpec(*(config[f"{s}_{n}"] for s in ("encoder", "decoder") for n in ("layers", "attention_heads")))
    for side, half in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        half.position_encodings.encodings = tensors[f"{side}.embed_positions.weight"]
        fill_norm(half.layer_norm, f"{side}.layer_norm")
        for number, layer in enumerate(half.layer):
            name = f"{side}.layers.{number}"
            fill_attention(layer.self_attention, f"{name}.self_attn", "qkv")
            if side == "decoder":
                fill_attention(layer.attention, f"{name}.encoder_attn", "q", "kv")
            fill(layer.ffn.linear_0, f"{name}.fc1")
            fill(layer.ffn.linear_1, f"{name}.fc2")
            fill_norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
    fill(spec.encoder.conv1, "encoder.conv1")
    fill(spec.encoder.conv2, "encoder.conv2")
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = tensors["decoder.embed_tokens.weight"]

    ids = Tokenizer.from_file(str(source / "tokenizer.json")).get_vocab()
    tokens = sorted(ids, key=ids.__getitem__)
    spec.register_vocabulary(tokens + [f"<|{n * _TIME_TOKEN_S:.2f}|>" for n in range(config["vocab_size"] - len(ids))])
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    spec.config.alignment_heads = _alignment_heads(config, generation)
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(target))
    for name in ("tokenizer.json", "preprocessor_config.json"):
        shutil.copyfile(source / name, target / name)


def _alignment_heads(config: dict[str, Any], generation: dict[str, Any]) -> list[list[int]]:
    """The attention heads that follow time. A fine-tuned model may not list them; the upper layers' serve then."""
    layers, heads = config["decoder_layers"], config["decoder_attention_heads"]
    return generation.get("alignment_heads") or [[n, h] for n in range(layers // 2, layers) for h in range(heads)]
