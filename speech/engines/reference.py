"""Whisper on OpenAI's own package and torch, in float32 with greedy decoding."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import whisper
from safetensors.numpy import load_file
from whisper.timing import find_alignment, merge_punctuations

from inference.runtime import cores
from speech.engine import CLOSING_MARKS, OPENING_MARKS
from speech.sentences import Word
from speech.sound import Samples

# From the hub's names for the tensors to the package's, applied in this order.
_RENAMES = (
    (r"^model\.", ""),
    (r"\.layers\.", ".blocks."),
    (r"\.encoder_attn", ".cross_attn"),
    (r"\.self_attn", ".attn"),
    (r"attn_layer_norm", "attn_ln"),
    (r"final_layer_norm", "mlp_ln"),
    (r"^encoder\.layer_norm", "encoder.ln_post"),
    (r"^decoder\.layer_norm", "decoder.ln"),
    (r"q_proj", "query"),
    (r"k_proj", "key"),
    (r"v_proj", "value"),
    (r"out_proj", "out"),
    (r"fc1", "mlp.0"),
    (r"fc2", "mlp.2"),
    (r"embed_tokens", "token_embedding"),
    (r"embed_positions\.weight", "positional_embedding"),
)


class Encoded(NamedTuple):
    spectrogram: Any
    states: Any
    columns: int


def load_model(folder: Path) -> Any:
    config = json.loads((folder / "config.json").read_bytes())
    model = whisper.Whisper(
        whisper.ModelDimensions(
            n_mels=config["num_mel_bins"],
            n_vocab=config["vocab_size"],
            n_audio_ctx=config["max_source_positions"],
            n_audio_state=config["d_model"],
            n_audio_head=config["encoder_attention_heads"],
            n_audio_layer=config["encoder_layers"],
            n_text_ctx=config["max_target_positions"],
            n_text_state=config["d_model"],
            n_text_head=config["decoder_attention_heads"],
            n_text_layer=config["decoder_layers"],
        )
    )
    tensors = {}
    for name, tensor in load_file(folder / "model.safetensors").items():
        for old, new in _RENAMES:
            name = re.sub(old, new, name)
        tensors[name] = torch.from_numpy(tensor)
    tensors.pop("proj_out.weight", None)  # A copy of the token embedding.
    model.load_state_dict(tensors)
    heads = torch.zeros(config["decoder_layers"], config["decoder_attention_heads"], dtype=torch.bool)
    for layer, head in config["alignment_heads"]:
        heads[layer, head] = True
    model.register_buffer("alignment_heads", heads.to_sparse(), persistent=False)
    return model.eval()


class OpenAIWhisper:
    def __init__(self, folder: Path) -> None:
        torch.set_num_threads(cores())
        self._model = load_model(folder)

    def encode(self, samples: Samples) -> Encoded:
        spectrogram = whisper.log_mel_spectrogram(whisper.pad_or_trim(np.array(samples)), self._model.dims.n_mels)
        with torch.no_grad():
            states = self._model.embed_audio(spectrogram[None])[0]
        return Encoded(spectrogram, states, max(len(samples) // whisper.audio.HOP_LENGTH, 2))

    def languages(self, clip: Encoded) -> dict[str, float]:
        return dict(self._model.detect_language(clip.states)[1]) if self._model.is_multilingual else {"en": 1.0}

    def words(self, clips: Sequence[Encoded], language: str) -> list[list[Word]]:
        tokenizer = whisper.tokenizer.get_tokenizer(
            self._model.is_multilingual, num_languages=self._model.num_languages, language=language, task="transcribe"
        )
        results = []
        for clip, decoded in zip(clips, self._decode(clips, language, None), strict=True):
            tokens = [token for token in decoded.tokens if token < tokenizer.eot]
            timed = find_alignment(self._model, tokenizer, tokens, clip.spectrogram, clip.columns)
            merge_punctuations(timed, OPENING_MARKS, CLOSING_MARKS)
            results.append(
                [Word(float(w.start), float(w.end), w.word, float(w.probability)) for w in timed if w.word.strip()]
            )
        return results

    def texts(self, clips: Sequence[Encoded], language: str, hint: str) -> list[str]:
        return [decoded.text for decoded in self._decode(clips, language, hint)]

    def _decode(self, clips: Sequence[Encoded], language: str, hint: str | None) -> Any:
        options = whisper.DecodingOptions(language=language, prompt=hint, without_timestamps=True, fp16=False)
        return whisper.decode(self._model, torch.stack([clip.states for clip in clips]), options)
