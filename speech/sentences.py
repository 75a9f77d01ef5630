"""Groups timed words, from an engine or from captions, into sentences."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from statistics import fmean
from typing import NamedTuple

from sentencex import get_sentence_boundaries

from domain.report import Segment
from domain.text import UNSPACED, comparison_key, one_line

# No sentence continues across a longer silence than this, whatever the punctuation.
_MAX_PAUSE_S = 4.0
# Unpunctuated speech is cut into segments of at most this length, so that it can be cited.
_MAX_SEGMENT_S = 20.0
# A sentence with fewer words than this is never cut.
_MIN_WORDS_TO_SPLIT = 4
# As a place to cut, a comma is as good as a pause of this length.
_COMMA_BONUS_S = 0.5
# In a script without spaces, each character counts as a word.
_WORD = re.compile(rf"\s*(?:[{UNSPACED}]|[^\s{UNSPACED}]+)")


class Word(NamedTuple):
    """One word, with its times in seconds."""

    start: float
    end: float
    text: str
    """Includes the space before the word, if there is one, and its punctuation. An empty text marks speech that
    could not be understood."""
    probability: float | None = None
    speaker: str | None = None


def join_words(words: Sequence[Word]) -> str:
    return "".join(word.text for word in words)


def split_into_words(line: str) -> list[str]:
    """Return the words of a line, each with the space before it."""
    line = line.strip()
    return _WORD.findall(line if re.match(f"[{UNSPACED}]", line) else f" {line}")


def spread_over_time(texts: Sequence[str], start: float, end: float) -> list[Word]:
    """Divide a span of time among words by their number of characters."""
    seconds_per_character = (end - start) / max(sum(map(len, texts)), 1)
    times = [min(start + seconds_per_character * offset, end) for offset in accumulate(map(len, texts), initial=0)]
    return [Word(*span, text) for span, text in zip(pairwise(times), texts, strict=True)]


def to_segments(words: Sequence[Word], language: str | None) -> list[Segment]:
    """Group words into the numbered segments of a transcript. Each is a sentence, or a part of a very long one."""
    groups: list[Sequence[Word]] = []
    for turn in _split_turns([word for word in words if word.text]):
        for sentence in _split_sentences(turn, language or "en"):
            groups += [part for part in _split_long_sentence(sentence) if comparison_key(join_words(part))]
    # Speakers in captions may talk over each other, so the groups may be out of order.
    groups.sort(key=lambda group: group[0].start)
    return [_build_segment(f"s{number}", group) for number, group in enumerate(groups, 1)]


def _split_turns(words: Sequence[Word]) -> Iterator[Sequence[Word]]:
    """Split words where the speaker changes, and at long pauses."""
    first = 0
    for index, (previous, word) in enumerate(pairwise(words), 1):
        if word.speaker != previous.speaker or word.start - previous.end > _MAX_PAUSE_S:
            yield words[first:index]
            first = index
    if words:
        yield words[first:]


def _split_sentences(words: Sequence[Word], language: str) -> Iterator[Sequence[Word]]:
    word_offsets = [0, *accumulate(len(word.text) for word in words[:-1])]
    cuts = {0, len(words)}
    for sentence in get_sentence_boundaries(language, join_words(words)):
        end_offset = sentence["start_index"] + len(sentence["text"].rstrip())
        cuts.add(bisect_left(word_offsets, end_offset))
    for first, stop in pairwise(sorted(cuts)):
        yield words[first:stop]


def _split_long_sentence(words: Sequence[Word]) -> Iterator[Sequence[Word]]:
    """Split a sentence recursively at the best pause or comma in its middle half, until each part is short enough."""
    if len(words) < _MIN_WORDS_TO_SPLIT or words[-1].end - words[0].start <= _MAX_SEGMENT_S:
        yield words
        return

    def cut_score(index: int) -> float:
        previous = words[index - 1]
        score = words[index].start - previous.end
        if previous.text.endswith(tuple(",;:，、")):
            score += _COMMA_BONUS_S
        # The distance from the centre is small enough to do no more than break ties.
        return score - abs(index / len(words) - 0.5) / 100

    margin = len(words) // 4
    cut = max(range(margin, len(words) - margin + 1), key=cut_score)
    yield from _split_long_sentence(words[:cut])
    yield from _split_long_sentence(words[cut:])


def _build_segment(segment_id: str, words: Sequence[Word]) -> Segment:
    probabilities = [word.probability for word in words if word.probability is not None]
    return Segment(
        id=segment_id,
        start=words[0].start,
        end=max(word.end for word in words),
        text=one_line(join_words(words)),
        speaker=words[0].speaker,
        confidence=min(fmean(probabilities), 1) if probabilities else None,
    )
