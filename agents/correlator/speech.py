"""The speech, cut into remarks that are short enough to be about one line of a slide."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from agents.text.quantities import Quantity, locate_quantities
from agents.text.tokens import label_stems
from domain.report import Segment
from domain.text import word_count

# A sentence is cut at a comma once the part before it has this many words,
REMARK_WORDS = 14
# unless fewer than this many would be left.
MIN_REMARK_WORDS = 6

_AFTER_COMMA = re.compile(r"(?<=[,;]) (?!\d{3}\b)")


class SaidFigure(NamedTuple):
    """A quantity in a remark."""

    quantity: Quantity
    text: str
    before: str
    after: str
    remark: "Remark"


@dataclass(frozen=True, eq=False)
class Remark:
    """A sentence, or a part of a long one."""

    text: str
    segment: Segment
    language: str | None

    @cached_property
    def stems(self) -> set[str]:
        return label_stems(self.text, self.language)

    @cached_property
    def figures(self) -> list[SaidFigure]:
        text, located = locate_quantities(self.text, self.language)
        return [
            SaidFigure(quantity, text[start:end], text[:start], text[end:], self) for quantity, start, end in located
        ]


def split_remarks(segments: Sequence[Segment], language: str | None) -> dict[Segment, list[Remark]]:
    """Return the remarks of each sentence."""
    return {segment: [Remark(text, segment, language) for text in _cut(segment.text)] for segment in segments}


def _cut(sentence: str) -> Iterator[str]:
    clauses: list[str] = []
    words_left = word_count(sentence)
    for clause in _AFTER_COMMA.split(sentence):
        clauses.append(clause)
        words_left -= word_count(clause)
        if word_count(" ".join(clauses)) >= REMARK_WORDS and words_left >= MIN_REMARK_WORDS:
            yield " ".join(clauses)
            clauses = []
    yield " ".join(clauses)
