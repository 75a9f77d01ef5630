"""The judge-and-edit loop that follows an agent with a reviewer. It ends on approval or after the last revision."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from statistics import fmean
from typing import TYPE_CHECKING, Any

from agents.base import Findings, Reviewer, Verdict
from domain.evidence import Evidence
from domain.report import Model, Notice, Review
from domain.tracing import span
from graph.llm_runner import LLMOutcome, LLMRunner, add_call_usage, fallback_notices
from graph.state import AgentResult, AnalysisState, Json, RunContext

if TYPE_CHECKING:
    from langgraph.graph import StateGraph
    from langgraph.runtime import Runtime


class ReviewDraft(Model):
    """One version of an agent's findings, with the judge's verdict once there is one."""

    findings: Json
    verdict: Verdict | None = None


@dataclass(frozen=True)
class ReviewLoop:
    """The judge and editor nodes of one agent.

    They run under that agent's name and metrics, and keep its result set to the best draft so far.
    """

    reviewer: Reviewer
    runner: LLMRunner
    max_revisions: int

    def add_to(self, builder: "StateGraph[AnalysisState, RunContext]") -> str:
        """Add the loop after its agent's node, and return the name of the node that runs when the loop is over."""
        agent = self.runner.name
        judge = f"{agent}.judge"
        editor = f"{agent}.editor"
        end = f"{agent}.reviewed"

        def next_node(state: AnalysisState) -> str:
            drafts = self._read_drafts(state)
            if not drafts:
                return end
            return editor if drafts[-1].verdict else judge

        builder.add_node(judge, self._judge)
        builder.add_node(editor, self._edit)
        builder.add_node(end, lambda state: {})
        builder.add_conditional_edges(agent, next_node, [judge, end])
        builder.add_conditional_edges(judge, next_node, [editor, end])
        builder.add_conditional_edges(editor, next_node, [judge, end])
        return end

    def _read_drafts(self, state: AnalysisState) -> list[ReviewDraft]:
        return [ReviewDraft.model_validate(draft) for draft in state.get("drafts", {}).get(self.runner.name, [])]

    def _judge(self, state: AnalysisState, runtime: "Runtime[RunContext]") -> Json:
        """Score the latest draft. The loop continues if the judge names faults and a revision is left."""
        *earlier, latest = self._read_drafts(state)
        start_time = time.perf_counter()
        judge = partial(self.reviewer.judge, Findings.model_validate(latest.findings))
        evidence = Evidence.model_validate(state["evidence"])
        with span(f"{self.runner.name}.judge"):
            outcome = self.runner.run_with_models(judge, evidence, runtime.context, review_step="judged")
        verdict = None if outcome.stats.outcomes["over_budget"] else outcome.result
        drafts = [*earlier, ReviewDraft(findings=latest.findings, verdict=verdict)]
        needs_edit = verdict is not None and not verdict.approved and bool(verdict.faults)
        continues = needs_edit and len(earlier) < self.max_revisions
        return self._build_update(state, drafts, outcome, start_time, continues=continues)

    def _edit(self, state: AnalysisState, runtime: "Runtime[RunContext]") -> Json:
        """Revise the latest draft. The loop continues if that changed anything."""
        drafts = self._read_drafts(state)
        start_time = time.perf_counter()
        latest = drafts[-1]
        assert latest.verdict
        findings = Findings.model_validate(latest.findings)
        edit = partial(self.reviewer.edit, findings, latest.verdict)
        evidence = Evidence.model_validate(state["evidence"])
        with span(f"{self.runner.name}.editor"):
            outcome = self.runner.run_with_models(edit, evidence, runtime.context, review_step="edited")
        if outcome.result is None or outcome.result == findings:
            return self._build_update(state, drafts, outcome, start_time, continues=False)
        drafts.append(ReviewDraft(findings=outcome.result.dump_set_fields()))
        return self._build_update(state, drafts, outcome, start_time, continues=True)

    def _build_update(
        self,
        state: AnalysisState,
        drafts: list[ReviewDraft],
        outcome: LLMOutcome[Any],
        start_time: float,
        *,
        continues: bool,
    ) -> Json:
        """Return the state update with a step's usage and the best draft. Clearing the drafts ends the loop."""
        name = self.runner.name
        result = AgentResult.model_validate(state["results"][name])
        usage = add_call_usage(result.usage, outcome.stats)
        seconds = round(usage.seconds + time.perf_counter() - start_time, 3)
        budget_notices = [notice for notice in fallback_notices(name, outcome.stats) if notice.code == "budget_spent"]
        changes: Json = {
            "usage": usage.model_copy(update={"seconds": seconds}),
            "finished_at": datetime.now(UTC),
            "notices": [*result.notices, *budget_notices],
        }
        if outcome.warning:
            changes["outcome"] = "degraded"
            changes["warning"] = outcome.warning

        judged = [(draft.findings, draft.verdict) for draft in drafts if draft.verdict]
        if judged:
            findings, verdict = max(judged, key=lambda pair: _rank(pair[1]))
            review = Review(approved=verdict.approved, scores=verdict.scores, drafts=len(judged))
            changes["findings"] = findings | {"review": review.model_dump(mode="json")}
            if not continues and not verdict.approved:
                changes["notices"].append(_not_approved_notice(verdict))

        result = result.model_copy(update=changes)
        if not continues:
            self.runner.metrics.record_run(name, result)
        open_drafts = [draft.model_dump(mode="json") for draft in drafts] if continues else []
        return {"results": {name: result.model_dump(mode="json")}, "drafts": {name: open_drafts}}


def _rank(verdict: Verdict) -> tuple[bool, float]:
    """Return a sort key that prefers approved drafts, and then those with the higher mean score."""
    return verdict.approved, fmean(verdict.scores.values())


def _not_approved_notice(verdict: Verdict) -> Notice:
    reason = "approved no draft of the notes" if any(verdict.scores.values()) else "gave no readable verdict"
    return Notice(code="not_approved", message=f"The judge {reason}. The best draft is kept.")
