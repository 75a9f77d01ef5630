"""A guide's brief, which says what it covers, and the sections that are taken straight from a report."""

import re
from collections.abc import Sequence

from agents.library.guide_figures import extract_facts
from agents.text.languages import ENGLISH
from agents.text.languages.english.questions import (
    ASPECT_SEPARATOR,
    ASPECT_SEPARATOR_AFTER_COLON,
    SET_UP,
    units_of_kind,
)
from agents.text.quantities import find_quantities
from agents.text.sentences import capitalize
from agents.text.terms import all_terms, index_terms, query_terms
from domain.library import Citation, Row, Statement, picture_route
from domain.protocols import Embedder
from domain.report import Frame, Model, Report, Segment

MAX_SECTIONS = 8
MAX_SET_UP_STEPS = 4
# The reader's latest follow-ups, up to this many, are passed to the model that writes the sections.
MAX_FOLLOW_UPS = 4
# A written sentence that does not name its aspect needs this cosine similarity to it.
MIN_ASPECT_SIMILARITY = 0.35
SUMMARY_TITLE = "In short"


class Brief(Model):
    """What the reader asked a guide to cover, and what their follow-ups have changed since."""

    request: str
    aspects: list[str]
    """The topics that get a section each."""
    dropped: list[str] = []
    """The labels of the rows and the titles of the sections that were dropped."""
    left_out: list[str] = []
    """The subjects that are left out everywhere."""
    wishes: list[str] = []
    """The latest follow-ups that neither add nor remove a part, such as "Keep it short"."""

    @classmethod
    def from_request(cls, request: str) -> "Brief":
        """Split a request into aspects. For example, "pork loin: temperature, set-up, time" has three."""
        aspect_list = request.partition(": ")[2] or request
        separator = ASPECT_SEPARATOR_AFTER_COLON if ": " in request else ASPECT_SEPARATOR
        parts = [capitalize(part.strip(" .")) for part in separator.split(aspect_list)]
        aspects = list(dict.fromkeys(part for part in parts if part))
        return cls(request=request, aspects=aspects[:MAX_SECTIONS])

    @property
    def subject(self) -> str:
        """The part of the request before its colon, or an empty string if it has none."""
        return self.request.partition(": ")[0] if ": " in self.request else ""

    def revise(self, follow_up: str, *, add: Sequence[str], drop: Sequence[str], leave_out: Sequence[str]) -> "Brief":
        """Return the brief after a follow-up. Adding a subject brings it back if it was dropped or left out."""
        added = [capitalize(subject) for subject in add]
        restored = {subject.casefold() for subject in added}
        return Brief(
            request=self.request,
            aspects=list(dict.fromkeys([*self.aspects, *added]))[-MAX_SECTIONS:],
            dropped=[text for text in (*self.dropped, *drop) if text.casefold() not in restored],
            left_out=[text for text in (*self.left_out, *leave_out) if text.casefold() not in restored],
            wishes=self.wishes if add or drop or leave_out else [*self.wishes, follow_up][-MAX_FOLLOW_UPS:],
        )

    def section_request(self, aspect: str) -> str:
        """Return what a model is asked to write about for an aspect, with the reader's follow-ups."""
        subject = f"{aspect} ({self.subject})" if self.subject else aspect
        return " ".join([f"{subject}.", *(f"The reader asks: {wish}" for wish in self.wishes)])

    def allows(self, text: str) -> bool:
        """Tell whether a text was not dropped, and mentions no subject that is left out."""
        if text in self.dropped:
            return False
        text_terms = set(index_terms(text))
        return not any(query_terms(subject).keys() <= text_terms for subject in self.left_out)

    def allows_row(self, row: Row) -> bool:
        """Tell whether a row's label and all its values are allowed."""
        return self.allows(row.label) and all(self.allows(figure.value) for cell in row.cells for figure in cell)

    def filter_statements(self, statements: Sequence[Statement]) -> list[Statement]:
        """Return the statements whose text is allowed."""
        return [statement for statement in statements if self.allows(statement.text)]


