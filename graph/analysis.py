"""The checkpointed StateGraph that runs the agents.

LangGraph is imported only when the graph is first needed, so that a command begins to read its video a second sooner.
"""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from domain.evidence import Evidence
from domain.spans import merge, total_length
from graph.metrics import AgentMetrics
from graph.node import AgentNode
from graph.state import AgentResult, AnalysisState, Json, RunContext, parse_results

if TYPE_CHECKING:
    from langgraph.checkpoint.base import BaseCheckpointSaver
    from langgraph.graph import StateGraph
    from langgraph.graph.state import CompiledStateGraph

    Checkpoints = BaseCheckpointSaver[Any]
    CompiledGraph = CompiledStateGraph[AnalysisState, RunContext]


class AnalysisGraph:
    """Runs each agent once the agents that it depends on have finished, and independent agents in parallel."""

    def __init__(
        self, nodes: Sequence[AgentNode], checkpoints: "Checkpoints | Callable[[], Checkpoints]", metrics: AgentMetrics
    ) -> None:
        """`checkpoints` is the saver, or a function that opens it."""
        self.agents = [node.agent for node in nodes]
        self._nodes = nodes
        self._checkpoints = checkpoints if callable(checkpoints) else lambda: checkpoints
        self._metrics = metrics
        self._compiling = threading.Lock()
        self._compiled: CompiledGraph | None = None

    def compile(self) -> "CompiledGraph":
        """Return the graph, which is built at the first call."""
        with self._compiling:
            if self._compiled is None:
                checkpoints = self._checkpoints()  # This comes first, to wait for any other thread that opens them.
                self._compiled = _build_graph(self._nodes).compile(checkpoints)
            return self._compiled

    def reusable_results(self, previous: Mapping[str, AgentResult]) -> dict[str, AgentResult]:
        """Return the results that a retry can keep: those that succeeded, as did all that they depend on."""
        kept: dict[str, AgentResult] = {}
        for agent in self.agents:
            result = previous.get(agent.name)
            if result and result.outcome == "succeeded" and all(name in kept for name in agent.after):
                kept[agent.name] = result
        return kept

    def run(
        self,
        thread: str,
        evidence: Evidence,
        kept: Mapping[str, AgentResult],
        on_result: Callable[[str, AgentResult], None],
        context: RunContext,
    ) -> dict[str, AgentResult]:
        """Run the agents that are not in `kept`, and return the results of all agents.

        A thread that was interrupted resumes from its checkpoint. `on_result` is called as each agent finishes.
        """
        graph = self.compile()
        from langsmith import tracing_context

        config: Any = {"configurable": {"thread_id": thread}}
        initial_state: AnalysisState | None = None
        if self._checkpoints().get_tuple(config) is None:
            kept_json = {name: result.model_dump(mode="json") for name, result in kept.items()}
            initial_state = AnalysisState(evidence=evidence.model_dump(mode="json"), results=kept_json, drafts={})

        with tracing_context(enabled=False):  # A LangSmith key in the environment is not consent to send transcripts.
            steps = graph.stream(initial_state, config, context=context, stream_mode="updates", durability="sync")
            for step in steps:
                for name, result in _final_results(step):
                    on_result(name, result)

        finished = parse_results(graph.get_state(config).values["results"])
        results = {agent.name: finished[agent.name] for agent in self.agents}  # Raises if the graph skipped an agent.
        self._record_speedup([result for name, result in results.items() if name not in kept])
        return results

    def delete_checkpoints(self, thread: str) -> None:
        """Delete the checkpoints of this thread."""
        self._checkpoints().delete_thread(thread)

    def _record_speedup(self, results: Sequence[AgentResult]) -> None:
        spans = [(result.started_at.timestamp(), result.finished_at.timestamp()) for result in results]
        if wall_seconds := total_length(merge(spans)):
            self._metrics.speedup.observe(total_length(spans) / wall_seconds)


def _build_graph(nodes: Sequence[AgentNode]) -> "StateGraph[AnalysisState, RunContext]":
    from langgraph.graph import START, StateGraph

    builder = StateGraph(AnalysisState, RunContext)
    last_node_of: dict[str, str] = {}
    for node in nodes:
        name = node.agent.name
        builder.add_node(name, node)
        # One edge from a list of nodes waits for all of them. An edge from each could run this node twice.
        dependencies = [last_node_of[other] for other in node.agent.after]
        builder.add_edge(dependencies or START, name)
        last_node_of[name] = node.review_loop.add_to(builder) if node.review_loop else name
    return builder


def _final_results(step: Json) -> Iterator[tuple[str, AgentResult]]:
    """Yield the results that one step of the graph produced, except those that are still under review."""
    for update in step.values():
        if not isinstance(update, dict):
            continue
        for name, result in parse_results(update.get("results", {})).items():
            if not update.get("drafts", {}).get(name):
                yield name, result
