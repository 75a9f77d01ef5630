"""Titles and summaries. They are written from the checked notes, and are checked against those."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from agents.llm import plain_text
from agents.llm.note_writer import Assignment, NoteWriter
from agents.llm.sources import Source
from agents.llm.verification import find_unsupported_number, word_overlap
from agents.synthesizer.writer import prompts
from agents.synthesizer.writer.note import WrittenNote
from agents.text.languages import rules_for
from domain.report import Topic
from domain.text import word_count
from inference.embeddings import normalize_rows
from inference.llm.endpoint import estimate_tokens

Ratings = Mapping[WrittenNote, float]

TITLE_INPUT_TOKENS = 170  # A title is written from the most important notes that fit into this many tokens.
SUMMARY_INPUT_TOKENS = 300  # Given more, the writer begins with the first notes and never reaches the results.
SAME_CHAPTER_PENALTY = 0.05
MAX_SHARED_WORDS = 0.5  # A note adds nothing to a summary that has this share of its content words.
MAX_TITLE_WORDS = 10
MIN_TITLE_OVERLAP = 0.4  # The notes must have this share of a title's content words,
MIN_TITLE_SIMILARITY = 0.3  # and be at least this similar to it.
MIN_CHAPTERS_FOR_PARTS = 16


class Summary(NamedTuple):
    text: str
    evidence: list[str]


def write_titles(
    groups: Sequence[Sequence[WrittenNote]], ratings: Ratings, writer: NoteWriter
) -> Assignment[list[str | None]]:
    """Ask for a title for each group of notes. A title that fails its checks becomes None."""
    inputs = [_listed(_most_important(notes, ratings, TITLE_INPUT_TOKENS)) for notes in groups]
    requests = [
        plain_text.build_request(text, prompts.TITLE, prompts.TITLE_TOKENS, writer.llm, "notes") for text in inputs
    ]
    return Assignment(requests, partial(_check_titles, inputs, writer))


def _check_titles(inputs: Sequence[str], writer: NoteWriter, replies: Sequence[str]) -> list[str | None]:
    titles: list[str | None] = []
    for text, reply in zip(inputs, replies, strict=True):
        title = plain_text.read_title(reply)
        fits = title not in titles and _title_fits(title, text, writer)
        if reply and not fits:
            writer.client.count_rejection(f'The title "{title[:80]}" does not fit its notes.')
        titles.append(title if fits else None)
    return titles


def write_summaries(
    groups: Sequence[Sequence[WrittenNote]], sentences: int, ratings: Ratings, writer: NoteWriter
) -> Assignment[list[Summary]]:
    """Summarize each group of notes in at most so many sentences."""
    inputs = [_most_important(notes, ratings, SUMMARY_INPUT_TOKENS) for notes in groups]
    question = prompts.SUMMARY.format(sentences="one sentence" if sentences == 1 else f"{sentences} sentences")
    tokens = sentences * prompts.SENTENCE_TOKENS
    requests = [plain_text.build_request(_listed(notes), question, tokens, writer.llm, "notes") for notes in inputs]

    def read(replies: Sequence[str]) -> list[Summary]:
        pairs = zip(inputs, replies, strict=True)
        return [_check_summary(reply, notes, sentences, ratings, writer) for notes, reply in pairs]

    return Assignment(requests, read)


def _check_summary(
    reply: str, notes: Sequence[WrittenNote], sentences: int, ratings: Ratings, writer: NoteWriter
) -> Summary:
    """Keep the sentences of a reply that pass. The best notes that these do not cover take the others' place."""
    sources = [Source(str(number), _worded(note), note.time) for number, note in enumerate(notes)]
    checked = writer.checked_summary(reply, sources)[:sentences]
    cited = [notes[int(source.id)] for sentence in checked for source in sentence.evidence]
    written = plain_text.read_sentences(reply, writer.llm.language)
    length = min(max(len(written), math.ceil(sentences / 2)), sentences)
    texts = [sentence.text for sentence in checked]
    unused = [note for note in notes if word_overlap(note.text, " ".join(texts), writer.llm) < MAX_SHARED_WORDS]
    substitutes = sorted(unused, key=lambda note: (note.is_quote, -ratings[note]))[: max(length - len(checked), 0)]
    substitutes.sort(key=lambda note: note.time)
    if texts and not written[0].startswith(texts[0][:-1]):  # The opening failed, and the rest may lean on it.
        texts = [*map(_worded, substitutes), *rules_for(writer.llm.language).make_standalone(texts)]
    else:
        texts += map(_worded, substitutes)
    evidence = [source_id for note in (*cited, *substitutes) for source_id in note.evidence_ids]
    return Summary(" ".join(texts), list(dict.fromkeys(evidence)))


def count_parts(chapters: int) -> int:
    return round(math.sqrt(chapters)) if chapters >= MIN_CHAPTERS_FOR_PARTS else 0


def group_into_parts(topics: Sequence[Topic], writer: NoteWriter) -> list[Sequence[Topic]]:
    """Group many chapters into runs of about equal length, each cut where neighbouring chapters are least alike."""
    count = count_parts(len(topics))
    if not count:
        return []
    vectors = normalize_rows(writer.llm.embedder.embed([f"{topic.title}. {topic.summary}" for topic in topics]))
    likeness = np.sum(vectors[:-1] * vectors[1:], axis=1)  # Between each chapter and the next.
    reach = len(topics) // count // 3
    cuts = []
    for number in range(1, count):
        even = round(number * len(topics) / count)
        cuts.append(min(range(even - reach, even + reach + 1), key=lambda cut: likeness[cut - 1]))
    return [topics[start:end] for start, end in pairwise([0, *cuts, len(topics)])]


def _most_important(notes: Sequence[WrittenNote], ratings: Ratings, max_tokens: int) -> list[WrittenNote]:
    """Return the best notes that fit, in their order. A note loses a little for each better one in its chapter."""
    scores: dict[WrittenNote, float] = {}
    counts: Counter[str] = Counter()
    for note in sorted(notes, key=lambda note: -ratings[note]):
        scores[note] = ratings[note] - SAME_CHAPTER_PENALTY * counts[note.topic.id]
        counts[note.topic.id] += 1
    chosen: set[WrittenNote] = set()
    for note in sorted(notes, key=lambda note: -scores[note]):
        max_tokens -= estimate_tokens(_worded(note))
        if max_tokens < 0 and chosen:
            break
        chosen.add(note)
    return [note for note in notes if note in chosen]


def _worded(note: WrittenNote) -> str:
    return f"{note.owner}: {note.text}" if note.owner else note.text


def _listed(notes: Sequence[WrittenNote]) -> str:
    return "\n".join(map(_worded, notes))


def _title_fits(title: str, notes: str, writer: NoteWriter) -> bool:
    """A title claims nothing that could be entailed, so it is checked for its words, figures and meaning."""
    llm = writer.llm
    if not 0 < word_count(title) <= MAX_TITLE_WORDS or find_unsupported_number(title, notes, llm):
        return False
    title_vector, notes_vector = llm.embedder.embed([title, notes])
    return word_overlap(title, notes, llm) >= MIN_TITLE_OVERLAP and title_vector @ notes_vector >= MIN_TITLE_SIMILARITY
