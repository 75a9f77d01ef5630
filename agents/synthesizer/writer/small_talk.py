"""Tells small talk and microphone checks from the matter of a recording."""

import re
from collections.abc import Sequence

import numpy as np

from agents.llm import plain_text
from agents.synthesizer.writer import prompts
from agents.synthesizer.writer.passages import ChapterPassage
from domain.protocols import Embedder
from domain.text import word_count
from inference.embeddings import normalize_rows
from inference.llm.structured import TextRequest

# The writer takes too much for small talk, and similarity alone would drop an unusual item of the agenda. So the
# writer is asked only about a passage that is less like the whole recording than this share of its central passages.
MAX_RELATIVE_CENTRALITY = 0.85
MIN_COMPARED_WORDS = 8  # A shorter sentence says little about its subject.
MAX_TEST_RECORDING_WORDS = 80  # A recording with no more speech than this, and no screen, may be just a sound check.


def find_suspects(passages: Sequence[ChapterPassage], is_conversation: bool, embedder: Embedder) -> list[bool]:
    """Return for each passage whether it may be small talk."""
    has_screen = [any(source.is_screen for source in passage.sources) for passage in passages]
    if sum(passage.words for passage in passages) <= MAX_TEST_RECORDING_WORDS:
        return [not shows for shows in has_screen]
    if not is_conversation:
        return [False] * len(passages)
    vectors = np.stack([_subject_of(passage, embedder) for passage in passages])
    centrality = vectors @ normalize_rows(vectors.sum(axis=0))
    return list(centrality < MAX_RELATIVE_CENTRALITY * np.quantile(centrality, 0.75))


def small_talk_request(passage: ChapterPassage) -> TextRequest:
    material = plain_text.tagged(passage.text, "transcript")
    return TextRequest(plain_text.INSTRUCTIONS, material, prompts.SMALL_TALK, prompts.CHOICE_TOKENS, is_choice=True)


def says_small_talk(reply: str, is_only_passage: bool) -> bool:
    """Read the writer's answer. It often calls small talk a mix, which is too little to discard a recording."""
    answer = re.search(r"small talk|\bmix|\bwork", reply.lower())
    return answer is not None and (answer[0] == "small talk" or (answer[0] == "mix" and not is_only_passage))


def _subject_of(passage: ChapterPassage, embedder: Embedder) -> np.ndarray:
    texts = [source.text for source in passage.sources]
    telling = [text for text in texts if word_count(text) >= MIN_COMPARED_WORDS]
    return normalize_rows(embedder.embed(telling or texts).sum(axis=0))
