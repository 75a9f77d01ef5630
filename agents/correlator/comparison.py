"""Comparing each frame's commands, lines and tables with the speech around it."""

import re
from collections.abc import Iterable, Iterator

from agents.correlator.claims import Claim
from agents.correlator.figures import compare_figures
from agents.correlator.judge import Judge
from agents.correlator.slide import Slide
from agents.correlator.speech import Remark
from agents.text.languages.english.slide_cues import VERBATIM_LINE
from agents.text.slides import MAX_LINE_LENGTH
from domain.report import Correlation, CorrelationKind
from domain.text import comparison_key

# At most this many unspoken lines are reported for one slide. More is a list of data, which the picture shows better.
MAX_UNSPOKEN_LINES = 3
# A doubtful correlation has this share of the confidence of a clear one.
DOUBTFUL_CONFIDENCE_FACTOR = 0.5

# A web address without its scheme, which speakers leave out.
_ADDRESS = re.compile(r"https?://(?:www\.)?(\S+)")


def compare(slides: Iterable[Slide], judge: Judge) -> list[Correlation]:
    """Return the correlations of all the slides, in order of time."""
    unique: dict[tuple[str, str | None, str | None], Correlation] = {}
    # A line that is said, or disputed, while any slide has it is not missed on the others.
    spoken: set[str | None] = set()
    for slide in slides:
        found = [*_find_unspoken_commands(slide), *_compare_slide(slide, judge)]
        missed = {correlation.shown for correlation in found if correlation.kind == "shown_only"}
        spoken |= {claim.quote for claim in slide.claims} - missed
        for correlation in found:
            unique.setdefault((correlation.kind, correlation.shown, correlation.said), correlation)
    # A line that the speaker confirms anywhere is not in dispute.
    confirmed = {correlation.shown for correlation in unique.values() if correlation.kind == "agrees"}
    left_out = {"shown_only": spoken | confirmed, "conflict": confirmed, "doubtful": confirmed}
    kept = [own for own in unique.values() if own.shown not in left_out.get(own.kind, ())]
    return sorted(kept, key=lambda correlation: correlation.start)


def _compare_slide(slide: Slide, judge: Judge) -> Iterator[Correlation]:
    if slide.frame.kind != "slide":
        return
    untouched: list[Claim] = []
    for claim in slide.claims:
        figures = compare_figures(slide, claim)
        difference = judge.find_difference(slide, claim, figures)
        if difference and (difference.kind == "conflict" or not figures.confirmations):
            yield _pair(slide, difference.kind, claim, difference.quote, difference.remark)
        elif figures.confirmations:
            said = figures.confirmations[0]
            quote = next((shown.quote for shown in claim.figures if shown.quantity.matches(said.quantity)), claim.quote)
            yield _pair(slide, "agrees", claim, quote, said.remark)
        else:
            untouched.append(claim)
    yield from _find_unspoken_lines(slide, [claim for claim in untouched if claim.table_header is None], judge)
    yield from _find_unread_tables(slide, untouched)
    for warning in judge.find_unshown_warnings(slide):
        segment = warning.segment
        yield Correlation(
            kind="said_only",
            start=segment.start,
            end=segment.end,
            shown=None,
            said=segment.text,
            evidence=[segment.id],
            confidence=segment.confidence or 1,
        )


def _find_unspoken_commands(slide: Slide) -> Iterator[Correlation]:
    lines = [line for line in slide.frame.text.splitlines() if len(line) <= MAX_LINE_LENGTH]
    for command in slide.frame.commands:
        if comparison_key(command.text) not in slide.typed_speech and len(command.text) <= MAX_LINE_LENGTH:
            with_prompt = (line for line in lines if line.endswith(command.text))
            yield _shown_only(slide, next(with_prompt, command.text))


def _find_unspoken_lines(slide: Slide, claims: list[Claim], judge: Judge) -> Iterator[Correlation]:
    """Yield the lines that a listener would miss. Those that must be copied exactly come first, then figures."""
    count = 0
    for claim in sorted(claims, key=lambda claim: (not VERBATIM_LINE.search(claim.quote), not claim.figures)):
        if VERBATIM_LINE.search(claim.quote):
            address = _ADDRESS.search(claim.quote)
            is_unspoken = comparison_key(address[1] if address else claim.quote) not in slide.typed_speech
        else:
            is_unspoken = claim.quote == claim.text and not claim.is_title and judge.is_unspoken(slide, claim)
        if is_unspoken:
            yield _shown_only(slide, claim.quote)
            count += 1
            if count == MAX_UNSPOKEN_LINES:
                return


def _find_unread_tables(slide: Slide, untouched: list[Claim]) -> Iterator[Correlation]:
    """Yield the header of each table of figures from which no row is read out."""
    for header in filter(None, dict.fromkeys(claim.table_header for claim in slide.claims)):
        rows = [claim for claim in slide.claims if claim.table_header == header]
        # The labels of a chart may line up like a table, but they have no words above their figures.
        has_values = sum(bool(row.figures and row.stems) for row in rows) > 1 or len(rows) > MAX_UNSPOKEN_LINES
        has_names = not any(cell[:1].isdigit() for cell in header.split(" | ")[:2])
        if has_values and has_names and any(row.figures for row in rows) and all(row in untouched for row in rows):
            yield _shown_only(slide, header)


def _pair(slide: Slide, kind: CorrelationKind, claim: Claim, quote: str, remark: Remark) -> Correlation:
    segment = remark.segment
    match = min(0.5 + max(slide.similarity(claim)[remark], 0), 1)
    confidence = (segment.confidence or 1) * (slide.frame.confidence or 1) * match
    return Correlation(
        kind=kind,
        start=segment.start,
        end=segment.end,
        shown=quote,
        said=segment.text,
        evidence=[slide.speech[remark].id, segment.id],
        confidence=confidence * DOUBTFUL_CONFIDENCE_FACTOR if kind == "doubtful" else confidence,
    )


def _shown_only(slide: Slide, text: str) -> Correlation:
    frame = slide.frame
    return Correlation(
        kind="shown_only",
        start=frame.start,
        end=frame.end,
        shown=text,
        said=None,
        evidence=[frame.id],
        confidence=frame.confidence or 1,
    )
