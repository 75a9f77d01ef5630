"""The checks that an agent's findings must pass before the next agent receives them."""

from itertools import pairwise

from agents.base import Findings
from domain.evidence import Evidence
from domain.report import Topic


class InvalidFindings(Exception):
    """An agent's findings are inconsistent, or cite something that does not exist."""


def validate_findings(findings: Findings, earlier: Findings, evidence: Evidence) -> None:
    """Raise `InvalidFindings` unless the topics cover the recording, ids are unique and every cited id exists."""
    if "topics" in findings.model_fields_set:
        _check_coverage(findings.topics, evidence)
    _check_unique([topic.id for topic in findings.topics])
    _check_unique([moment.id for moment in findings.key_moments])
    if unknown := _find_unknown_ids(findings, earlier, evidence):
        raise InvalidFindings(f"it cites {', '.join(sorted(unknown))}, which the report does not have")


def _check_coverage(topics: list[Topic], evidence: Evidence) -> None:
    if not topics or topics[0].start != evidence.start or topics[-1].end != evidence.duration:
        raise InvalidFindings("the topics do not span the recording")
    if any(topic.end != following.start for topic, following in pairwise(topics)):
        raise InvalidFindings("the topics have a gap or overlap")


def _check_unique(ids: list[str]) -> None:
    if len(set(ids)) < len(ids):
        raise InvalidFindings("an id is used twice")


def _find_unknown_ids(findings: Findings, earlier: Findings, evidence: Evidence) -> set[str]:
    frame_ids = {frame.id for frame in evidence.frames}
    source_ids = frame_ids | {segment.id for segment in evidence.segments}
    topic_ids = {topic.id for topic in findings.topics or earlier.topics}

    cited_frames = {moment.frame for moment in findings.key_moments}
    cited_frames.update(topic.frame for topic in findings.topics if topic.frame)
    cited_sources = set(findings.summary_evidence)
    for items in (findings.correlations, findings.insights, findings.topics, findings.parts):
        for item in items:
            cited_sources.update(item.evidence)
    cited_topics = {insight.topic for insight in findings.insights}
    return (cited_frames - frame_ids) | (cited_sources - source_ids) | (cited_topics - topic_ids)
