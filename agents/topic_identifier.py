"""Chapters: where the subject changes, what each is called, and its gist."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from agents.agent import Agent, Findings
from agents.boundaries import split
from agents.salience import most_telling
from agents.titles import key_phrases, slide_titles
from agents.wording import tidy
from domain.evidence import Evidence
from domain.protocols import Embedder
from domain.report import Segment, Topic
from domain.spans import Timeline
from domain.text import word_count
from inference.embeddings import Vectors, unit_rows

_SHORTEST_S = 10.0
_SLIDE_REACH_S = 3.0  # A speaker turns the page this near to the sentence that begins it.
_LONG_PAUSE_S = 3.0


def identify_topics(evidence: Evidence, earlier: Findings, embedder: Embedder) -> Findings:
    passages = evidence.segments or _slides_as_passages(evidence)
    if not passages:
        return one_topic(evidence)
    vectors = embedder.embed([passage.text for passage in passages])
    weights = np.array([[min(word_count(passage.text) / 12, 1)] for passage in passages], np.float32)
    starts, cues = _openings(evidence, passages)
    count = _topic_count(evidence.duration)
    centred = (vectors - (vectors * weights).sum(axis=0) / weights.sum()) * weights
    cuts = split(
        centred, np.array([*starts, evidence.duration]), cues, count, max(_SHORTEST_S, evidence.duration / count / 4)
    )
    times = [0, *(starts[cut] for cut in cuts), evidence.duration]
    frames = Timeline(evidence.frames)
    topics: list[Topic] = []
    for (first, last), span in zip(pairwise([0, *cuts, len(passages)]), pairwise(times), strict=True):
        own, used = passages[first:last], {topic.title for topic in topics}
        titles = [title for title in slide_titles(frames.overlapping(*span), span) if title not in used]
        if not titles:
            gist = unit_rows((vectors * weights)[first:last].sum(axis=0))
            phrases = key_phrases([passage.text for passage in own], gist, evidence.language, embedder)
            titles = [phrase for phrase in phrases if phrase not in used] or [f"Part {len(topics) + 1}"]
        best = most_telling(own, vectors[first:last], evidence.language, 1)[0]
        summary = tidy(own[best].text, evidence.language)
        topics.append(Topic(id=f"t{len(topics) + 1}", start=span[0], end=span[1], title=titles[0], summary=summary))
    return Findings(topics=topics)


def one_topic(evidence: Evidence) -> Findings:
    return Findings(topics=[Topic(id="t1", start=0, end=evidence.duration, title="The whole recording", summary="")])


def _topic_count(duration: float) -> int:
    """A short talk has a few, an hour about ten, and a longer recording eight an hour."""
    return round(max(2.2 + (duration / 60) ** 0.5, 8 * duration / 3600))


def _slides_as_passages(evidence: Evidence) -> list[Segment]:
    return [
        Segment(id=frame.id, start=frame.start, end=frame.end, text="; ".join(frame.text.splitlines()[:4]))
        for frame in evidence.frames
        if frame.text
    ]


def _openings(evidence: Evidence, passages: Sequence[Segment]) -> tuple[list[float], Vectors]:
    """Where a chapter that begins with each passage would start, and how much a pause or a new slide speaks for it."""
    starts = [min(passage.start, evidence.duration) for passage in passages]
    pauses = [0, *(max(passage.start - before.end, 0) for before, passage in pairwise(passages))]
    cues = 0.3 * np.minimum(np.array(pauses, np.float32) / _LONG_PAUSE_S, 1)
    spoken = np.array(starts)
    for frame in evidence.frames[1:]:
        after = int(np.searchsorted(spoken, frame.start))
        near = min({max(after - 1, 0), min(after, len(spoken) - 1)}, key=lambda n: abs(spoken[n] - frame.start))
        if abs(spoken[near] - frame.start) <= _SLIDE_REACH_S:
            cues[near] = max(cues[near], 1.0 if frame.kind == "slide" and not frame.repeat_of else 0.3)
    return starts, cues


AGENT = Agent("topic_identifier", identify_topics, empty=one_topic)