def unmentioned_labels(follow_up: str, labels: Sequence[str]) -> list[str]:
    """Return the labels that share no word with a follow-up.

    No check can tell whether a follow-up such as "keep it short" meant to drop these, so the reader is warned.
    """
    mentioned = all_terms(follow_up).keys()
    return [label for label in dict.fromkeys(labels) if mentioned.isdisjoint(query_terms(label))]


def category_statements(aspect: str, report: Report) -> list[Statement]:
    """Return the statements for an aspect that names a category, or none for any other aspect.

    A category is a kind of quantity, such as "Times", or the set-up. A search would miss these, because a recording
    gives times and steps without calling them so.
    """
    if units := units_of_kind(aspect):
        citations = _cite_figures(report, units)
    elif SET_UP.fullmatch(aspect):
        citations = _cite_set_up_steps(report)
    else:
        return []
    by_quote = {citation.quote: citation for citation in citations}
    return [Statement(text=quote, citations=[citation]) for quote, citation in by_quote.items()]


def merge_written(
    aspect: str, written: Sequence[Statement], quotes: Sequence[Statement], embedder: Embedder
) -> list[Statement]:
    """Return a model's sentences on an aspect, with each screen line whose figure they lack, or else the quotes.

    A small model sums up whatever it reads, so sentences on other things are left out.
    """
    if not written:
        return list(quotes)
    vectors = embedder.embed([aspect, *(statement.text for statement in written)])
    kept = [
        statement
        for statement, similarity in zip(written, vectors[1:] @ vectors[0], strict=True)
        if similarity >= MIN_ASPECT_SIMILARITY or SET_UP.fullmatch(aspect) or _names_aspect(statement.text, aspect)
    ]
    figures = set(re.findall(r"\d+", " ".join(statement.text for statement in kept)))
    shown = [quote for quote in quotes if quote.citations[0].source == "shown"]
    lacking = [quote for quote in shown if not set(re.findall(r"\d+", quote.text)) <= figures]
    lacking = [quote for quote in lacking if all(own.disputed_by != quote.text for s in kept for own in s.citations)]
    return [*kept, *lacking] if kept else list(quotes)


def _names_aspect(text: str, aspect: str) -> bool:
    units = {quantity.unit for quantity in find_quantities(text, ENGLISH.language)}
    return not query_terms(aspect).keys().isdisjoint(index_terms(text)) or not units.isdisjoint(units_of_kind(aspect))


def _cite_figures(report: Report, units: Sequence[str]) -> list[Citation]:
    citations = []
    for fact in extract_facts(report):
        if fact.quantity.unit in units:
            figure, *conflicting = fact.figures
            fields = figure.model_dump(exclude={"value", "disputed_by"})
            citations.append(Citation(**fields, disputed_by=conflicting[0].quote if conflicting else None))
    return citations


def _cite_set_up_steps(report: Report) -> list[Citation]:
    """Cite the last few steps of the recording's first half."""
    midpoint = report.video.duration / 2
    steps = [insight for insight in report.insights if insight.kind == "step" and insight.time < midpoint]
    return [
        Citation(
            job_id=report.job_id,
            name=report.video.name,
            time=step.time,
            source="said" if step.evidence[0].startswith("s") else "shown",
            evidence=step.evidence,
            quote=step.text,
        )
        for step in steps[-MAX_SET_UP_STEPS:]
    ]


def summary_statements(report: Report) -> list[Statement]:
    """Return the report's summary as one statement, or none if there is no summary."""
    sources: list[Segment | Frame] = [*report.transcript, *report.frames]
    evidence = report.summary_evidence or [source.id for source in sources[:1]]
    if not evidence or not report.summary:
        return []
    return [Statement(text=report.summary, citations=[cite_evidence(report, evidence)])]


def cite_evidence(report: Report, evidence: Sequence[str]) -> Citation:
    """Cite some of a report's segments and frames, at the earliest of them."""
    sources: list[Segment | Frame] = [*report.transcript, *report.frames]
    first = min((source for source in sources if source.id in evidence), key=lambda source: source.start)
    is_shown = isinstance(first, Frame)
    return Citation(
        job_id=report.job_id,
        name=report.video.name,
        time=first.start,
        source="shown" if is_shown else "said",
        evidence=list(evidence),
        quote=first.text,
        image=picture_route(report.job_id, first.id if is_shown else None),
    )
