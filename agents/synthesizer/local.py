"""The synthesizer's local method: specialists propose notes, and the best are selected within a word budget."""

from collections.abc import Mapping, Sequence

from agents.base import Findings
from agents.synthesizer.chapter import Chapter, Note, Priority
from agents.synthesizer.chapter_builder import build_chapters
from agents.synthesizer.citations import cite_spoken_figures
from agents.synthesizer.selection import consolidate_notes, count_words, select_notes
from agents.synthesizer.specialists.registry import detect_kinds, specialists_for
from agents.synthesizer.summary import select_highlights, summarize_chapter, write_overview
from domain.evidence import Evidence
from domain.protocols import Embedder
from domain.report import Frame, Insight, Topic, VideoKind
from domain.text import word_count

# The summaries and the notes together have this share of the number of spoken words.
REPORT_SHARE = 0.2
# A recording with fewer spoken words than this is short. The usual share of so few words would leave out steps.
SHORT_RECORDING_WORDS = 1000
# The report of a short recording may have up to this share of the spoken words.
SHORT_RECORDING_SHARE = 0.7
# The notes of a short recording get at least this many words, whatever the summaries have used.
MIN_NOTE_WORDS = 25
# The highlights in the opening summary have this share of the spoken words.
HIGHLIGHT_SHARE = 0.015
# The budget for the highlights is at least this many words.
MIN_HIGHLIGHT_WORDS = 25
# The budget for the highlights is at most this many words.
MAX_HIGHLIGHT_WORDS = 80


def synthesize(evidence: Evidence, earlier: Findings, embedder: Embedder) -> Findings:
    """Select the opening summary, a summary and a picture for each chapter, and the insights."""
    evidence = evidence.without_guessed_speech()
    chapters = build_chapters(evidence, earlier, embedder)
    sentences = [sentence for chapter in chapters for sentence in chapter.sentences]
    kind = evidence.kind or detect_kinds(sentences, evidence.frames)[0]
    candidates = [_propose_notes(chapter, kind, kind_is_given=bool(evidence.kind)) for chapter in chapters]
    spoken_words = [sum(word_count(sentence.segment.text) for sentence in chapter.sentences) for chapter in chapters]
    total_words = sum(spoken_words)

    used_ids = _reserved_sentence_ids(candidates)
    highlight_budget = min(max(HIGHLIGHT_SHARE * total_words, MIN_HIGHLIGHT_WORDS), MAX_HIGHLIGHT_WORDS)
    highlights = select_highlights(chapters, used_ids, highlight_budget, embedder)
    for note in highlights:
        used_ids |= note.said
    chapter_summaries = [
        summarize_chapter(chapter, notes, used_ids) for chapter, notes in zip(chapters, candidates, strict=True)
    ]
    overview = write_overview(evidence, kind, earlier.topics)
    summary = " ".join(filter(None, [overview, *(note.text for note in highlights)]))

    summary_words = word_count(summary) + sum(map(count_words, chapter_summaries))
    summaries = [[*highlights, *chapter_summary] for chapter_summary in chapter_summaries]
    selected = select_notes(
        candidates,
        summaries,
        spoken_words,
        word_budget=_note_budget(total_words, summary_words),
        keep_firm=total_words < SHORT_RECORDING_WORDS,
        embedder=embedder,
    )
    chapter_notes = [consolidate_notes(notes, quoted) for notes, quoted in zip(selected, summaries, strict=True)]
    if not any(chapter_notes):  # Rather than have no insight at all, repeat the first chapter's summary as one.
        chapter_notes[0] = chapter_summaries[0]

    importance = {moment.frame: moment.importance for moment in earlier.key_moments}
    topics = [
        _complete_topic(chapter, chapter_summary, importance)
        for chapter, chapter_summary in zip(chapters, chapter_summaries, strict=True)
    ]
    insights: list[Insight] = []
    for chapter, notes in zip(chapters, chapter_notes, strict=True):
        insights += sorted((_to_insight(note, chapter) for note in notes), key=lambda insight: insight.time)
    summary_evidence = [source_id for note in highlights for source_id in note.evidence]
    if not summary:
        summary = topics[0].summary
        summary_evidence = topics[0].evidence
    return Findings(summary=summary, summary_evidence=summary_evidence, topics=topics, insights=insights, kind=kind)


def _propose_notes(chapter: Chapter, kind: VideoKind, kind_is_given: bool) -> list[Note]:
    return [note for specialist in specialists_for(chapter, kind, kind_is_given) for note in specialist.read(chapter)]


def _reserved_sentence_ids(candidates: Sequence[list[Note]]) -> set[str]:
    """Return the ids of the sentences that notes of high priority quote, which summaries must leave to them."""
    reserved: set[str] = set()
    for notes in candidates:
        for note in notes:
            if note.need > Priority.ORDINARY:
                reserved |= note.said
    return reserved


def _note_budget(spoken_words: float, summary_words: float) -> float:
    """Return how many words are left for the notes after the summaries."""
    short_budget = min(SHORT_RECORDING_SHARE * spoken_words, REPORT_SHARE * SHORT_RECORDING_WORDS)
    budget = max(REPORT_SHARE * spoken_words, short_budget) - summary_words
    return max(budget, MIN_NOTE_WORDS) if spoken_words < SHORT_RECORDING_WORDS else budget


def _complete_topic(chapter: Chapter, summary: Sequence[Note], importance: Mapping[str, float]) -> Topic:
    """Return a chapter's topic with its summary, and with the frame that pictures it best."""
    topic = chapter.topic

    def score_as_picture(frame: Frame) -> tuple[float, float]:
        overlap_s = min(frame.end, topic.end) - max(frame.start, topic.start)
        overlap_share = overlap_s / max(min(frame.length, topic.length), 1e-3)
        return overlap_share * importance.get(frame.repeat_of or frame.id, 0), overlap_s

    update: dict[str, object] = {"frame": max(chapter.frames, key=score_as_picture).id if chapter.frames else None}
    if summary:
        update.update(summary=summary[0].text, evidence=cite_spoken_figures(summary[0], chapter).evidence)
    return topic.model_copy(update=update)


def _to_insight(note: Note, chapter: Chapter) -> Insight:
    topic = chapter.topic
    return Insight(
        kind=note.kind,
        text=note.text,
        topic=topic.id,
        time=max(note.start, topic.start),
        speaker=note.speaker,
        owner=note.speaker if note.kind == "action" else None,
        commands=list(note.commands),
        evidence=cite_spoken_figures(note, chapter).evidence,
    )
