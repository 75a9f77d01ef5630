"""Has a language model word an answer, or a guide's section. Each sentence is checked and cited like a note."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from agents.library.material import Material, first_that_fit
from agents.library.retrieved import SearchResult
from agents.llm.attribution import find_opening_speaker, mentions
from agents.llm.context import LLMContext
from agents.llm.fact_check import CheckedSentence
from agents.llm.note_writer import NoteWriter
from agents.llm.plain_text import build_request
from agents.llm.verification import find_figure_or_name_problem
from agents.text.languages import rules_for
from agents.text.languages.english.questions import WH_QUESTION
from agents.text.terms import all_terms, content_terms
from domain.library import Statement

NO_ANSWER = "It is not said."
# Without its first sentence, a small model refuses a question that is worded unlike the speech.
ANSWER = (
    "The speakers may use other words than the question does. Answer the question in one short complete sentence, "
    f'with the exact figures and names. If nobody says it, answer "{NO_ANSWER}"\n\nQuestion: {{question}}'
)
# A small model refuses too readily. Its server still holds the excerpts, so asking again costs little.
INSIST = (
    "Question: {question}\nAnswer in one short complete sentence, with the exact figures and names from the transcript."
)
SECTION = (
    "Subject: {subject}\nWrite at most 3 short sentences with what this says on the subject, with its exact figures. "
    f'State the facts themselves. Use only the transcript. If it has nothing on the subject, answer "{NO_ANSWER}"'
)
REPLY_TOKENS = 90
# The built-in writer reads this many words for an answer. On two cores that takes it about half a minute.
MAX_ANSWER_WORDS = 450
# A reply says that it found no answer if it entails this statement with this probability.
NO_ANSWER_STATEMENT = ("The information is not given.", 0.7)
# A sentence is checked against this many recordings, those that it is closest to.
MAX_RECORDINGS_TRIED = 2
# The evidence for one clause lies within this many seconds of its main line.
MAX_EVIDENCE_DISTANCE_S = 150
# A sentence that is cut back to its supported clauses must keep this share of the words that its question lacks.
MIN_SHARE_KEPT = 1 / 3
# This many quotes stand in for a sentence that did not pass.
MAX_QUOTES = 2


class WrittenAnswer(NamedTuple):
    statements: list[Statement]
    """The sentences that passed the checks or, if none did, the lines that the first was written from."""
    is_refusal: bool
    """Whether the model at first found no answer in the excerpts."""


def write_answer(
    question: str, excerpts: Sequence[SearchResult], job_order: Sequence[str], llm: LLMContext
) -> WrittenAnswer:
    """Answer from as many of the first excerpts as the model reads. It gets them in the order of the recordings."""
    assert llm.writer
    writer = NoteWriter(llm, llm.writer)
    kept = first_that_fit(excerpts, MAX_ANSWER_WORDS, llm)
    kept.sort(key=lambda excerpt: (job_order.index(excerpt.video.job_id), excerpt.passage.start))
    material = Material(kept)

    def ask(prompt: str) -> list[str] | None:
        request = build_request(material.text, prompt.format(question=question), REPLY_TOKENS, llm)
        (reply,) = writer.ask([request], "Writing the answer", 0, 1)
        sentences = _read(reply, material, writer)
        # A small model that finds no answer may copy a line on the same subject. The checks would pass that.
        return sentences and [text for text in sentences if text.rstrip(".") not in material.text]

    def check(sentences: Sequence[str], presupposed: str) -> list[Statement]:
        checked = [(text, own) for text in sentences for own in _check([text], material, writer, presupposed)]
        return [own for text, own in checked if _answers(question, own.text, text)]

    sentences = ask(ANSWER)
    if sentences is None:
        # A model that is pressed may invent, so here the question's own claims need evidence too.
        return WrittenAnswer(check(ask(INSIST) or [], presupposed=""), is_refusal=True)
    statements = check(sentences, presupposed=question)
    if sentences and not statements and _answers(question, sentences[0], sentences[0]):
        statements = _quote_origin(sentences[0], question, material, writer)
    return WrittenAnswer(statements, is_refusal=False)


def write_sections(tasks: Sequence[tuple[str, Sequence[SearchResult]]], llm: LLMContext) -> list[list[Statement]]:
    """Write what the excerpts of one recording say on a subject, for each pair of a subject and its excerpts."""
    assert llm.writer
    writer = NoteWriter(llm, llm.writer)
    materials = [Material(first_that_fit(excerpts, MAX_ANSWER_WORDS / 2, llm)) for _, excerpts in tasks]
    requests = [
        build_request(material.text, SECTION.format(subject=subject), REPLY_TOKENS, llm)
        for (subject, _), material in zip(tasks, materials, strict=True)
    ]
    replies = writer.ask(requests, "Writing the sections", 0, 1)
    return [
        _check(_read(reply, material, writer) or [], material, writer)
        for reply, material in zip(replies, materials, strict=True)
    ]


def _read(reply: str, material: Material, writer: NoteWriter) -> list[str] | None:
    """Return the sentences of a reply, or None if it says that there is no answer."""
    statement, probability = NO_ANSWER_STATEMENT
    if reply.startswith(NO_ANSWER.rstrip(".")) or (reply and writer.entails(reply, statement) >= probability):
        return None
    return writer.read(reply, material.sources)


def _answers(question: str, kept: str, sentence: str) -> bool:
    """Tell whether the part of a sentence that passed says more than the question. The answer is often at its end."""
    if not WH_QUESTION.search(question):
        return True
    new_kept, new = (content_terms(text).keys() - all_terms(question).keys() for text in (kept, sentence))
    return len(new_kept) >= max(1, MIN_SHARE_KEPT * len(new))


def _check(sentences: Sequence[str], material: Material, writer: NoteWriter, question: str = "") -> list[Statement]:
    statements = []
    for sentence in sentences:
        writer.llm.progress(0, "Checking the sentences")
        checked = _check_in_one_recording(sentence, material, writer, question)
        if checked.text:
            citations = material.cite(checked.text, checked.evidence)
            statements.append(Statement(text=checked.text, citations=citations, written=True))
        else:
            writer.client.count_rejection(f'"{sentence[:80]}" {checked.problem}.')
    return statements


def _check_in_one_recording(sentence: str, material: Material, writer: NoteWriter, question: str) -> CheckedSentence:
    """One recording must support the whole sentence, so that none joins one's subject to another's figure."""
    strict = replace(writer.checker, max_distance_s=MAX_EVIDENCE_DISTANCE_S)
    checkers = [strict, replace(strict, question=question)] if question else [strict]
    remaining = material.sources
    for _ in range(MAX_RECORDINGS_TRIED):
        sources = material.same_recording(writer.checker.closest_source(sentence, remaining))
        for checker in checkers:
            checked = checker.check(sentence, sources)
            if checked.text:
                return checked
        remaining = [source for source in remaining if source not in sources]
        if not remaining:
            break
    return checked


def _quote_origin(sentence: str, question: str, material: Material, writer: NoteWriter) -> list[Statement]:
    """Quote the lines that an unconfirmed answer was written from. The checks reject many a loosely worded true one.

    There are none if it has an invented figure or name, or if the question is about a thing that the recording lacks.
    """
    if find_figure_or_name_problem(sentence, material.text, material.text, writer.llm):
        return []
    candidates = material.sources
    if opening := find_opening_speaker(sentence, candidates):
        candidates = [source for source in candidates if mentions(opening["speaker"], source.speaker or "?")]
    closest = writer.checker.closest_source(sentence, candidates)
    excerpt = material.excerpt_of(closest)
    missing = [word for term, word in content_terms(question).items() if term not in excerpt.terms_in_recording]
    if any(rules_for(excerpt.language).word_roles([word]) == ["noun"] for word in missing):
        return []
    nearby = [source for source in candidates if material.excerpt_of(source) is excerpt]
    statements = []
    for source in sorted(writer.checker.closest_sources(sentence, nearby)[:MAX_QUOTES], key=material.sources.index):
        (citation,) = material.cite(sentence, [source])
        is_named = source.speaker and mentions(sentence, source.speaker)
        text = f"{source.speaker}: {citation.quote}" if is_named else citation.quote
        statements.append(Statement(text=text, citations=[citation]))
    return statements
