"""From timed words, heard or read from captions, to sentences."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from statistics import fmean
from typing import NamedTuple

from sentencex import get_sentence_boundaries

from domain.report import Segment
from domain.text import one_line, squash

_BREAKING_PAUSE_S = 4.0  # No sentence runs on across such a silence, whatever the punctuation.
_LONGEST_S = 20.0  # Unpunctuated speech is cut to pieces of at most this length, so that it can be cited.
_COMMA_WORTH_S = 0.5  # As a place to cut, a comma is as good as a pause of this length.


class Word(NamedTuple):
    start: float
    end: float
    text: str
    """With the space before it, if there is one, and its punctuation. Empty for speech that could not be made out."""
    probability: float | None = None
    speaker: str | None = None


def joined(words: Sequence[Word]) -> str:
    return "".join(word.text for word in words)


def to_segments(words: Sequence[Word], language: str | None) -> list[Segment]:
    pieces = [
        piece
        for turn in _turns([word for word in words if word.text])
        for sentence in _sentences(turn, language or "en")
        for piece in _bounded(sentence)
        if squash(joined(piece))
    ]
    pieces.sort(key=lambda piece: piece[0].start)  # Speakers in captions may talk over each other.
    return [_segment(f"s{number}", piece) for number, piece in enumerate(pieces, 1)]


def _turns(words: Sequence[Word]) -> Iterator[Sequence[Word]]:
    first = 0
    for index, (before, word) in enumerate(pairwise(words), 1):
        if word.speaker != before.speaker or word.start - before.end > _BREAKING_PAUSE_S:
            yield words[first:index]
            first = index
    if words:
        yield words[first:]


def _sentences(words: Sequence[Word], language: str) -> Iterator[Sequence[Word]]:
    offsets = [0, *accumulate(len(word.text) for word in words[:-1])]
    text = joined(words)
    ends = (found["start_index"] + len(found["text"].rstrip()) for found in get_sentence_boundaries(language, text))
    cuts = sorted({0, len(words), *(bisect_left(offsets, end) for end in ends)})
    return (words[first:last] for first, last in pairwise(cuts))


def _bounded(words: Sequence[Word]) -> Iterator[Sequence[Word]]:
    if len(words) < 4 or words[-1].end - words[0].start <= _LONGEST_S:
        yield words
        return

    def fitness(index: int) -> float:
        comma = words[index - 1].text.endswith(tuple(",;:，、"))
        off_centre = abs(index / len(words) - 0.5) / 100  # Only settles ties.
        return words[index].start - words[index - 1].end + comma * _COMMA_WORTH_S - off_centre

    margin = len(words) // 4
    cut = max(range(margin, len(words) - margin + 1), key=fitness)
    yield from _bounded(words[:cut])
    yield from _bounded(words[cut:])


def _segment(name: str, words: Sequence[Word]) -> Segment:
    scores = [word.probability for word in words if word.probability is not None]
    return Segment(
        id=name,
        start=words[0].start,
        end=max(word.end for word in words),
        text=one_line(joined(words)),
        speaker=words[0].speaker,
        confidence=min(fmean(scores), 1) if scores else None,
    )
