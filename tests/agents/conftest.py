import pytest

from agents.agent import Findings
from agents.checks import check
from domain.evidence import Evidence
from domain.protocols import unwatched
from graph.wiring import AGENTS
from inference.embeddings import EmbedderLoader


@pytest.fixture(scope="session")
def analyse(models):
    """From sentences and frames to the findings of all four agents, each checked at its hand-off."""
    loader = EmbedderLoader(models)

    def analysed(segments, frames=(), language="en", kind=None):
        duration = max(item.end for item in (*segments, *frames))
        evidence = Evidence(duration=duration, language=language, segments=segments, frames=frames, kind=kind)
        findings = Findings()
        for agent in AGENTS:
            own = agent.run(evidence, findings, loader(language, unwatched))
            check(own, findings, evidence)
            findings = findings.model_copy(update={field: getattr(own, field) for field in own.model_fields_set})
        return findings

    return analysed
