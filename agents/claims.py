"""Whether a sentence gives a screen line's quantity, or another value for the same thing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from agents.quantities import Quantity, find_quantities
from agents.slides import without_mark
from agents.words import label_stems
from domain.protocols import Embedder
from inference.embeddings import Vectors

_ABOUT = 0.4  # From this similarity on, a sentence may be about a line.
_SHARED_WORDS = 0.65  # Of the line's.
_SUPPOSING = re.compile(
    r"(?i)\?|\b(?:if|suppose|imagine|let's say|for example|for instance|maybe|I don't know|I guess"
    r"|used to|instead of|rather than|not|previously|last (?:year|time|week|month)|by default|originally|at first"
    r"|another|other|remaining|rest of|(?:more|less|fewer|up|down|rose|fell|grew) (?:than|by))\b"
)


class Verdict(Enum):
    CLEAR = auto()
    DOUBTFUL = auto()


@dataclass(frozen=True)
class Claim:
    """A screen line or a sentence."""

    text: str
    stems: set[str]
    quantities: list[Quantity]
    vector: Vectors

    def likeness(self, other: "Claim") -> float:
        return float(self.vector @ other.vector)


@dataclass(frozen=True)
class ClaimReader:
    language: str | None
    embedder: Embedder

    def read(self, texts: Sequence[str]) -> list[Claim]:
        return [
            Claim(text, label_stems(text, self.language), [*find_quantities(without_mark(text), self.language)], vector)
            for text, vector in zip(texts, self.embedder.embed(texts), strict=True)
        ]


def states(said: Claim, line: Claim) -> bool:
    """A small bare number is in many sentences, so it needs more than one shared word."""
    shared = len(line.stems & said.stems)
    return any(
        (ours.measured and theirs.measured) or shared >= (1 if ours.value > 3 or ours.unit == theirs.unit else 2)
        for ours in line.quantities
        for theirs in said.quantities
        if ours.matches(theirs)
    )


def judge(line: Claim, said: Claim, on_screen: Sequence[Claim]) -> Verdict | None:
    """None unless the sentence is about the line and has a like quantity that the screen has nowhere."""
    if len(line.quantities) > 1 or line.likeness(said) < _ABOUT:
        return None
    (ours,) = line.quantities
    subject = line.stems - label_stems(ours.word, None) or line.stems
    if len(subject & said.stems) < _SHARED_WORDS * len(subject):
        return None
    shown = [quantity for other in on_screen for quantity in other.quantities]
    like = [quantity for quantity in said.quantities if _comparable(ours, quantity)]
    rivals = [quantity for quantity in like if not any(other.matches(quantity) for other in shown)]
    if not rivals:
        return None
    doubts = len(rivals) > 1 or _SUPPOSING.search(said.text) or easily_confused(ours, rivals[0])
    return Verdict.DOUBTFUL if doubts else Verdict.CLEAR


def _comparable(shown: Quantity, said: Quantity) -> bool:
    """A number with no unit may count anything, so only one of about its size stands against it."""
    if shown.is_year or said.is_year:
        return shown.is_year and said.is_year
    if shown.unit:
        return shown.unit == said.unit
    low, high = sorted((shown.value, said.value))
    return not said.measured and said.value != 1 and (high <= 10 * low or easily_confused(shown, said))


def easily_confused(shown: Quantity, said: Quantity) -> bool:
    """Thirteen for thirty, lost zeros or a lost point, or the rest of a hundred percent."""
    low, high = sorted((shown.value, said.value))
    figures = {f"{value:f}".replace(".", "").strip("0") for value in (low, high)}
    return (
        len(figures) == 1 or (13 <= low <= 19 and high == (low - 10) * 10) or (shown.unit == "%" and low + high == 100)
    )
