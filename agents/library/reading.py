"""Extractive answers. A reader marks the answer in each excerpt, and an entailment model checks that it is one.

The reader alone takes any figure for the one that is asked for, such as a bullet's speed for its mass.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from agents.library.excerpts import LoadRecording
from agents.library.retrieved import SearchResult
from agents.text.languages import ENGLISH
from agents.text.terms import all_terms, content_terms
from domain.library import PassageLine, Statement
from domain.text import word_count
from inference.cross_encoders import Reader
from inference.entailment import EntailmentModel

# The reader reads this many excerpts.
MAX_READ_EXCERPTS = 8
# The weight of the reranker's logit beside the reader's, in ordering the excerpts.
RELEVANCE_WEIGHT = 0.3
# The answers from this many excerpts are checked.
MAX_CHECKED_READINGS = 4
# An answer's confidence is the reader's logit, plus the entailment model's at this weight.
ENTAILMENT_WEIGHT = 1.5
# From this confidence on, an answer is given.
MIN_CONFIDENCE = -2.0
# Further quotes follow it from this confidence on, unless theirs is lower than the first's by more than the gap.
MIN_FURTHER_CONFIDENCE = -5.0
MAX_CONFIDENCE_GAP = 8.0
MAX_QUOTES = 3
# If the question has a noun that the recording lacks, the answer is checked again behind the recording's subject,
# and needs this probability.
MIN_ENTAILMENT_WITH_SUBJECT = 0.3
# A spoken quote is extended by its speaker's next sentences until it has this many words,
MIN_QUOTE_WORDS = 8
# or this many below this confidence, since the reader then often marks a sentence beside the answer.
MIN_UNSURE_QUOTE_WORDS = 35
SURE_CONFIDENCE = 6.0
_MIN_PROBABILITY = 1e-3


class Reading(NamedTuple):
    """What the reader found in one excerpt."""

    excerpt: SearchResult
    text: str
    """The excerpt as it was read, with its speakers."""
    answer: str
    lines: range
    """The indices of the excerpt's lines that hold the answer."""
    margin: float


def read_excerpts(question: str, excerpts: Sequence[SearchResult], reader: Reader) -> list[Reading]:
    """Read the first excerpts, and return them with the likeliest to hold the answer first."""
    readings = [_read(question, excerpt, reader) for excerpt in excerpts[:MAX_READ_EXCERPTS]]
    return sorted(readings, key=lambda reading: -(reading.margin + RELEVANCE_WEIGHT * reading.excerpt.score))


def quote_answer(
    question: str, readings: Sequence[Reading], entailment: EntailmentModel, load_recording: LoadRecording
) -> list[Statement]:
    """Return the sentences that hold the answer, or none if no answer is likely enough."""
    rated = [(_confidence(question, reading, entailment), reading) for reading in readings[:MAX_CHECKED_READINGS]]
    rated = [
        (confidence, reading)
        for confidence, reading in rated
        if confidence >= MIN_FURTHER_CONFIDENCE
        and _fits_recording(question, reading, load_recording(reading.excerpt.video.job_id).subject, entailment)
    ]
    rated.sort(key=lambda pair: -pair[0])
    if not rated or rated[0][0] < MIN_CONFIDENCE:
        return []
    quotes = [
        _quote(reading, MIN_QUOTE_WORDS if _is_sure(question, reading, confidence) else MIN_UNSURE_QUOTE_WORDS)
        for confidence, reading in rated
        if confidence >= rated[0][0] - MAX_CONFIDENCE_GAP
    ]
    statements = {(quote.citations[0].job_id, quote.text): quote for quote in quotes}
    return list(statements.values())[:MAX_QUOTES]


def _read(question: str, excerpt: SearchResult, reader: Reader) -> Reading:
    text = ""
    ends = []
    speaker = None
    for line in excerpt.passage.lines:
        label = f"{line.speaker}: " if line.speaker and line.speaker != speaker else ""
        speaker = line.speaker
        text += label + line.text + ("\n" if excerpt.passage.source == "shown" else " ")
        ends.append(len(text))
    span = reader.read(question, text)
    first, last = (sum(end <= offset for end in ends[:-1]) for offset in (span.start, max(span.end - 1, span.start)))
    return Reading(excerpt, text, text[span.start : span.end].strip(), range(first, last + 1), span.margin)


def _confidence(question: str, reading: Reading, entailment: EntailmentModel) -> float:
    probability = entailment.infer(reading.text, f"{question} {reading.answer}.").entailment
    probability = min(max(probability, _MIN_PROBABILITY), 1 - _MIN_PROBABILITY)
    return reading.margin + ENTAILMENT_WEIGHT * math.log(probability / (1 - probability))


def _fits_recording(question: str, reading: Reading, subject: str, entailment: EntailmentModel) -> bool:
    """An excerpt may say only "it", so a question about chicken would get the temperature from a video about pork."""
    if not reading.excerpt.lacks_noun_of(question):
        return True
    inference = entailment.infer(f"{subject} {reading.text}", f"{question} {reading.answer}.")
    return inference.entailment >= MIN_ENTAILMENT_WITH_SUBJECT


def _is_sure(question: str, reading: Reading, confidence: float) -> bool:
    """A sentence that has all the question's words is sure too."""
    marked = " ".join(reading.excerpt.passage.lines[index].text for index in reading.lines)
    return confidence >= SURE_CONFIDENCE or content_terms(question).keys() <= all_terms(marked).keys()


def _quote(reading: Reading, min_words: int) -> Statement:
    lines = reading.excerpt.passage.lines
    quoted: list[PassageLine] = lines[reading.lines.start : reading.lines.stop]
    if reading.excerpt.passage.source == "said":
        before = lines[: reading.lines.start][-1:]
        if before and before[0].speaker == quoted[0].speaker and ENGLISH.starts_with_anaphor(quoted[0].text):
            quoted = before + quoted
        for line in lines[reading.lines.stop :]:
            is_enough = word_count(" ".join(own.text for own in quoted)) >= min_words
            if not quoted[-1].text.endswith("?") and (is_enough or line.speaker != quoted[-1].speaker):
                break
            quoted.append(line)
    citations = reading.excerpt.cite_turns(quoted)
    first = citations[0]
    # A speaker's name that is itself the answer belongs in the statement.
    if len(citations) > 1 or (first.speaker and first.speaker in reading.answer):
        text = " ".join(f"{own.speaker}: {own.quote}" if own.speaker else own.quote for own in citations)
        return Statement(text=text, citations=citations)
    return Statement(text=first.quote, citations=citations)
