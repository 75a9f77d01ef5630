"""The synthesizer's work with a language model: from passages to checked notes, and from those to the summaries."""

from collections.abc import Sequence

from agents.base import Findings
from agents.llm.context import LLMContext
from agents.llm.note_writer import Assignment, NoteWriter
from agents.synthesizer.chapter import Chapter
from agents.synthesizer.chapter_builder import build_chapters
from agents.synthesizer.writer.actions import write_actions
from agents.synthesizer.writer.definitions import write_definitions
from agents.synthesizer.writer.drafting import NotesDraft, draft_notes
from agents.synthesizer.writer.gaps import fill_gaps
from agents.synthesizer.writer.local_notes import keep_local_notes
from agents.synthesizer.writer.note import WrittenNote
from agents.synthesizer.writer.passages import ChapterPassage, split_into_passages
from agents.synthesizer.writer.recording_kind import judge_kind
from agents.synthesizer.writer.selection import (
    drop_overturned,
    drop_procedure,
    favour_general_notes,
    rate_notes,
    select_notes,
    word_budget,
)
from agents.synthesizer.writer.summaries import (
    Ratings,
    Summary,
    count_parts,
    group_into_parts,
    write_summaries,
    write_titles,
)
from agents.text.languages import rules_for
from domain.errors import Outage
from domain.report import Frame, Insight, Notice, Part, Topic, VideoKind
from domain.spans import Timeline
from domain.text import comparison_key, word_count
from inference.llm.builtin import WRITER_UNAVAILABLE

SUMMARY_SENTENCES = 4
PART_SENTENCES = 2
SENTENCE_WORDS = 22  # This much of the word budget is kept for each sentence of a written summary.


def write_notes(earlier: Findings, local: Findings, llm: LLMContext) -> Findings:
    """Return the findings with written notes, titles and summaries. Where the writer gave nothing, local ones stand."""
    pictures = _picture_notes(earlier, local.topics, llm.evidence.frames)
    unwritten = local.model_copy(update={"insights": _sort_by_time([*local.insights, *pictures])})
    if not llm.writer:
        return unwritten
    writer = NoteWriter(llm, llm.writer)
    chapters = build_chapters(llm.evidence, earlier, llm.embedder)
    passages = [part for chapter in chapters for part in split_into_passages(chapter, llm.writer.max_content_tokens)]
    if not passages:
        return unwritten

    try:
        kind = judge_kind(local.kind, passages, writer)
        draft = draft_notes(passages, kind, writer)
    except Outage as outage:
        if outage.code != WRITER_UNAVAILABLE or not pictures:
            raise
        llm.warn(Notice(code=outage.code, message=outage.message))
        return unwritten
    if draft.unwritten:
        message = f"{len(draft.unwritten)} of {len(passages)} passages have quick notes: no written note passed."
        llm.warn(Notice(code="replies_rejected", message=message))
    if draft.unwritten and not draft.written:
        return unwritten
    notes = _complete_notes(draft, local, kind, writer)

    kept_local = [*keep_local_notes(local, notes, draft, writer), *pictures]
    spoken_words = sum(word_count(segment.text) for segment in llm.evidence.segments)
    max_words = word_budget(spoken_words) - sum(word_count(note.text) for note in kept_local)
    chapters_with_decisions = len({note.topic.id for note in notes if note.kind == "decision"})
    summary_sentences = SUMMARY_SENTENCES + PART_SENTENCES * count_parts(len(local.topics)) + chapters_with_decisions
    max_words -= SENTENCE_WORDS * summary_sentences
    ratings = rate_notes(notes, llm.language, llm.embedder)
    notes = sorted(select_notes(ratings, max_words, writer), key=lambda note: note.time)

    summary_ratings = favour_general_notes(ratings) if kind == "lecture" else ratings
    overview = write_summaries([notes] if notes else [], SUMMARY_SENTENCES, summary_ratings, writer)
    topics, promoted = _write_chapters(local.topics, chapters, notes, ratings, overview, writer)
    unwritten_ids = {passage.chapter.topic.id for passage in draft.unwritten}
    topics = [
        local_topic if local_topic.id in unwritten_ids and not topic.summary else topic
        for local_topic, topic in zip(local.topics, topics, strict=True)
    ]
    topics = _name_small_talk(topics, passages, draft, kept_local, llm)
    summary, summary_evidence = Summary(local.summary, local.summary_evidence) if draft.written else Summary("", [])
    if notes:
        ((summary, summary_evidence),) = overview.result()
    return Findings(
        kind=kind,
        summary=summary,
        summary_evidence=summary_evidence,
        parts=_write_parts(topics, notes, summary_ratings, writer),
        topics=topics,
        insights=_sort_by_time([*(note.to_insight() for note in notes if note not in promoted), *kept_local]),
    )


def _complete_notes(draft: NotesDraft, local: Findings, kind: VideoKind, writer: NoteWriter) -> list[WrittenNote]:
    """Return the draft's notes with what the writer passed over, and a lecture's definitions or a meeting's actions."""
    assignments = [fill_gaps(draft.written, draft.notes, local.insights, kind, writer)]
    if kind == "lecture":
        assignments.append(write_definitions(draft.written + draft.unwritten, draft.notes, writer))
    if kind == "meeting":
        assignments.append(write_actions(draft.written, writer))
    writer.ask_together(assignments, "Completing the notes", 0.8, 0.9)
    notes = [*draft.notes, *assignments[0].result()]
    if kind == "meeting":
        notes = drop_overturned(drop_procedure(notes, writer), writer)
    return notes + [note for assignment in assignments[1:] for note in assignment.result()]


