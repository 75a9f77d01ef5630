"""Natural language inference: whether a premise entails a hypothesis, contradicts it, or does neither."""

import json
import threading
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from domain.protocols import Progress
from inference.cache import ModelCache, ModelRecipe, damaged_model_error
from inference.runtime import open_onnx_session

# The base size is three times as fast, but takes a proposal for a decision and misses true notes on rambling speech.
_ENGLISH_MODEL = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
SMALL_ENGLISH_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
_MULTILINGUAL_MODEL = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
_FILES = ("config.json", "tokenizer.json", "model.safetensors")
_MAX_TOKENS = 512  # For both texts together. The models were trained on no more.
_CACHED_PAIRS = 5000


class Inference(NamedTuple):
    """The probabilities of two of the three labels. The rest is `neutral`."""

    entailment: float
    contradiction: float


def _convert(source: Path, target: Path) -> None:
    from inference.deberta_onnx import convert

    convert(source, target)


def entailment_recipe(language: str | None, english_model: str | None = None) -> ModelRecipe:
    """Return the recipe of a language's model. `english_model` is a hub id or a folder that replaces the default."""
    name = (english_model or _ENGLISH_MODEL) if language in (None, "en") else _MULTILINGUAL_MODEL
    return ModelRecipe(Path(name) if Path(name).is_dir() else name, _FILES, "onnx-int8", _convert)


class EntailmentModel:
    """Remembers its results. The cache refers only to the classifier, so that no cycle keeps the weights in memory."""

    def __init__(self, folder: Path) -> None:
        self.infer = lru_cache(_CACHED_PAIRS)(_Classifier(folder).infer)


class _Classifier:
    def __init__(self, folder: Path) -> None:
        from tokenizers import Tokenizer

        config = json.loads((folder / "config.json").read_bytes())
        self._labels = [config["label2id"][label] for label in Inference._fields]
        self._distances = distance_buckets(config["position_buckets"], config["max_position_embeddings"])
        self._embeddings = np.load(folder / "tokens.npy", "r")
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        self._tokenizer.no_padding()
        self._session = open_onnx_session(folder / "model.onnx")

    def infer(self, premise: str, hypothesis: str) -> Inference:
        ids = self._tokenizer.encode(premise, hypothesis).ids
        inputs = {
            "embedded": self._embeddings[ids][None].astype(np.float32),
            "distances": self._distances[: len(ids), : len(ids)],
        }
        probabilities = self._session.run(None, inputs)[0][0]
        return Inference(*(float(probabilities[label]) for label in self._labels))


def distance_buckets(buckets: int, max_position: int) -> NDArray[np.int64]:
    """Return the index of the position embedding for each pair of tokens.

    A short distance has a bucket of its own, and longer ones share buckets on a logarithmic scale.
    """
    distances = np.subtract.outer(np.arange(_MAX_TOKENS), np.arange(_MAX_TOKENS))
    exact = buckets // 2
    growth = np.log(np.maximum(np.abs(distances), exact) / exact) / np.log((max_position - 1) / exact)
    far = np.sign(distances) * (exact + np.ceil(growth * (exact - 1)))
    signed = np.where(np.abs(distances) <= exact, distances, far)
    return np.asarray(np.clip(signed + buckets, 0, 2 * buckets - 1), np.int64)


class EntailmentLoader:
    """Loads a language's model at first need, and holds only the latest one, since each takes about 600 MB."""

    def __init__(self, cache: ModelCache, english_model: str | None = None) -> None:
        self._cache = cache
        self._english_model = english_model
        self._lock = threading.Lock()
        self._loaded: tuple[Path, EntailmentModel] | None = None

    def recipe(self, language: str | None) -> ModelRecipe:
        return entailment_recipe(language, self._english_model)

    def __call__(self, language: str | None, progress: Progress) -> EntailmentModel:
        folder = self._cache.get(self.recipe(language), progress)
        with self._lock:
            if self._loaded is None or self._loaded[0] != folder:
                try:
                    self._loaded = (folder, EntailmentModel(folder))
                except Exception as error:
                    raise damaged_model_error(folder, error) from error
            return self._loaded[1]
