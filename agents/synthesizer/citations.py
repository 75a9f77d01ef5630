"""Completing the evidence of a selected note that quotes a slide's figures."""

from agents.synthesizer.chapter import Chapter, Note
from agents.text.figure_citations import find_figure_sentences
from domain.report import Frame
from domain.spans import Timeline
from domain.text import digits

# The point of these kinds of note is what the screen has and the speaker does not say.
_SCREEN_KINDS = ("conflict", "shown_only", "command")


def cite_spoken_figures(note: Note, chapter: Chapter) -> Note:
    """Add to a note's sources the sentences in which the speaker says the figures that it quotes from a slide."""
    frames = [source for source in note.sources if isinstance(source, Frame)]
    if not frames or note.commands or note.kind in _SCREEN_KINDS:
        return note
    timeline = Timeline([sentence.segment for sentence in chapter.sentences])
    by_id = {segment.id: segment for frame in frames for segment in timeline.overlapping(frame.start, frame.end)}
    speech = list(by_id.values())
    confirming_ids = {
        cited_id
        for correlation in chapter.correlations
        if correlation.kind == "agrees"
        and correlation.evidence[0] in note.evidence
        and correlation.shown
        and correlation.shown in note.text
        and digits(correlation.shown)
        for cited_id in correlation.evidence
    }
    cited = {index for index, segment in enumerate(speech) if segment.id in note.said | confirming_ids}
    texts = [segment.text for segment in speech]
    for line in note.text.split("; "):
        cited |= find_figure_sentences(line, chapter.language, texts, chapter.language, cited)
    return note._replace(sources=[*note.sources, *(speech[index] for index in sorted(cited))])
