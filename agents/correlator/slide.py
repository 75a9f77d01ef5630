"""A slide together with the speech around it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from agents.correlator.alignment import Matrix, align
from agents.correlator.claims import Claim, read_claims
from agents.correlator.speech import Remark, split_remarks
from agents.text.languages.english.dictation import to_typed_text
from agents.text.quantities import Quantity, find_quantities
from agents.text.slides import strip_bullet_mark
from domain.evidence import Evidence
from domain.protocols import Embedder
from domain.report import Frame, Segment
from domain.spans import Timeline
from domain.text import word_count

# Speakers run ahead of a slide and behind it, so speech this long before and after it is compared with it.
MARGIN_S = 12.0
# A conflict is only doubtful if the frame was read with less confidence than this.
MIN_OCR_CONFIDENCE = 0.9
# A conflict is only doubtful if the sentence was transcribed with less confidence than this.
MIN_SPEECH_CONFIDENCE = 0.65
# A slide with this many lines of one or two words is a diagram.
MIN_DIAGRAM_LABELS = 6


@dataclass(frozen=True, eq=False)
class Slide:
    """The first appearance of a frame, and what is said around all of its appearances."""

    frame: Frame
    speech: dict[Remark, Frame]
    """Maps each remark near the frame, in order of time, to the appearance of the frame that it is near."""
    neighbours: Sequence[Frame]
    """This frame, and the frames just before and after it."""
    language: str | None
    embedder: Embedder

    @cached_property
    def claims(self) -> list[Claim]:
        """Nobody reads out a terminal or an application, so only a slide has claims."""
        return read_claims(self.frame, self.language) if self.frame.kind == "slide" else []

    @cached_property
    def is_diagram(self) -> bool:
        """Whether the text is mostly the scattered labels of a chart or a drawing."""
        labels = sum(word_count(claim.text) <= 2 for claim in self.claims if claim.table_header is None)
        return labels >= MIN_DIAGRAM_LABELS

    @cached_property
    def remarks(self) -> list[Remark]:
        return list(self.speech)

    @cached_property
    def typed_speech(self) -> str:
        """The speech as it would be typed, to compare it with commands and addresses."""
        return to_typed_text(" ".join(remark.text for remark in self.remarks))

    @cached_property
    def figures_on_screen(self) -> list[Quantity]:
        lines = (strip_bullet_mark(line) for frame in self.neighbours for line in frame.text.splitlines())
        return [quantity for line in lines for quantity in find_quantities(line, self.language)]

    def similarity(self, claim: Claim) -> dict[Remark, float]:
        """Return the cosine similarity of each remark to a claim."""
        return self._similarity_by_claim[claim]

    def alignment(self, claim: Claim) -> dict[Remark, float]:
        """Return for each remark the probability that it is about a claim."""
        return self._alignment_by_claim[claim]

    @cached_property
    def _similarity_by_claim(self) -> dict[Claim, dict[Remark, float]]:
        return self._by_claim(self._similarity)

    def _by_claim(self, matrix: Matrix) -> dict[Claim, dict[Remark, float]]:
        columns = (dict(zip(self.remarks, column, strict=True)) for column in matrix.T.tolist())
        return dict(zip(self.claims, columns, strict=True))

    @cached_property
    def _similarity(self) -> Matrix:
        said = self.embedder.embed([remark.text for remark in self.remarks])
        return np.asarray(said @ self.embedder.embed([claim.text for claim in self.claims]).T, np.float64)

    @cached_property
    def _alignment_by_claim(self) -> dict[Claim, dict[Remark, float]]:
        """The speech before and after the slide is mostly about other slides, so it is aligned apart."""
        alignment = np.zeros_like(self._similarity)
        is_during = np.array([self.is_during(remark) for remark in self.remarks], bool)
        for rows in (np.flatnonzero(is_during), np.flatnonzero(~is_during)):
            alignment[rows] = align([self.remarks[row] for row in rows], self.claims, self._similarity[rows])
        return self._by_claim(alignment)

    def around(self, remark: Remark, before: int, after: int = 0) -> list[Remark]:
        """Return a remark with some of those before and after it."""
        index = self.remarks.index(remark)
        return self.remarks[max(index - before, 0) : index + after + 1]

    def is_during(self, remark: Remark) -> bool:
        """Return whether the middle of a remark's sentence falls within a second of the frame's time on screen."""
        appearance, segment = self.speech[remark], remark.segment
        return appearance.start - 1 <= (segment.start + segment.end) / 2 < appearance.end + 1

    def is_reliable(self, remark: Remark) -> bool:
        """Return whether frame and remark were recognized well, and the presenter made it during the frame.

        The presenter is whoever makes at least a third of the remarks near the frame.
        """
        by_speaker = sum(other.segment.speaker == remark.segment.speaker for other in self.speech)
        return (
            (self.frame.confidence or 1) >= MIN_OCR_CONFIDENCE
            and (remark.segment.confidence or 1) >= MIN_SPEECH_CONFIDENCE
            and self.is_during(remark)
            and by_speaker >= len(self.speech) / 3
        )


def read_slides(evidence: Evidence, embedder: Embedder) -> Iterator[Slide]:
    """Yield each distinct frame with its speech."""
    remarks = split_remarks(evidence.segments, evidence.language)
    speech, screen = Timeline(evidence.segments), Timeline(evidence.frames)
    appearances: dict[str, list[Frame]] = {}
    for frame in evidence.frames:
        appearances.setdefault(frame.repeat_of or frame.id, []).append(frame)

    for frames in appearances.values():
        nearby: dict[Segment, Frame] = {}
        for frame in frames:
            for segment in speech.overlapping(frame.start - MARGIN_S, frame.end + MARGIN_S):
                if segment not in nearby or segment.end > frame.start:
                    nearby[segment] = frame
        first = frames[0]
        yield Slide(
            frame=first,
            speech={remark: frame for segment, frame in nearby.items() for remark in remarks[segment]},
            neighbours=screen.overlapping(first.start - MARGIN_S, first.end + MARGIN_S),
            language=evidence.language,
            embedder=embedder,
        )
