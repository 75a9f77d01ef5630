"""The topic identifier's work with a language model, which titles each chapter and chooses its first sentence."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from pydantic import Field

from agents.base import Findings
from agents.llm.chunking import PromptLine, chunk_lines, format_lines, mask_misheard_numbers, truncate
from agents.llm.context import LLMContext
from agents.llm.verification import OneLineText, check_language, find_unsupported_name, find_unsupported_number
from agents.text.languages import ENGLISH
from agents.text.salience import SentenceScorer
from domain.report import Frame, Segment, Topic
from domain.spans import Timeline
from domain.text import comparison_key, word_count
from inference.embeddings import Vectors, normalize_rows
from inference.llm.structured import ReplyId, ReplyRejected, ReplySchema, StructuredRequest

TITLES_PROMPT = (
    "Each line is an excerpt from one chapter of a recording. Give each chapter a title of at most 8 words, as in a "
    "table of contents. Where a line lists possible first sentences, give the id of the one at which the chapter's "
    'subject begins; otherwise give "".'
)
TITLES_FORMAT = '{"chapters": [{"id": "t1", "title": "...", "first": "..."}]}'

MAX_SAMPLES = 3  # An excerpt has up to this many slide titles, and as many sentences.
MAX_SAMPLE_TOKENS = 45  # Each slide title or sentence in an excerpt is cut to this length.
MAX_CANDIDATE_TOKENS = 22  # Each possible first sentence is cut to this length.
MAX_BOUNDARY_SHIFT = 1  # A boundary may move by this many sentences, so that a weak model can do little harm.
SLIDE_CHANGE_TOLERANCE_S = 3.0  # A boundary this close to a change of picture is not moved.
MAX_TITLE_WORDS = 12  # A longer title is rejected. The prompt asks for fewer.
# A model's title must reach this share of the local title's similarity to the chapter. The share is below 1 because
# the local title was chosen for that similarity.
MIN_RELATIVE_SIMILARITY = 0.6


class ChapterTitle(ReplySchema):
    """The model's title for one chapter, and the id of the sentence that it should start with, if any."""

    id: ReplyId
    title: OneLineText
    first: ReplyId


class TitlesReply(ReplySchema):
    chapters: list[ChapterTitle] = Field(max_length=40)


class _ChapterExcerpt(NamedTuple):
    """What the model is shown of one chapter, and what is needed to check its reply."""

    topic: Topic
    line: PromptLine
    candidate_starts: dict[str, float]
    """The start time of each possible first sentence, by its id."""
    centroid: Vectors
    """The normalized mean of the embeddings of the chapter's sentences."""


def write_titles(earlier: Findings, local: Findings, llm: LLMContext) -> Findings:
    """Return the local topics with the model's titles and boundaries, wherever those pass the checks."""
    if not llm.writer:
        return local
    excerpts = _build_excerpts(local.topics, llm)
    instructions = llm.instructions(TITLES_PROMPT, TITLES_FORMAT)
    requests = []
    for chunk in chunk_lines([excerpt.line for excerpt in excerpts.values()], llm.writer.max_content_tokens):
        check = partial(_check_titles, {line.id: excerpts[line.id] for line in chunk}, llm)
        requests.append(StructuredRequest(instructions, format_lines(chunk), TitlesReply, check))
    proposals = {}
    for reply in llm.writer.ask(requests):
        if reply:
            proposals.update({chapter.id: chapter for chapter in reply.chapters})
    return Findings(topics=_apply_proposals(local.topics, proposals, excerpts, llm))


def _build_excerpts(topics: Sequence[Topic], llm: LLMContext) -> dict[str, _ChapterExcerpt]:
    """Return an excerpt for each topic that has any speech or slide title, by id. Housekeeping keeps its title."""
    evidence = llm.evidence
    speech = Timeline(evidence.segments)
    screen = Timeline(evidence.frames)
    scorer = SentenceScorer(evidence.segments, evidence.language, llm.embedder)
    index_of = {segment.id: index for index, segment in enumerate(evidence.segments)}

    def candidate_first_sentences(topic: Topic, segments: Sequence[Segment], frames: Sequence[Frame]) -> list[Segment]:
        at_slide_change = any(abs(frame.start - topic.start) < SLIDE_CHANGE_TOLERANCE_S for frame in frames)
        if evidence.chapter_starts is not None or at_slide_change or len(segments) <= 2 * MAX_BOUNDARY_SHIFT:
            return []
        first = index_of[segments[0].id]
        if first <= 2 * MAX_BOUNDARY_SHIFT:
            return []
        return list(evidence.segments[first - MAX_BOUNDARY_SHIFT : first + MAX_BOUNDARY_SHIFT + 1])

    excerpts = {}
    for topic in topics:
        frames = screen.overlapping(topic.start, topic.end)
        segments = speech.starting_between(topic.start, topic.end)
        samples = _sample_texts(segments, frames, scorer, evidence.language)
        if not samples or topic.title == ENGLISH.small_talk_title:
            continue
        text = " / ".join(truncate(sample, MAX_SAMPLE_TOKENS) for sample in samples)
        candidates = candidate_first_sentences(topic, segments, frames)
        if candidates:
            options = [f"[{segment.id}] {truncate(segment.text, MAX_CANDIDATE_TOKENS)}" for segment in candidates]
            text += f" Possible first sentences: {' '.join(options)}"
        vectors = llm.embedder.embed([segment.text for segment in segments] or samples)
        excerpts[topic.id] = _ChapterExcerpt(
            topic=topic,
            line=PromptLine(topic.id, text),
            candidate_starts={segment.id: segment.start for segment in candidates},
            centroid=normalize_rows(vectors.sum(axis=0)),
        )
    return excerpts


