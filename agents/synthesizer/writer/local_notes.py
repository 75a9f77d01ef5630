"""Which of the local method's notes stay beside the written ones."""

from collections.abc import Sequence

from agents.base import Findings
from agents.llm.note_writer import NoteWriter
from agents.synthesizer.specialists.correlation_notes import ON_SCREEN_PREFIX
from agents.synthesizer.writer.drafting import USUAL_KINDS, NotesDraft
from agents.synthesizer.writer.gaps import is_covered
from agents.synthesizer.writer.note import WrittenNote
from domain.report import Insight

# Code makes these kinds of note from the screen, and no model rewrites them.
VERBATIM_KINDS = ("conflict", "command", "shown_only")
# These are quotes that written notes make needless.
REPLACED_KINDS = USUAL_KINDS | {"list", "watch"}
# Someone who follows a how-to must not miss one of these, so a quote is better than nothing.
HOW_TO_KINDS = ("step", "warning")
# Only the entailment model gives written notes these kinds. Without it, the local ones stay.
CLASSIFIED_KINDS = ("decision", "action", "open_question")


def keep_local_notes(
    local: Findings, written: Sequence[WrittenNote], draft: NotesDraft, writer: NoteWriter
) -> list[Insight]:
    """Return the notes that quote the screen, those of unwritten passages, and essential ones that none covers."""
    unwritten_sources = {source.id for passage in draft.unwritten for source in passage.sources}
    written_sources = {source.id for passage in draft.written for source in passage.sources}
    verbatim = VERBATIM_KINDS if writer.checker.entailment else (*VERBATIM_KINDS, *CLASSIFIED_KINDS)
    kept = []
    for note in local.insights:
        is_essential = (
            note.kind not in REPLACED_KINDS
            or note.text.startswith(ON_SCREEN_PREFIX)
            or (local.kind == "how_to" and note.kind in HOW_TO_KINDS)
            or (note.kind == "decision" and note.evidence[0] not in written_sources)  # It was made amid small talk.
        )
        if note.kind in verbatim or note.evidence[0] in unwritten_sources:
            kept.append(note)
        elif is_essential:
            chapter_notes = [other for other in written if other.topic.id == note.topic]
            if not is_covered(note.text, note.evidence, chapter_notes, writer.llm):
                kept.append(note)
    return kept
