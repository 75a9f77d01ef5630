"""A second look at what the writer passed over: it restates the most salient sentences that no note covers."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from agents.llm import plain_text
from agents.llm.context import LLMContext
from agents.llm.note_writer import Assignment, NoteWriter
from agents.llm.sources import Source, format_sources
from agents.llm.verification import find_unsupported_number, with_prices, word_overlap
from agents.synthesizer.writer import prompts
from agents.synthesizer.writer.drafting import classify
from agents.synthesizer.writer.note import WrittenNote
from agents.synthesizer.writer.passages import ChapterPassage
from agents.text.quantities import find_quantities
from domain.report import Insight, VideoKind

GAPS_PER_PASSAGE = 0.8  # On average. Each costs about a sixth of the time that a passage does.
CONTEXT_SENTENCES = 2  # The writer sees this many sentences before the one that it restates, if one person said all.
MIN_SALIENCE = 0.5  # A good sentence has about 1.
FIGURE_BONUS = 0.25  # This is added to the salience of a sentence with a measurement that no note has.
FAILED_BONUS = 0.3  # This is added to one that the writer thought worth a note, which then failed its checks.
COVERED_THRESHOLD = 0.6  # A text is covered by a note at this cosine similarity, or at this word overlap.


class _Gap(NamedTuple):
    salience: float
    passage: ChapterPassage
    context: Sequence[Source]
    has_lost_figure: bool
    """Whether no note has its figure because the writer's sentence on it failed the checks."""


def fill_gaps(
    passages: Sequence[ChapterPassage],
    notes: Sequence[WrittenNote],
    local_notes: Sequence[Insight],
    kind: VideoKind,
    writer: NoteWriter,
) -> Assignment[list[WrittenNote]]:
    llm = writer.llm
    # A sentence that the local method took for a decision is restated whatever its salience.
    cued = {note.evidence[0] for note in local_notes if note.kind == "decision"}
    gaps = [gap for passage in passages for gap in _find_gaps(passage, notes, cued, writer)]
    if kind == "meeting":  # Restated alone, most other remarks of a meeting make trivial or garbled notes.
        gaps = [gap for gap in gaps if gap.has_lost_figure or gap.context[-1].id in cued]
    limit = math.ceil(GAPS_PER_PASSAGE * len(passages))
    gaps.sort(key=lambda gap: -gap.salience)
    gaps = [gap for rank, gap in enumerate(gaps) if rank < limit or gap.context[-1].id in cued]
    materials = [_material(gap, llm) for gap in gaps]
    requests = [plain_text.build_request(text, prompts.RESTATE, prompts.SENTENCE_TOKENS, llm) for text in materials]

    def read(replies: Sequence[str]) -> list[WrittenNote]:
        return [
            WrittenNote(classify(found.text, kind, writer), found.text, found.evidence, gap.passage.chapter.topic)
            for gap, reply in zip(gaps, replies, strict=True)
            for found in writer.checked_sentences(reply, gap.context)[:1]
        ]

    return Assignment(requests, read)


def _material(gap: _Gap, llm: LLMContext) -> str:
    """Format a gap for the writer, which misreads a price in words, and makes 125 of "twelve fifty"."""
    language = llm.evidence.language
    return format_sources([s if s.is_screen else s._replace(text=with_prices(s.text, language)) for s in gap.context])


def is_covered(text: str, evidence: Sequence[str], notes: Sequence[WrittenNote], llm: LLMContext) -> bool:
    """Return whether the notes say what a text says, with all its numbers. `evidence` has the ids of its sources."""
    texts = [note.text for note in notes]
    if not texts or find_unsupported_number(text, " ".join(texts), llm):
        return False
    if llm.translates and any(set(evidence) & set(note.evidence_ids) for note in notes):
        return True
    vectors = llm.embedder.embed([text, *texts])
    similarity = float((vectors[1:] @ vectors[0]).max())
    return max(similarity, word_overlap(text, " ".join(texts), llm)) >= COVERED_THRESHOLD


def _find_gaps(passage: ChapterPassage, notes: Sequence[WrittenNote], cued: set[str], writer: NoteWriter) -> list[_Gap]:
    llm = writer.llm
    chapter = passage.chapter
    chapter_notes = [note for note in notes if note.topic is chapter.topic]
    written = " ".join(note.text for note in chapter_notes)
    salience = {sentence.segment.id: sentence.worth for sentence in chapter.sentences}
    gaps = []
    for position, source in enumerate(passage.sources):
        if source.is_screen:
            continue
        has_failed = source.id in writer.failed_sources
        is_measured = any(quantity.measured for quantity in find_quantities(source.text, chapter.language))
        has_new_figure = (is_measured or has_failed) and find_unsupported_number(source.text, written, llm) is not None
        score = salience[source.id] + FIGURE_BONUS * has_new_figure + FAILED_BONUS * has_failed
        has_lost_figure = has_failed and has_new_figure
        is_wanted = score >= MIN_SALIENCE or has_lost_figure or source.id in cued
        if is_wanted and not is_covered(source.text, [source.id], chapter_notes, llm):
            context = list(passage.sources[max(position - CONTEXT_SENTENCES, 0) : position + 1])
            while any(other.speaker != source.speaker and not other.is_screen for other in context):
                del context[0]
            gaps.append(_Gap(score, passage, context, has_lost_figure))
    return gaps
