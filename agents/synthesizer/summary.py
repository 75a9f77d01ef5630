"""Extractive summaries: the opening of the report, and the summary of each chapter."""

from collections.abc import Collection, Sequence

from agents.synthesizer.chapter import Chapter, Note, Priority, Sentence
from agents.synthesizer.citations import cite_spoken_figures
from agents.text.key_sentence import pick_key_sentence, score_as_summary, stands_alone
from agents.text.languages import ENGLISH, rules_for
from agents.text.salience import weighted_centroid
from agents.text.sentences import ensure_full_stop
from agents.text.slides import bullets
from agents.text.tokens import stems
from domain.evidence import Evidence
from domain.protocols import Embedder
from domain.report import Topic, VideoKind
from domain.text import word_count

# The overview names at most this many chapters.
MAX_OVERVIEW_TITLES = 4
# The overview names a chapter whose title has more words than this only if it runs out of others.
MAX_SHORT_TITLE_WORDS = 5
# The weight of a highlight's similarity to the whole recording.
CENTRALITY_WEIGHT = 0.6
# A chapter gives a highlight only if it has this many usable sentences, so that it keeps some for its summary.
MIN_SENTENCES_FOR_HIGHLIGHT = 3
# A sentence needs more salience than this to be used in a summary.
MIN_SALIENCE = 0.3
# A summary that is taken from a slide has at most this many bullets.
MAX_SUMMARY_BULLETS = 4


def write_overview(evidence: Evidence, kind: VideoKind, topics: Sequence[Topic]) -> str:
    """Return a sentence that names the longest chapters, or "" if there is only one.

    This sentence is written and not quoted, so it needs a template for the language. A silent recording gets English.
    """
    topics = [topic for topic in topics if topic.title != ENGLISH.small_talk_title]
    if len(topics) < 2:
        return ""
    ranked = sorted(topics, key=lambda topic: (word_count(topic.title) > MAX_SHORT_TITLE_WORDS, -topic.length))
    named = sorted(ranked[:MAX_OVERVIEW_TITLES], key=lambda topic: topic.start)
    rules = ENGLISH if evidence.language is None else rules_for(evidence.language)
    return rules.write_overview(
        kind,
        minutes=round(evidence.length / 60),
        titles=[topic.title for topic in named],
        is_complete=len(named) == len(topics),
    )


def select_highlights(
    chapters: Sequence[Chapter], used_ids: Collection[str], word_budget: float, embedder: Embedder
) -> list[Note]:
    """Return the best sentences that fit the budget, in the order of the recording, and at most one from a chapter."""
    sentences = [sentence for chapter in chapters for sentence in chapter.sentences]
    if not sentences:
        return []
    language = chapters[0].language
    vectors = embedder.embed([sentence.segment.text for sentence in sentences])
    similarities = vectors @ weighted_centroid(sentences, vectors)
    centrality = dict(zip((sentence.segment.id for sentence in sentences), similarities, strict=True))
    subject = stems(" ".join(chapter.topic.title for chapter in chapters), language)

    def score(sentence: Sentence) -> float:
        bonus = CENTRALITY_WEIGHT * float(centrality[sentence.segment.id])
        return score_as_summary(sentence, subject, language) + bonus

    candidates = []
    for chapter in chapters:
        usable = _usable_sentences(chapter, used_ids)
        if len(usable) >= MIN_SENTENCES_FOR_HIGHLIGHT:
            candidates.append((max(usable, key=score), chapter))
    chosen = []
    for sentence, chapter in sorted(candidates, key=lambda candidate: score(candidate[0]), reverse=True):
        if word_count(sentence.text) <= word_budget:
            chosen.append(cite_spoken_figures(_quote(sentence), chapter))
            word_budget -= word_count(sentence.text)
    return sorted(chosen, key=lambda note: note.start)


def summarize_chapter(chapter: Chapter, notes: Sequence[Note], used_ids: Collection[str]) -> list[Note]:
    """Return a chapter's summary as a list of one note, or an empty list if the chapter has no text.

    The summary is the best sentence that is not in use as a step, a decision or a disputed claim. Failing that, it is
    the chapter's main slide, and failing that, one of the chapter's `notes`.
    """
    if usable := _usable_sentences(chapter, used_ids):
        return [_quote(pick_key_sentence(usable, chapter.topic.title, chapter.language))]
    if chapter.sentences and (slide_note := _summarize_main_slide(chapter)):
        return [slide_note]
    ranked = _rank_notes(notes, used_ids)
    for note in ranked:
        if note.worth or note.need > Priority.ORDINARY:
            return [note]
    for frame in chapter.own_frames:
        if frame.kind == "slide" and (lines := bullets(frame)):
            return [Note("fact", "; ".join(lines[:MAX_SUMMARY_BULLETS]), [frame], worth=1)]
    return ranked[:1]


def _summarize_main_slide(chapter: Chapter) -> Note | None:
    """Quote a slide that is on screen for over a third of the chapter, without the bullets that other notes report."""
    topic = chapter.topic
    reported = [
        correlation.shown
        for correlation in chapter.correlations
        if correlation.shown and correlation.kind in ("conflict", "shown_only")
    ]
    for frame in sorted(chapter.frames, key=lambda frame: -frame.length):
        lines = [line for line in bullets(frame) if not any(shown in line for shown in reported)]
        overlap_s = min(frame.end, topic.end) - max(frame.start, topic.start)
        if frame.kind == "slide" and len(lines) > 1 and overlap_s > topic.length / 3:
            return Note("fact", "; ".join(lines[:MAX_SUMMARY_BULLETS]), [frame], worth=1)
    return None


def _rank_notes(notes: Sequence[Note], used_ids: Collection[str]) -> list[Note]:
    """Rank the notes that could serve as a summary: by priority, then ordinary ones by salience and others by time."""
    eligible = [note for note in notes if note.kind in ("step", "fact", "decision")]
    prioritized = [note for note in eligible if note.need > Priority.ORDINARY]
    ordinary = [note for note in eligible if note.need == Priority.ORDINARY and note.said.isdisjoint(used_ids)]
    prioritized.sort(key=lambda note: (-note.need, note.start))
    ordinary.sort(key=lambda note: -note.worth)
    return prioritized + ordinary


def _usable_sentences(chapter: Chapter, used_ids: Collection[str]) -> list[Sentence]:
    return [
        sentence
        for sentence in chapter.sentences
        if sentence.worth > MIN_SALIENCE
        and stands_alone(sentence.text, chapter.language)
        and sentence.segment.id not in used_ids
    ]


def _quote(sentence: Sentence) -> Note:
    return sentence.note("fact")._replace(text=ensure_full_stop(sentence.text))
