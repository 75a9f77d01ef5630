"""What an agent is, and what the agents hand to each other."""

from collections.abc import Callable
from dataclasses import dataclass

from domain.evidence import Evidence
from domain.protocols import Embedder
from domain.report import Correlation, Insight, KeyMoment, Model, Topic, VideoKind


class Findings(Model):
    """An agent returns its own fields alone, and is given those of all agents before it."""

    topics: list[Topic] = []
    key_moments: list[KeyMoment] = []
    correlations: list[Correlation] = []
    insights: list[Insight] = []
    summary: str = ""
    kind: VideoKind = "other"


def nothing(evidence: Evidence) -> Findings:
    return Findings()


@dataclass(frozen=True)
class Agent:
    name: str
    run: Callable[[Evidence, Findings, Embedder], Findings]
    after: tuple[str, ...] = ()
    empty: Callable[[Evidence], Findings] = nothing
    """What stands in its place when `run` fails."""
