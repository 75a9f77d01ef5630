"""Definitions of the terms that a lecturer introduces by name, which a summary of a passage often passes over."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agents.llm import plain_text
from agents.llm.note_writer import Assignment, NoteWriter
from agents.llm.sources import Source, format_sources
from agents.synthesizer.writer import prompts
from agents.synthesizer.writer.note import WrittenNote
from agents.synthesizer.writer.passages import ChapterPassage
from agents.text.keyphrases import find_phrases
from agents.text.languages import rules_for
from agents.text.tokens import stem_key

TERMS_PER_PASSAGE = 0.6  # On average. Each costs about a quarter of the time that a passage does.
MIN_MENTIONS = 2
SENTENCES_BEFORE = 3  # The writer sees this many sentences before the one that names the term,
SENTENCES_AFTER = 4  # and this many after it.


class _Introduction(NamedTuple):
    term: str
    passage: ChapterPassage
    context: Sequence[Source]


def write_definitions(
    passages: Sequence[ChapterPassage], notes: Sequence[WrittenNote], writer: NoteWriter
) -> Assignment[list[WrittenNote]]:
    """Define the most used of the terms that are introduced, unless one of the notes defines them already."""
    llm = writer.llm
    if llm.translates:
        return Assignment([], lambda _: [])
    speech = "\n".join(stem_key(segment.text, llm.language) for segment in llm.evidence.segments)
    defined = " ".join(_subject_key(note.text, llm.language) for note in notes if note.kind == "definition")
    wanted: dict[str, _Introduction] = {}
    for found in (found for passage in passages for found in _find_introductions(passage, llm.language)):
        key = stem_key(found.term, llm.language)
        if speech.count(key) >= MIN_MENTIONS and key not in defined:
            wanted.setdefault(key, found)
    most_used = sorted(wanted, key=speech.count, reverse=True)[: math.ceil(TERMS_PER_PASSAGE * len(passages))]
    requests = [
        plain_text.build_request(
            format_sources([source._replace(speaker=None) for source in wanted[key].context]),
            prompts.DEFINE.format(term=wanted[key].term),
            prompts.SENTENCE_TOKENS,
            llm,
        )
        for key in most_used
    ]

    def read(replies: Sequence[str]) -> list[WrittenNote]:
        return [
            WrittenNote("definition", sentence.text, sentence.evidence, wanted[key].passage.chapter.topic)
            for key, reply in zip(most_used, replies, strict=True)
            for sentence in writer.checked_sentences(reply, wanted[key].context)[:1]
            if key in _subject_key(sentence.text, llm.language)
        ]

    return Assignment(requests, read)


def _find_introductions(passage: ChapterPassage, language: str | None) -> Iterator[_Introduction]:
    for position, source in enumerate(passage.sources):
        for naming in () if source.is_screen else rules_for(language).find_namings(source.text):
            phrases = [phrase for phrase, _ in find_phrases(naming, language) if naming.startswith(phrase)]
            if phrases and phrases[0].islower():  # A proper name needs no definition.
                context = passage.sources[max(position - SENTENCES_BEFORE, 0) : position + SENTENCES_AFTER + 1]
                yield _Introduction(max(phrases, key=len), passage, context)


def _subject_key(sentence: str, language: str | None) -> str:
    parts = rules_for(language).split_statement(sentence)
    return stem_key(parts.subject if parts else "", language)
