"""The correlator's local method: it compares each frame with the speech around it, by rules."""

from agents.base import Findings
from agents.correlator.comparison import compare
from agents.correlator.rule_judge import RuleJudge
from agents.correlator.slide import read_slides
from domain.evidence import Evidence
from domain.protocols import Embedder


def correlate(evidence: Evidence, earlier: Findings, embedder: Embedder) -> Findings:
    """Find where the screen and the speaker agree, where they conflict, and what only one of them tells."""
    evidence = evidence.without_guessed_speech()
    if not evidence.segments or not evidence.frames:
        return Findings(correlations=[])
    return Findings(correlations=compare(read_slides(evidence, embedder), RuleJudge()))
