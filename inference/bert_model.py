"""Runs a model that `bert_onnx.py` has converted on one text, or on one pair of texts."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inference.runtime import open_onnx_session


class BertModel:
    def __init__(self, folder: Path, max_tokens: int) -> None:
        from tokenizers import Tokenizer

        self._token_embeddings = np.load(folder / "tokens.npy", mmap_mode="r")
        self._position_embeddings = np.load(folder / "positions.npy", mmap_mode="r")
        self._second_text = np.load(folder / "second_text.npy")
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.enable_truncation(max_tokens)
        self._tokenizer.no_padding()
        self._session = open_onnx_session(folder / "model.onnx")

    def run(self, text: str, second_text: str | None = None) -> tuple[Any, NDArray[np.float32]]:
        """Return the texts' encoding and the model's output. On a CPU, a padded batch would be no faster."""
        encoding = self._tokenizer.encode(text, second_text)
        embedded = self._token_embeddings[encoding.ids] + self._position_embeddings[: len(encoding.ids)]
        embedded += np.outer(encoding.type_ids, self._second_text)
        inputs = {"embedded": embedded[None], "mask": np.ones((1, len(embedded)), np.int32)}
        return encoding, self._session.run(None, inputs)[0][0]
