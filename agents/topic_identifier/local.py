"""The topic identifier's local method: it finds the chapters, and gives each a title and a key sentence."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from agents.base import Findings
from agents.text.key_sentence import pick_key_sentence
from agents.text.languages import rules_for
from agents.text.languages.english.overview import HOUSEKEEPING_TITLE
from agents.text.salience import SentenceScorer
from agents.text.slides import bullets
from agents.text.tokens import content_weight, stems
from agents.topic_identifier.boundary_cues import score_boundary_cues
from agents.topic_identifier.boundary_model import predict_boundaries
from agents.topic_identifier.housekeeping import find_housekeeping
from agents.topic_identifier.segmentation import FloatArray, SentenceFeatures, find_boundaries
from agents.topic_identifier.titles import TitlePicker
from domain.evidence import Evidence
from domain.protocols import Embedder
from domain.report import Segment, Topic
from domain.spans import Timeline
from domain.text import word_count
from inference.embeddings import ENGLISH_MODEL

# The weight of who speaks, beside a sentence's embedding of length 1. A new subject often comes with a new speaker.
SPEAKER_WEIGHT = 0.7
# The size of the one-hot vector for the speaker. Further speakers share its dimensions.
SPEAKER_DIMENSIONS = 32
# A long recording gets at most this many chapters for each hour.
MAX_CHAPTERS_PER_HOUR = 12
# A chapter lasts at least the analysed length divided by this,
MIN_LENGTH_DIVISOR = 18
# but that minimum is kept within this range of seconds.
MIN_LENGTH_RANGE_S = (8.0, 60.0)
# A recording with fewer words than this is too short for the boundary model.
MIN_MODEL_WORDS = 800
# A slide that is shown no longer than this does not count towards the number of chapters.
MIN_SLIDE_S = 4.0
# In a recording without speech, a slide is represented by its title and this many bullets.
MAX_PASSAGE_BULLETS = 4


def identify_topics(evidence: Evidence, earlier: Findings, embedder: Embedder) -> Findings:
    """Divide a recording into chapters by its speech or, if nothing is said, by the text of its frames."""
    evidence = evidence.without_guessed_speech()
    passages = evidence.segments or _slides_as_passages(evidence)
    if not passages:
        return one_topic(evidence)
    is_long_english = _suits_boundary_model(evidence, embedder)
    features = _extract_features(evidence, passages, embedder, uses_model=is_long_english)
    min_chapters, max_chapters = _chapter_count_range(evidence, passages)
    min_length_s = float(np.clip(evidence.length / MIN_LENGTH_DIVISOR, *MIN_LENGTH_RANGE_S))
    boundaries = find_boundaries(features, min_chapters, max_chapters, min_length_s)
    housekeeping = find_housekeeping(passages, evidence.frames, embedder) if is_long_english else []
    boundaries = _set_apart(housekeeping, boundaries, features.times, min_length_s)
    if evidence.chapter_starts is not None:
        kept = np.searchsorted(features.times, evidence.chapter_starts).tolist()
        boundaries = sorted({index for index in kept if 0 < index < len(passages)})
        chapters = [range(*ends) for ends in pairwise([0, *boundaries, len(passages)])]
        housekeeping = [stretch for stretch in housekeeping if stretch in chapters]
    boundary_times = [float(features.times[index]) for index in boundaries]
    spans = list(pairwise([evidence.start, *boundary_times, evidence.duration]))

    screen = Timeline(evidence.frames)
    chapter_frames = [screen.overlapping(start, end) for start, end in spans]
    scorer = SentenceScorer(passages, evidence.language, embedder)
    index_ranges = pairwise([0, *boundaries, len(passages)])
    chapter_sentences = [
        scorer.score(passages[first:stop], frames)
        for (first, stop), frames in zip(index_ranges, chapter_frames, strict=True)
    ]
    titles = TitlePicker(evidence.language, embedder).pick_titles(chapter_sentences, chapter_frames, spans)

    for stretch in housekeeping:
        titles[[0, *boundaries].index(stretch.start)] = HOUSEKEEPING_TITLE

    topics: list[Topic] = []
    for (start, end), title, sentences in zip(spans, titles, chapter_sentences, strict=True):
        key_sentence = pick_key_sentence(sentences, title, evidence.language)
        topics.append(
            Topic(
                id=f"t{len(topics) + 1}",
                start=start,
                end=end,
                title=title,
                summary=key_sentence.text,
                evidence=[key_sentence.segment.id],
            )
        )
    return Findings(topics=topics)


def one_topic(evidence: Evidence) -> Findings:
    """Return a single topic that spans the recording, for when there is no text or the local method has failed."""
    title = "The analysed part" if evidence.is_part else "The whole recording"
    return Findings(topics=[Topic(id="t1", start=evidence.start, end=evidence.duration, title=title, summary="")])


def _set_apart(stretches: Sequence[range], boundaries: list[int], times: FloatArray, min_length_s: float) -> list[int]:
    """Return boundaries that make each stretch of sentences a chapter. Those in it or close to it give way."""

    def is_clear(boundary: int) -> bool:
        return not any(
            times[stretch.start] - min_length_s < times[boundary] < times[stretch.stop] + min_length_s
            for stretch in stretches
        )

    edges = {edge for stretch in stretches for edge in (stretch.start, stretch.stop)} - {0, len(times) - 1}
    return sorted(edges.union(filter(is_clear, boundaries)))


def _chapter_count_range(evidence: Evidence, passages: Sequence[Segment]) -> tuple[int, int]:
    """Return the fewest and the most chapters to aim for. The fewest grows with the square root of the length."""
    # A recording with less than a word a second counts as shorter than it is.
    words = sum(word_count(passage.text) for passage in passages)
    minutes = min(evidence.length, words) / 60
    by_length = round(min(1.5 + 1.8 * minutes**0.5, 5 if evidence.frames else 4))
    slide_titles = {frame.title for frame in evidence.frames if frame.kind == "slide" and frame.length > MIN_SLIDE_S}
    by_slides = max(len(slide_titles), round(1 + minutes**0.5))
    min_chapters = min(by_length, by_slides)
    max_chapters = max(round(MAX_CHAPTERS_PER_HOUR * evidence.length / 3600), min_chapters + 1)
    return min_chapters, max_chapters


def _extract_features(
    evidence: Evidence, passages: Sequence[Segment], embedder: Embedder, uses_model: bool
) -> SentenceFeatures:
    passage_stems = [stems(passage.text, evidence.language) for passage in passages]
    weights = np.array([[content_weight(passage.text, evidence.language)] for passage in passages])
    _, speaker_indexes = np.unique([passage.speaker or "" for passage in passages], return_inverse=True)
    speaker_vectors = SPEAKER_WEIGHT * np.eye(SPEAKER_DIMENSIONS)[speaker_indexes % SPEAKER_DIMENSIONS]
    texts = [passage.text for passage in passages]
    embeddings = embedder.embed(texts)
    vectors = np.hstack([embeddings, speaker_vectors])
    mean = (vectors * weights).sum(axis=0) / max(weights.sum(), 1e-9)
    starts = [passage.start for passage in passages]
    rules = rules_for(evidence.language)
    wording = predict_boundaries(texts, embeddings) if uses_model else [rules.boundary_log_odds(text) for text in texts]
    return SentenceFeatures(
        times=np.minimum([*starts, evidence.duration], evidence.duration),
        stems=passage_stems,
        vectors=(vectors - mean) * weights,
        cues=score_boundary_cues(passages, evidence.frames) + wording,
        has_trained_cues=uses_model,
    )


def _suits_boundary_model(evidence: Evidence, embedder: Embedder) -> bool:
    """The model was trained on long stretches of English speech, with the embeddings of one encoder."""
    words = sum(word_count(segment.text) for segment in evidence.segments)
    return evidence.language == "en" and ENGLISH_MODEL.endswith(embedder.name) and words >= MIN_MODEL_WORDS


def _slides_as_passages(evidence: Evidence) -> list[Segment]:
    """Turn the text of each frame into a passage, to take the place of a missing transcript."""
    passages = []
    for frame in evidence.frames:
        lines = bullets(frame)[:MAX_PASSAGE_BULLETS]
        if (frame.title or lines) and not frame.repeat_of:
            text = ". ".join([frame.title, *lines]).strip(". ")
            passages.append(Segment(id=frame.id, start=frame.start, end=frame.end, text=text))
    return passages
