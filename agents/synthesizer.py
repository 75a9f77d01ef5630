"""The summary and the insights: the sentences and screen lines that matter, chapter by chapter."""

from collections.abc import Iterator, Sequence

from agents.agent import Agent, Findings
from agents.salience import most_telling
from agents.wording import tidy
from domain.evidence import Evidence
from domain.protocols import Embedder
from domain.report import Correlation, Frame, Insight, Topic, VideoKind
from domain.spans import Timeline, total

_SECONDS_FOR_EACH_POINT = 60.0
_FEWEST_POINTS = 2
_SUMMARY_SENTENCES = 5


def synthesize(evidence: Evidence, earlier: Findings, embedder: Embedder) -> Findings:
    speech, frames, correlations = (
        Timeline(evidence.segments),
        Timeline(evidence.frames),
        Timeline(earlier.correlations),
    )
    insights: list[Insight] = []
    for topic in earlier.topics:
        noted = [*_from_correlations(topic, correlations.starting(topic.start, topic.end), evidence.language)]
        quoted = {key for insight in noted for key in insight.evidence}
        segments = [segment for segment in speech.starting(topic.start, topic.end) if segment.id not in quoted]
        count = max(_FEWEST_POINTS, round(sum(segment.length for segment in segments) / _SECONDS_FOR_EACH_POINT))
        best = most_telling(segments, embedder.embed([segment.text for segment in segments]), evidence.language, count)
        insights += [
            Insight(kind="fact", text=tidy(segment.text, evidence.language), topic=topic.id, evidence=[segment.id])
            for segment in (segments[index] for index in sorted(best))
        ]
        if not evidence.segments:
            insights += _from_screen(topic, frames.starting(topic.start, topic.end))
        insights += noted
    longest = sorted(earlier.topics, key=lambda topic: -topic.length)[:_SUMMARY_SENTENCES]
    gists = [topic.summary for topic in sorted(longest, key=lambda topic: topic.start) if topic.summary]
    summary = " ".join(gists or (insight.text for insight in insights[:_SUMMARY_SENTENCES]))
    return Findings(summary=summary, insights=insights, kind=_kind(evidence))


def _from_correlations(topic: Topic, correlations: Sequence[Correlation], language: str | None) -> Iterator[Insight]:
    for c in correlations:
        said = tidy(c.said or "", language)
        if c.kind == "conflict":
            text = f"The screen shows “{c.shown}”, but the speaker says “{said}”"
            yield Insight(kind="conflict", text=text, topic=topic.id, evidence=c.evidence)
        elif c.kind == "said_only":
            yield Insight(kind="warning", text=said, topic=topic.id, evidence=c.evidence)
        elif c.kind == "shown_only":
            yield Insight(kind="fact", text=f"On screen: {c.shown}", topic=topic.id, evidence=c.evidence)


def _from_screen(topic: Topic, frames: Sequence[Frame]) -> Iterator[Insight]:
    for frame in frames:
        lines = [command.text for command in frame.commands] or frame.text.splitlines()[:6]
        if lines and not frame.repeat_of:
            yield Insight(kind="fact", text="; ".join(lines), topic=topic.id, evidence=[frame.id])


def _kind(evidence: Evidence) -> VideoKind:
    def share(*kinds: str) -> float:
        return total((f.start, f.end) for f in evidence.frames if f.kind in kinds) / max(evidence.duration, 1)

    speakers = {segment.speaker for segment in evidence.segments} - {None}
    if share("code", "screen") > 0.3:
        return "how_to"
    if len(speakers) > 2:
        return "meeting"
    if share("slide") > 0.5:
        return "lecture"
    return "interview" if len(speakers) == 2 else "other"


AGENT = Agent("synthesizer", synthesize, after=("correlator",))
