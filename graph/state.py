"""The graph's shared state. It holds plain JSON, validated on the way in, so that checkpoints outlive renames."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal, TypedDict

from agents.agent import Findings
from domain.protocols import Progress
from domain.report import Model, Notice, Usage

Json = dict[str, Any]


class AgentResult(Model):
    outcome: Literal["succeeded", "degraded", "failed"]
    findings: Json
    """The fields of Findings that this agent set."""
    warning: Notice | None
    usage: Usage
    started_at: datetime
    finished_at: datetime


@dataclass(frozen=True)
class Watcher:
    """A run's context, which is not checkpointed."""

    progress: Progress


class State(TypedDict):
    evidence: Json
    results: Annotated[dict[str, Json], operator.or_]
    """An AgentResult by agent name. Merging by name makes a node that runs twice harmless."""


def parse_results(results: dict[str, Json]) -> dict[str, AgentResult]:
    return {name: AgentResult.model_validate(result) for name, result in results.items()}


def combined(results: Iterable[AgentResult]) -> Findings:
    return Findings.model_validate({field: value for result in results for field, value in result.findings.items()})