def _write_chapters(
    topics: Sequence[Topic],
    chapters: Sequence[Chapter],
    notes: Sequence[WrittenNote],
    ratings: Ratings,
    overview: Assignment[list[Summary]],
    writer: NoteWriter,
) -> tuple[list[Topic], set[WrittenNote]]:
    """Give each chapter its title and summary. Return the topics, and the notes that have become summaries.

    A chapter's summary is its most important fact, so that the notes beneath do not repeat it. One is written if the
    chapter has no fact, as in a run of steps, or has a decision, which may overrule its facts. A chapter without notes
    gets none. The `overview` is written in the same batch.
    """
    by_topic: dict[str, list[WrittenNote]] = {}
    for note in notes:
        by_topic.setdefault(note.topic.id, []).append(note)
    untitled = [c.topic.id for c in chapters if c.topic.id in by_topic and not _has_slide_title(c, writer.llm)]
    titling = write_titles([by_topic[key] for key in untitled], ratings, writer)

    promoted = {}
    for topic_id, chapter_notes in by_topic.items():
        facts = [note for note in chapter_notes if note.kind == "fact"]
        if facts and not any(note.kind == "decision" for note in chapter_notes):
            promoted[topic_id] = max(facts, key=ratings.__getitem__)
    summaries = {topic_id: (note.text, note.evidence_ids) for topic_id, note in promoted.items()}
    to_write = [key for key in by_topic if key not in promoted and len(by_topic[key]) > 1]
    summarizing = write_summaries([by_topic[key] for key in to_write], 1, ratings, writer)
    writer.ask_together([overview, summarizing, titling], "Writing the summaries and titles", 0.9, 0.97)
    titles = dict(zip(untitled, titling.result(), strict=True))
    for topic_id, (text, evidence) in zip(to_write, summarizing.result(), strict=True):
        summaries[topic_id] = (text, evidence)
        facts = [note for note in by_topic[topic_id] if note.kind == "fact"]
        if facts and any(note.text == text for note in by_topic[topic_id]):  # It would only repeat a note.
            promoted[topic_id] = best = max(facts, key=ratings.__getitem__)
            summaries[topic_id] = (best.text, best.evidence_ids)

    finished = []
    for topic in topics:
        summary, evidence = summaries.get(topic.id, ("", []))
        title = titles.get(topic.id) or topic.title
        finished.append(topic.model_copy(update={"title": title, "summary": summary, "evidence": evidence}))
    return finished, set(promoted.values())


def _name_small_talk(
    topics: Sequence[Topic],
    passages: Sequence[ChapterPassage],
    draft: NotesDraft,
    kept_local: Sequence[Insight],
    llm: LLMContext,
) -> list[Topic]:
    """Give each chapter of nothing but small talk a title that says so, where the language has one."""
    with_matter = {passage.chapter.topic.id for passage in (*draft.written, *draft.unwritten)}
    with_matter |= {note.topic for note in kept_local}
    small_talk = {p.chapter.topic.id for p in passages if not _has_slide_title(p.chapter, llm)} - with_matter
    title = rules_for(llm.language).small_talk_title
    return [
        topic.model_copy(update={"title": title}) if title and topic.id in small_talk else topic for topic in topics
    ]


def _has_slide_title(chapter: Chapter, llm: LLMContext) -> bool:
    """Return whether the chapter has the title that its author gave a slide, in the language of the notes."""
    title = comparison_key(chapter.topic.title)
    slides = (frame for frame in chapter.frames if frame.kind == "slide")
    return not llm.translates and any(comparison_key(frame.title).startswith(title) for frame in slides)


def _write_parts(
    topics: Sequence[Topic], notes: Sequence[WrittenNote], ratings: Ratings, writer: NoteWriter
) -> list[Part]:
    runs = group_into_parts(topics, writer)
    groups = [[note for note in notes if run[0].start <= note.topic.start < run[-1].end] for run in runs]
    written = [group for group in groups if group]
    titling = write_titles(written, ratings, writer)
    summarizing = write_summaries(written, PART_SENTENCES, ratings, writer)
    writer.ask_together([summarizing, titling], "Summing up the parts", 0.97, 0.99)
    titles, summaries = iter(titling.result()), iter(summarizing.result())
    parts = []
    for run, group in zip(runs, groups, strict=True):
        title, (summary, evidence) = (next(titles), next(summaries)) if group else (None, Summary("", []))
        parts.append(
            Part(
                start=run[0].start,
                end=run[-1].end,
                title=title or run[0].title,
                summary=summary,
                evidence=evidence,
                topics=[topic.id for topic in run],
            )
        )
    return parts


def _picture_notes(earlier: Findings, topics: Sequence[Topic], frames: Sequence[Frame]) -> list[Insight]:
    """Turn a vision model's descriptions into notes. They have a kind of their own, since no check can verify them."""
    chapters = Timeline(topics)
    frames_by_id = {frame.id: frame for frame in frames}
    notes = []
    for moment in earlier.key_moments:
        if moment.described_from == "picture":
            frame = frames_by_id[moment.frame]
            topic = chapters.longest_during(frame.start, frame.end) or topics[-1]
            time = max(moment.time, topic.start)
            notes.append(
                Insight(
                    kind="picture",
                    text=moment.description,
                    topic=topic.id,
                    time=time,
                    evidence=[frame.id],
                    written=True,
                )
            )
    return notes


def _sort_by_time(insights: Sequence[Insight]) -> list[Insight]:
    return sorted(insights, key=lambda insight: insight.time)
