"""A chapter's title: its main slide's, or else the phrase that is most its own."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from agents.wording import is_content
from domain.protocols import Embedder
from domain.report import Frame, Span
from inference.embeddings import Vectors

_CANDIDATES = 30


def slide_titles(frames: Sequence[Frame], span: Span) -> list[str]:
    """Of the slides that fill a fair share of the span, the longest shown first."""
    shown: dict[str, float] = {}
    for frame in frames:
        if frame.kind == "slide" and frame.title:
            shown[frame.title] = shown.get(frame.title, 0) + min(frame.end, span[1]) - max(frame.start, span[0])
    return sorted((title for title in shown if shown[title] > (span[1] - span[0]) / 8), key=lambda title: -shown[title])


def key_phrases(texts: Sequence[str], gist: Vectors, language: str | None, embedder: Embedder) -> list[str]:
    """Runs of content words, the best first by how often they are said and how near they are to the gist."""
    counts = Counter(phrase for text in texts for phrase in _phrases(text, language))
    weight = {phrase: count**0.5 * (1.6 if " " in phrase else 1) for phrase, count in counts.items()}
    phrases = sorted(weight, key=lambda phrase: -weight[phrase])[:_CANDIDATES]
    nearness = dict(zip(phrases, embedder.embed(phrases) @ gist, strict=True))
    ranked = sorted(phrases, key=lambda phrase: -nearness[phrase] * weight[phrase])
    return [phrase[:1].upper() + phrase[1:] for phrase in ranked]


def _phrases(text: str, language: str | None) -> Iterator[str]:
    for clause in re.split(r"[,.;:?!，。？！、।]+(?:\s|$)?", text):
        run: list[str] = []
        for word in [*clause.split(), ""]:
            if len(word) > 2 and is_content(word, language) and not re.search(r"[\d'’{]", word):
                run.append((word.lower() if word.istitle() else word)[:24])
            elif run:
                yield " ".join(run[-3:])
                run = []