def _sample_texts(
    segments: Sequence[Segment], frames: Sequence[Frame], scorer: SentenceScorer, language: str | None
) -> list[str]:
    """Return a chapter's first slide titles, followed by its best sentences in the order in which they were said."""
    slide_titles = list(dict.fromkeys(frame.title for frame in frames if frame.title and frame.kind == "slide"))
    best = sorted(scorer.score(segments, frames), key=lambda sentence: -sentence.worth)[:MAX_SAMPLES]
    best.sort(key=lambda sentence: sentence.segment.start)
    return slide_titles[:MAX_SAMPLES] + [mask_misheard_numbers(sentence.text, frames, language) for sentence in best]


def _check_titles(excerpts: Mapping[str, _ChapterExcerpt], llm: LLMContext, reply: TitlesReply) -> None:
    if sorted(chapter.id for chapter in reply.chapters) != sorted(excerpts):
        raise ReplyRejected(f"Give one entry for each of {', '.join(excerpts)}.")
    all_excerpts = " ".join(excerpt.line.text for excerpt in excerpts.values())
    for chapter in reply.chapters:
        excerpt = excerpts[chapter.id]
        if not comparison_key(chapter.title) or word_count(chapter.title) > MAX_TITLE_WORDS:
            raise ReplyRejected(f"The title of {chapter.id} must have 1 to 8 words.")
        if number := find_unsupported_number(chapter.title, excerpt.line.text, llm):
            raise ReplyRejected(f"The title of {chapter.id} has the number {number}, which its excerpt does not have.")
        candidates = excerpt.candidate_starts
        if chapter.first and candidates and chapter.first not in candidates:
            raise ReplyRejected(f"The first sentence of {chapter.id} must be one of {', '.join(candidates)}.")
        # In title case, a capital does not mark a name.
        is_sentence_case = re.search(r"\b[a-z]{5}", chapter.title)
        if is_sentence_case and (name := find_unsupported_name(chapter.title, all_excerpts, llm)):
            raise ReplyRejected(f"The title of {chapter.id} names {name}, which is not in the material.")
    check_language([chapter.title for chapter in reply.chapters], llm)


def _apply_proposals(
    topics: Sequence[Topic],
    proposals: Mapping[str, ChapterTitle],
    excerpts: Mapping[str, _ChapterExcerpt],
    llm: LLMContext,
) -> list[Topic]:
    """Use each proposed title that fits and is not taken, and the proposed boundaries if they leave no topic empty."""
    titles: list[str] = []
    starts: list[float] = []
    for topic in topics:
        proposal = proposals.get(topic.id)
        excerpt = excerpts.get(topic.id)
        if proposal and excerpt:
            is_usable = _fits_chapter(proposal.title, excerpt, llm) and proposal.title not in titles
            titles.append(proposal.title if is_usable else topic.title)
            starts.append(excerpt.candidate_starts.get(proposal.first, topic.start))
        else:
            titles.append(topic.title)
            starts.append(topic.start)
    spans = list(pairwise([*starts, llm.evidence.duration]))
    if any(end <= start for start, end in spans):
        spans = [(topic.start, topic.end) for topic in topics]
    return [
        topic.model_copy(update={"title": title, "start": start, "end": end})
        for topic, title, (start, end) in zip(topics, titles, spans, strict=True)
    ]


def _fits_chapter(title: str, excerpt: _ChapterExcerpt, llm: LLMContext) -> bool:
    """Return whether a title is nearly as similar to its chapter as the local title is."""
    similarity, local_similarity = llm.embedder.embed([title, excerpt.topic.title]) @ excerpt.centroid
    return bool(similarity >= MIN_RELATIVE_SIMILARITY * local_similarity)
