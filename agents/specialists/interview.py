"""What each speaker said best."""

from collections.abc import Iterator

from agents.chapter import Chapter, Note
from agents.wording import leans


def interview(chapter: Chapter) -> Iterator[Note]:
    for sentence in chapter.sentences:
        if sentence.segment.speaker and not sentence.text.endswith("?") and not leans(sentence.text):
            yield sentence.note("quote", 0.05, speaker=sentence.segment.speaker)
