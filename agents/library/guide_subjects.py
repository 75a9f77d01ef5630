"""What a guide's recordings are about: whether two can be compared, and which figures fit the request."""

from collections.abc import Sequence

import numpy as np

from agents.library.facts import Fact
from agents.library.guide_figures import has_one_subject
from agents.library.guides import Brief
from agents.text.languages.english.questions import units_of_kind
from agents.text.terms import content_terms
from domain.protocols import Embedder
from domain.report import Report
from domain.time_range import is_analysed
from inference.embeddings import Vectors, normalize_rows

# A recording's subject is the mean of at most this many of its sentences, spread evenly, and as many screen lines.
MAX_SAMPLED_LINES = 40
# A label or a recording fits a part of the request from this cosine similarity on.
MIN_REQUEST_SIMILARITY = 0.45


def subject_vectors(reports: Sequence[Report], embedder: Embedder) -> Vectors:
    """Return a unit vector for what each recording is about."""
    return normalize_rows(np.stack([embedder.embed(_sampled_lines(report)).sum(axis=0) for report in reports]))


def _sampled_lines(report: Report) -> list[str]:
    spoken = [segment.text for segment in report.transcript]
    shown = [line for frame in report.frames if not frame.repeat_of for line in frame.text.splitlines()]
    return [line for lines in (spoken, shown) for line in lines[:: len(lines) // MAX_SAMPLED_LINES + 1]]


def fitting_facts(facts: Sequence[Fact], report: Report, brief: Brief, embedder: Embedder) -> list[Fact]:
    """Return the facts that fit a request. If a whole recording is on the request's subject, all of its facts do."""
    if not brief.request or not facts:
        return list(facts)
    subject = brief.subject or brief.request
    titles = [report.video.name, report.summary, *(topic.title for topic in filter(is_analysed, report.topics))]
    is_on_subject = _fits([*titles, *_sampled_lines(report)], subject, embedder).any()
    if is_on_subject and has_one_subject(report):
        return list(facts)

    # Where the request names a subject, a recording on another one gives nothing, whatever the aspect.
    fits = _fits([fact.label for fact in facts], subject, embedder)
    if is_on_subject or not brief.subject:
        for aspect in brief.aspects:
            fits |= _fits([fact.label for fact in facts], aspect, embedder)
            fits |= np.array([fact.quantity.unit in units_of_kind(aspect) for fact in facts])
    return [fact for fact, is_fitting in zip(facts, fits, strict=True) if is_fitting]


def _fits(texts: Sequence[str], request: str, embedder: Embedder) -> np.ndarray:
    """Tell for each text whether it has all the words of a request, or is similar to it."""
    wanted = content_terms(request).keys()
    has_words = np.array([bool(wanted) and wanted <= content_terms(text).keys() for text in texts])
    return np.asarray(has_words | (embedder.embed(texts) @ embedder.embed([request])[0] >= MIN_REQUEST_SIMILARITY))
