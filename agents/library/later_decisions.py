"""Brings an answer up to date: where a later decision contradicts it, that decision comes first."""

from collections.abc import Sequence

from agents.library.report_answers import part_statements
from agents.library.retrieved import SearchResults, WeightedQuery
from agents.text.languages.english.questions import FRAMING, WH_QUESTION
from agents.text.terms import all_terms, content_terms, query_terms
from domain.library import Statement
from domain.report import Report
from inference.entailment import EntailmentModel

# A decision is on the question's subject if it has this share of the question's terms, weighted by their rarity.
MIN_COVERAGE = 0.4
# So is one with such a term, if the term has this share of the rarest one's weight.
MIN_RELATIVE_WEIGHT = 0.7
# Only this many such decisions are compared, the latest ones.
MAX_DECISIONS = 5
# A decision overrides a statement that it contradicts with this probability,
MIN_CONTRADICTION = 0.95
# and that shares this many content words with it. An entailment model sees contradictions between unrelated things.
MIN_SHARED_TERMS = 2


def apply_later_decisions(
    question: str,
    statements: Sequence[Statement],
    reports: Sequence[Report],
    results: SearchResults,
    entailment: EntailmentModel,
) -> list[Statement]:
    """Return an answer with what stands first, and what was overridden last. `reports` are in the order of time."""
    positions = {report.job_id: position for position, report in enumerate(reports)}

    def moment(statement: Statement) -> tuple[int, float]:
        return max((positions[citation.job_id], citation.time) for citation in statement.citations)

    def overrides(later: Statement, earlier: Statement) -> bool:
        return (
            moment(later) > moment(earlier)
            and not _share_evidence(later, earlier)
            and _share_subject(later, earlier)
            and entailment.infer(later.text, earlier.text).contradiction >= MIN_CONTRADICTION
        )

    own_terms = query_terms(question).keys()
    query = WeightedQuery({term: weight for term, weight in results.query.weights.items() if term in own_terms})
    decisions = [decision for report in reports for decision in part_statements("decision", report)]
    decisions = sorted(_on_subject(decisions, query), key=moment)
    latest_first = decisions[::-1][:MAX_DECISIONS]

    # No span of a text says yes or no, so the latest decision on the subject answers better than the reader's quotes.
    is_yes_or_no = question.endswith("?") and not WH_QUESTION.search(question)
    is_covered = any(query.weights.keys() <= result.terms_in_recording for result in results.items)
    if is_yes_or_no and is_covered and latest_first and not any(statement.written for statement in statements):
        latest = latest_first[0]
        statements = [latest, *(own for own in statements if moment(own) > moment(latest) or overrides(latest, own))]

    standing: list[Statement] = []
    overridden: list[Statement] = []
    for statement in statements:
        later = next((decision for decision in latest_first if overrides(decision, statement)), None)
        if later is None:
            standing.append(statement)
            continue
        overridden.append(statement)
        if not any(_share_evidence(later, other) for other in [*standing, *statements]):
            standing.append(later)
    # An answer that is itself the later decision names the one that it replaced.
    if not overridden and standing and any(_share_evidence(standing[0], decision) for decision in decisions):
        overridden = [decision for decision in latest_first if overrides(standing[0], decision)][:1]
    return [*standing, *(statement.model_copy(update={"overridden": True}) for statement in overridden)]


def _on_subject(decisions: Sequence[Statement], query: WeightedQuery) -> list[Statement]:
    """Return the decisions that have enough of the question, and any others that share their rare words of it."""
    covering = [decision for decision in decisions if query.coverage(decision.text) >= MIN_COVERAGE]
    shared = query.weights.keys() & all_terms(" ".join(decision.text for decision in covering)).keys()
    highest = max((query.weights[term] for term in shared), default=0)
    rare = {term for term in shared if query.weights[term] >= MIN_RELATIVE_WEIGHT * highest}
    return [decision for decision in decisions if decision in covering or rare & all_terms(decision.text).keys()]


def _share_subject(first: Statement, second: Statement) -> bool:
    terms = [content_terms(FRAMING.sub("", statement.text)).keys() for statement in (first, second)]
    return len(terms[0] & terms[1]) >= MIN_SHARED_TERMS


def _share_evidence(first: Statement, second: Statement) -> bool:
    return not _evidence(first).isdisjoint(_evidence(second))


def _evidence(statement: Statement) -> set[tuple[str, str, str]]:
    """Return what a statement cites. One frame holds many statements, so its lines are told apart by their text."""
    return {
        (citation.job_id, source, citation.quote if citation.source == "shown" else "")
        for citation in statement.citations
        for source in citation.evidence
    }
