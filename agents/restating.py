"""Where the speaker reads out a bullet with figures, the slide's wording is quoted: it has no misheard numbers."""

from collections.abc import Sequence

from agents.chapter import Sentence
from agents.claims import easily_confused
from agents.quantities import find_quantities
from agents.slides import bullets, is_formality, is_statement
from agents.wording import leans
from agents.words import stems
from domain.report import Correlation, Frame
from domain.spans import Timeline
from domain.text import digits

_READ_ALOUD = 0.6  # Of a bullet's words, in one sentence.
_LITTLE_MORE = 0.45  # Of that sentence's words, in the bullet. Otherwise the speaker adds too much to be replaced.
_FOR_WRITTEN = 0.15


def restated(
    sentences: Sequence[Sentence], frames: Sequence[Frame], correlations: Sequence[Correlation], language: str | None
) -> list[Sentence]:
    """A sentence that seems to have misheard a slide's number is either replaced or left with no worth."""
    result = {sentence.segment.id: sentence for sentence in sentences}
    disputed = {c.evidence[-1] for c in correlations if c.kind in ("conflict", "said_only")}
    speech = Timeline([sentence.segment for sentence in sentences])
    for frame in (frame for frame in frames if frame.kind == "slide" and not is_formality(frame)):
        during = [s.id for s in speech.overlapping(frame.start, frame.end) if s.id not in disputed]
        for bullet in filter(digits, bullets(frame)):
            own = stems(bullet, language)
            near = [result[key] for key in during if not result[key].frame]
            near = [sentence for sentence in near if len(own & stems(sentence.text, language)) >= 2]
            for sentence in near:
                if _misheard(sentence.text, bullet, frame, language):
                    result[sentence.segment.id] = sentence._replace(worth=0)
            if near and is_statement(bullet) and not leans(bullet):
                best = max(near, key=lambda sentence: len(own & stems(sentence.text, language)))
                said = stems(best.text, language)
                if len(own & said) >= max(_READ_ALOUD * len(own), _LITTLE_MORE * len(said), 3):
                    result[best.segment.id] = result[best.segment.id]._replace(
                        text=bullet, worth=best.worth + _FOR_WRITTEN, frame=frame
                    )
    return list(result.values())


def has_misheard_figure(said: str, frames: Sequence[Frame], language: str | None) -> bool:
    lines = ((line, frame) for frame in frames if frame.kind == "slide" for line in filter(digits, bullets(frame)))
    own = stems(said, language)
    return any(len(own & stems(line, language)) >= 2 and _misheard(said, line, f, language) for line, f in lines)


def _misheard(said: str, bullet: str, frame: Frame, language: str | None) -> bool:
    shown, everywhere = ([*find_quantities(text, language)] for text in (bullet, frame.text))
    return any(
        any(easily_confused(ours, theirs) for ours in shown) and not any(ours.matches(theirs) for ours in everywhere)
        for theirs in find_quantities(said, language)
    )
