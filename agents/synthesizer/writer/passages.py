"""Cuts chapters into the passages that the writer reads, one for each request."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agents.llm.chunking import PromptLine, chunk_lines, mask_misheard_numbers, screen_text
from agents.llm.sources import Source, format_sources
from agents.synthesizer.chapter import Chapter
from agents.text.quoting import clean_sentence, is_backchannel
from domain.spans import Timeline
from domain.text import has_code_syntax, word_count

# A small model passes over much of a longer passage. This is about four minutes of speech.
MAX_PASSAGE_TOKENS = 1000
# A sentence of at most this many words, with no content word or figure, is a remark such as "Yeah, that's right".
MAX_BACKCHANNEL_WORDS = 5


@dataclass(frozen=True)
class ChapterPassage:
    chapter: Chapter
    sources: Sequence[Source]

    @property
    def text(self) -> str:
        return format_sources(self.sources)

    @property
    def words(self) -> float:
        return sum(word_count(source.text) for source in self.sources)


def split_into_passages(chapter: Chapter, max_tokens: int) -> list[ChapterPassage]:
    """Split a chapter into passages of about equal length. A chapter in which nothing is said or shown has none."""
    sources = {source.id: source for source in sorted(_sources(chapter), key=lambda source: source.time)}
    lines = [PromptLine(source.id, source.text) for source in sources.values()]
    return [
        ChapterPassage(chapter, [sources[line.id]._replace(text=line.text) for line in chunk])
        for chunk in chunk_lines(lines, min(max_tokens, MAX_PASSAGE_TOKENS))
    ]


def _sources(chapter: Chapter) -> Iterator[Source]:
    has_terminal = any(frame.commands for frame in chapter.frames)
    for frame in chapter.own_frames:
        # A listing or a manual page is slow to read, and the writer would make a step of each of its lines.
        may_be_output = has_terminal and frame.kind == "code" and not frame.commands
        is_output = may_be_output and not has_code_syntax(frame.text.splitlines())
        if not frame.repeat_of and not is_output and (text := screen_text(frame)):
            yield Source(frame.id, text, max(frame.start, chapter.topic.start), is_screen=True)
    screen = Timeline(chapter.frames)
    for sentence in chapter.sentences:
        segment = sentence.segment
        text = clean_sentence(segment.text, chapter.language)
        if not is_backchannel(text, chapter.language, MAX_BACKCHANNEL_WORDS):
            text = mask_misheard_numbers(text, screen.overlapping(segment.start, segment.end), chapter.language)
            yield Source(segment.id, text, segment.start, segment.speaker)
