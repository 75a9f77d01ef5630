"""What the library's graphs are handed for one request: the search, the embeddings and any language model."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from agents.library.answering import Embedders
from agents.library.ranking import Findings
from agents.writing.desk import Desk
from domain.evidence import Evidence
from domain.protocols import unwatched
from domain.report import Notice, Report, Usage
from graph.consulting import Consultant, LanguageModels, breaker, shortfalls, with_calls
from graph.metrics import AgentMetrics
from graph.state import Watcher
from inference.embeddings import EmbedderLoader
from inference.ledger import Ledger

T = TypeVar("T")
NAME = "librarian"


def consultant_for(
    load_embedder: EmbedderLoader, metrics: AgentMetrics, rest_s: float, models: LanguageModels | None
) -> Consultant | None:
    return (
        Consultant(NAME, models, breaker(rest_s), load_embedder, metrics) if models and NAME in models.writers else None
    )


@dataclass
class Librarian:
    find: Callable[[Sequence[str], str, str, int], Findings]
    """Within these jobs, or all of the request's if none: the query, its context, and how many passages."""
    names: Callable[[], dict[str, str]]
    """Of all the request's jobs by id, oldest first."""
    report: Callable[[str], Report]
    embedders: Embedders
    quoting: Callable[[Iterable[str]], None]
    """To be told the jobs whose words are about to go into the thread's checkpoint."""
    consultant: Consultant | None
    ledger: Ledger
    warnings: list[Notice]
    usage: Usage = field(default_factory=lambda: Usage(seconds=0, method="local"))

    def consult(self, work: Callable[[Desk], T], language: str | None) -> T | None:
        """None without a model, or if it is out of order."""
        if self.consultant is None:
            return None
        nothing = Evidence(duration=0, language=language, segments=[], frames=[])
        result, fault, tally = self.consultant.consult(work, nothing, Watcher(unwatched, self.ledger))
        self.warnings += [fault] if fault else shortfalls(self.consultant.name, tally)
        self.usage = with_calls(self.usage, tally)
        if tally.questions["answered"]:
            self.usage = self.usage.model_copy(update={"method": ", ".join(sorted(tally.models))})
        return result
