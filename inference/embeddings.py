"""Sentence embeddings from an English or a multilingual model, with bag-of-words vectors as a fallback."""

import re
import threading
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from Stemmer import Stemmer

from domain.errors import Outage
from domain.protocols import Progress, no_progress
from inference.cache import ModelCache, ModelRecipe, damaged_model_error
from inference.runtime import open_onnx_session

Vectors = NDArray[np.float32]

ENGLISH_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MODEL_FILES = ("config.json", "tokenizer.json", "model.safetensors")

MAX_TOKENS = 128  # Texts are truncated to this, which bounds their cost. A sentence or screen line is far shorter.
BATCH_SIZE = 16  # The model embeds this many texts at a time.
MAX_CACHED_TEXTS = 30_000  # An embedder empties its cache of vectors once it holds this many.
HASH_BUCKETS = 1024  # The length of a bag-of-words vector.


def convert_bert(source: Path, target: Path) -> None:
    """Convert a model. The converter is imported only now, because ONNX is slow to import."""
    from inference.bert_onnx import convert

    convert(source, target)


def embedding_recipe(language: str | None) -> ModelRecipe:
    """Return the recipe of the embedding model for this language. An unknown language gets the English model."""
    model = ENGLISH_MODEL if language in (None, "en") else MULTILINGUAL_MODEL
    return ModelRecipe(model, MODEL_FILES, "onnx-int8", convert_bert)


def choose_embedding_language(languages: Iterable[str | None]) -> str:
    """Return a language whose embedding model covers all of these languages.

    All languages but English share the multilingual model, which knows English too, so any one of them will do.
    """
    return next((language for language in languages if language and language != "en"), "en")


def normalize_rows(vectors: Vectors) -> Vectors:
    """Scale each row to unit length (L2 normalization), so that dot products are cosine similarities."""
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9), np.float32)


class SentenceEmbedder:
    """Embeds texts with a sentence-transformers model on ONNX Runtime, by mean pooling over their tokens."""

    def __init__(self, name: str, folder: Path) -> None:
        from tokenizers import Tokenizer

        self.name = name
        self._token_embeddings = np.load(folder / "tokens.npy", mmap_mode="r")
        self._position_embeddings = np.load(folder / "positions.npy", mmap_mode="r")
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self._tokenizer.enable_padding()
        self._session = open_onnx_session(folder / "model.onnx")
        self._cache: dict[str, Vectors] = {}

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Return a unit vector for each text. Recent texts are cached, since each agent asks for the same sentences."""
        # A full cache is replaced and not cleared, because another thread may be reading it.
        cache = self._cache if len(self._cache) < MAX_CACHED_TEXTS else {}
        missing = [text for text in dict.fromkeys(texts) if text not in cache]
        cache.update(zip(missing, self._run_model(missing), strict=True))
        self._cache = cache
        return np.stack([cache[text] for text in texts]) if texts else self._run_model([])

    def _run_model(self, texts: Sequence[str]) -> Vectors:
        vectors = np.zeros((len(texts), self._token_embeddings.shape[1]), np.float32)
        # A batch of texts with similar lengths needs little padding.
        by_length = sorted(range(len(texts)), key=lambda index: len(texts[index]))
        for offset in range(0, len(by_length), BATCH_SIZE):
            batch = by_length[offset : offset + BATCH_SIZE]
            encodings = self._tokenizer.encode_batch([texts[index] for index in batch])
            ids = np.array([encoding.ids for encoding in encodings])
            mask = np.array([encoding.attention_mask for encoding in encodings])
            embedded = self._token_embeddings[ids] + self._position_embeddings[: ids.shape[1]]
            hidden_states = self._session.run(None, {"embedded": embedded, "mask": mask.astype(np.int32)})[0]
            vectors[batch] = (hidden_states * mask[..., None]).sum(axis=1)  # Once normalized, the sum is the mean.
        return normalize_rows(vectors)


class BagOfWordsEmbedder:
    """Embeds texts as bags of words by feature hashing. It needs no model: texts are similar if they share words."""

    name = "word counts"

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Return a unit vector for each text, from its numbers and its words of four or more characters."""
        vectors = np.zeros((len(texts), HASH_BUCKETS), np.float32)
        stemmer = Stemmer("english")
        for row, text in zip(vectors, texts, strict=True):
            for stem in stemmer.stemWords(re.findall(r"\w{4,}|\d+", text.lower())):
                row[zlib.crc32(stem.encode()) % HASH_BUCKETS] += 1
        return normalize_rows(np.sqrt(vectors))


class EmbedderLoader:
    """Loads each embedding model on first use and keeps it in memory. After a failure, the next call tries again."""

    def __init__(self, cache: ModelCache) -> None:
        self.cache = cache
        self._lock = threading.Lock()
        self._loaded: dict[str, SentenceEmbedder] = {}

    def load_if_cached(self, language: str | None) -> SentenceEmbedder | None:
        """Return the embedder for this language, or None if it would have to be downloaded or cannot be loaded."""
        with suppress(Outage):
            if self.cache.has(embedding_recipe(language)):
                return self(language, no_progress)
        return None

    def __call__(self, language: str | None, progress: Progress) -> SentenceEmbedder:
        """Return the embedder for this language, downloading its model if necessary. Raises Outage on failure."""
        recipe = embedding_recipe(language)
        name = Path(recipe.source).name
        if name in self._loaded:
            return self._loaded[name]
        folder = self.cache.get(recipe, progress)  # A slow download must not hold the lock that other models need.
        with self._lock:
            if name not in self._loaded:
                try:
                    self._loaded[name] = SentenceEmbedder(name, folder)
                except Exception as error:
                    raise damaged_model_error(folder, error) from error
            return self._loaded[name]
