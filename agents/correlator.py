"""Where the screen and the speaker agree, differ, or leave something to the other."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from agents.agent import Agent, Findings
from agents.quantities import Quantity, find_quantities
from agents.wording import stems
from domain.evidence import Evidence
from domain.protocols import Embedder
from domain.report import Correlation, CorrelationKind, Frame, Segment
from domain.spans import Timeline
from domain.text import squash
from inference.embeddings import Vectors

_REACH_S = 5.0  # Speakers run a little ahead of a slide, and behind it.
_ABOUT = 0.45  # From this similarity on, a sentence is about a line.
_LONGEST_LINE = 120
_SURE_READING, _SURE_HEARING = 0.9, 0.7
_EXACT = re.compile(r"[A-Z]{2,}-\d+|\s--?[a-z]|https?://|\w@\w")  # A reference, a flag, an address.
_WARNING = re.compile(r"(?i)\b(?:warning|careful|beware|never|always|do not|don't|make sure|watch out)\b")


@dataclass(frozen=True)
class _Text:
    """A screen line or a sentence."""

    text: str
    stems: set[str]
    quantities: list[Quantity]
    vector: Vectors


def correlate(evidence: Evidence, earlier: Findings, embedder: Embedder) -> Findings:
    if not evidence.segments or not evidence.frames:
        return Findings(correlations=[])
    shown = {frame.id: _lines(frame) for frame in evidence.frames}
    texts = [*dict.fromkeys([*(s.text for s in evidence.segments), *(n for lines in shown.values() for n in lines)])]
    parsed = {
        text: _Text(text, stems(text, evidence.language), [*find_quantities(text, evidence.language)], vector)
        for text, vector in zip(texts, embedder.embed(texts), strict=True)
    }
    speech = Timeline(evidence.segments)
    found: dict[tuple[str, str | None, str | None], Correlation] = {}
    for frame in evidence.frames:
        near = [(s, parsed[s.text]) for s in speech.overlapping(frame.start - _REACH_S, frame.end + _REACH_S)]
        for correlation in _Slide(frame, [parsed[line] for line in shown[frame.id]], near).correlations():
            found.setdefault((correlation.kind, correlation.shown, correlation.said), correlation)
    # A slide may come back: what was said during either showing is no longer missed, or in dispute.
    agreed = {c.shown for c in found.values() if c.kind == "agrees"}
    kept = (c for c in found.values() if c.kind == "agrees" or c.shown not in agreed)
    return Findings(correlations=sorted(kept, key=lambda correlation: correlation.start))


def _lines(frame: Frame) -> list[str]:
    """Of a terminal or an application only the commands count: nobody means to read out the rest."""
    lines = frame.text.splitlines() if frame.kind == "slide" else []
    return [n for n in (*lines, *(command.text for command in frame.commands)) if len(n) <= _LONGEST_LINE]


@dataclass(frozen=True)
class _Slide:
    frame: Frame
    lines: list[_Text]
    speech: list[tuple[Segment, _Text]]

    def correlations(self) -> Iterator[Correlation]:
        spoken = squash(" ".join(said.text for _, said in self.speech))
        commands = {command.text for command in self.frame.commands}
        for line in self.lines:
            if " | " in line.text:
                continue  # Which cell of a table a speaker means cannot be told from its row alone.
            if line.text in commands or _EXACT.search(line.text):
                if squash(line.text) not in spoken:
                    yield self._shown_only(line)
            elif line.quantities and line.stems:
                yield from self._compare(line)
        for segment, said in self.speech:
            during = self.frame.start <= (segment.start + segment.end) / 2 < self.frame.end
            warns = during and self.frame.kind == "slide" and len(said.stems) >= 3 and _WARNING.search(said.text)
            if warns and not any(_WARNING.search(n.text) and n.vector @ said.vector > _ABOUT for n in self.lines):
                yield self._pair("said_only", None, segment)

    def _compare(self, line: _Text) -> Iterator[Correlation]:
        ranked = sorted(self.speech, key=lambda pair: -float(pair[1].vector @ line.vector))
        for segment, said in ranked:
            for ours, theirs in ((a, b) for a in line.quantities for b in said.quantities if a.matches(b)):
                if (ours.measured and theirs.measured) or line.stems & said.stems:
                    yield self._pair("agrees", line, segment)
                    return
        on_screen = [quantity for other in self.lines for quantity in other.quantities]
        ours = line.quantities[0]
        for segment, said in ranked if len(line.quantities) == 1 else ():
            rivals = [q for q in said.quantities if q.unit == ours.unit and not any(s.matches(q) for s in on_screen)]
            same_subject = len(line.stems & said.stems) >= 0.65 * len(line.stems) and said.vector @ line.vector > _ABOUT
            if rivals and ours.unit and same_subject:
                sure = (self.frame.confidence or 1) >= _SURE_READING and (segment.confidence or 1) >= _SURE_HEARING
                clear = sure and len(rivals) == 1 and not _easily_confused(ours, rivals[0])
                yield self._pair("conflict" if clear else "doubtful", line, segment)
                return
        if ours.measured:
            yield self._shown_only(line)

    def _pair(self, kind: CorrelationKind, line: _Text | None, segment: Segment) -> Correlation:
        shown, cited = (line.text, [self.frame.id, segment.id]) if line else (None, [segment.id])
        return Correlation(
            kind=kind, start=segment.start, end=segment.end, shown=shown, said=segment.text, evidence=cited
        )

    def _shown_only(self, line: _Text) -> Correlation:
        frame = self.frame
        return Correlation(
            kind="shown_only", start=frame.start, end=frame.end, shown=line.text, said=None, evidence=[frame.id]
        )


def _easily_confused(shown: Quantity, said: Quantity) -> bool:
    """Thirteen for thirty, or the same figures with lost zeros or a lost point."""
    low, high = sorted((shown.value, said.value))
    figures = {f"{value:f}".replace(".", "").strip("0") for value in (low, high)}
    return len(figures) == 1 or (13 <= low <= 19 and high == (low - 10) * 10)


AGENT = Agent("correlator", correlate, after=("topic_identifier", "moment_extractor"))
