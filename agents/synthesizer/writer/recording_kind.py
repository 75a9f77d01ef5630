"""Judges from its content what kind of recording this is, where its speakers and screen do not tell."""

import re
from collections.abc import Sequence

from agents.llm import plain_text
from agents.llm.chunking import truncate
from agents.llm.note_writer import NoteWriter
from agents.synthesizer.writer import prompts
from agents.synthesizer.writer.passages import ChapterPassage
from domain.report import VideoKind
from inference.llm.structured import TextRequest

EXCERPTS = 3  # The writer sees the beginnings of this many passages, spread over the recording.
EXCERPT_TOKENS = 200
_ANSWERS: dict[str, VideoKind] = {
    "lecture": "lecture",
    "tutorial": "how_to",
    "meeting": "meeting",
    "interview": "interview",
}


def judge_kind(local_kind: VideoKind, passages: Sequence[ChapterPassage], writer: NoteWriter) -> VideoKind:
    """Return the kind. The user's choice stands, and so does a kind that rests on labelled speakers or on steps."""
    if writer.llm.evidence.kind or local_kind not in ("lecture", "other"):
        return local_kind
    chosen = dict.fromkeys((2 * number + 1) * len(passages) // (2 * EXCERPTS) for number in range(EXCERPTS))
    excerpts = "\n[...]\n".join(truncate(passages[index].text, EXCERPT_TOKENS) for index in chosen)
    material = plain_text.tagged(excerpts, "transcript")
    request = TextRequest(
        plain_text.INSTRUCTIONS, material, prompts.RECORDING_KIND, prompts.CHOICE_TOKENS, is_choice=True
    )
    (reply,) = writer.ask([request], "Judging the kind of recording", 0, 0.02)
    answer = re.search("|".join(_ANSWERS), reply.lower())
    return _ANSWERS[answer[0]] if answer else local_kind
