"""Has a language model word an answer, or a guide's section. Each sentence is checked and cited like a note."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from agents.library.excerpts import LoadRecording
from agents.library.follow_ups import ResolvedQuestion
from agents.library.material import Material, first_that_fit
from agents.library.retrieved import SearchResult
from agents.llm.attribution import find_opening_speaker, mentions
from agents.llm.context import LLMContext
from agents.llm.fact_check import CheckedSentence, FactChecker
from agents.llm.formulas import find_formulas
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
    "Write at most 2 short sentences for a guide, only on this subject: {subject}\n"
    "State the facts themselves, with their exact figures, and not that they were mentioned. Use only what was said."
)
REPLY_TOKENS = 90
# The built-in writer reads this many words for an answer. Reading them is most of the time that an answer takes.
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

_Checkers = Callable[[SearchResult], Sequence[FactChecker]]
"""Gives the checkers to try for a sentence that was written from an excerpt."""


class WrittenAnswer(NamedTuple):
    statements: list[Statement]
    """The sentences that passed the checks or, if none did, the lines that the first was written from."""
    is_refusal: bool
    """Whether the model found no answer in the excerpts, also when it was asked again."""


def write_answer(
    asked: ResolvedQuestion,
    excerpts: Sequence[SearchResult],
    job_order: Sequence[str],
    load_recording: LoadRecording,
    llm: LLMContext,
) -> WrittenAnswer:
    """Answer from as many of the first excerpts as the model reads. It gets them in the order of the recordings."""
    assert llm.writer
    writer = NoteWriter(llm, llm.writer)
    kept = first_that_fit(excerpts, MAX_ANSWER_WORDS, llm)
    kept.sort(key=lambda excerpt: (job_order.index(excerpt.video.job_id), excerpt.passage.start))
    material = Material(kept)
    question = asked.query
    worded = f"{question} (It follows on this: {asked.subject})" if asked.subject else question

    def ask(prompt: str) -> list[str] | None:
        request = build_request(material.text, prompt.format(question=worded), REPLY_TOKENS, llm)
        (reply,) = writer.ask([request], "Writing the answer", 0, 1)
        if _is_refusal(reply, writer):
            return None
        sentences = writer.read(reply, material.sources)
        # A small model that finds no answer may copy a turn on the same subject. The checks would pass that.
        is_turn = any(reply.startswith(f"{source.speaker}: ") for source in material.sources)
        return [text for text in sentences if not is_turn or text.rstrip(".") not in material.text]

    def check(sentences: Sequence[str], was_pressed: bool) -> list[Statement]:
        """The first sentence is the answer. Without it, the others would only be remarks."""

        def checkers(excerpt: SearchResult) -> list[FactChecker]:
            checker = replace(writer.checker, max_distance_s=MAX_EVIDENCE_DISTANCE_S)
            if excerpt.video != excerpts[0].video:  # The checker knows the recurring words of that recording only.
                checker = replace(checker, subject="")
            # An excerpt may say only "it". Unless the checker knows that this is pork, it passes an answer on chicken.
            if excerpt.lacks_noun_of(question):
                return [replace(checker, preamble=f"{load_recording(excerpt.video.job_id).subject}\n")]
            # An answer may repeat what its question takes for granted, but a model that is pressed may invent.
            return [checker] if was_pressed else [checker, replace(checker, preamble=f"Question: {question}\nAnswer: ")]

        first = _check(sentences[:1], material, writer, checkers)
        if not first or not _answers(asked, first[0].text, sentences[0]):
            return []
        return first + _check(sentences[1:], material, writer, checkers)

    sentences = ask(ANSWER)
    if sentences is None:
        sentences = ask(INSIST)
        return WrittenAnswer(check(sentences or [], was_pressed=True), is_refusal=sentences is None)
    statements = check(sentences, was_pressed=False)
    if sentences and not statements and _answers(asked, sentences[0], sentences[0]):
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
    sections = []
    for reply, material in zip(replies, materials, strict=True):
        sentences = rules_for(llm.language).make_standalone(writer.read(reply, material.sources))
        claims = [text for text in sentences if not _is_refusal(text, writer)]
        sections.append(_check(claims, material, writer, lambda _: [writer.checker]))
    return sections


def _is_refusal(text: str, writer: NoteWriter) -> bool:
    statement, probability = NO_ANSWER_STATEMENT
    return text.startswith(NO_ANSWER.rstrip(".")) or (bool(text) and writer.entails(text, statement) >= probability)


def _answers(asked: ResolvedQuestion, kept: str, sentence: str) -> bool:
    """Tell whether the part of a sentence that passed says more than the question. The answer is often at its end."""
    if not WH_QUESTION.search(asked.query) or find_formulas(kept):
        return True
    new_kept, new = (content_terms(text).keys() - all_terms(asked.with_subject).keys() for text in (kept, sentence))
    return len(new_kept) >= max(1, MIN_SHARE_KEPT * len(new))


def _check(sentences: Sequence[str], material: Material, writer: NoteWriter, checkers: _Checkers) -> list[Statement]:
    statements = []
    for sentence in sentences:
        writer.llm.progress(0, "Checking the sentences")
        checked = _check_in_one_recording(sentence, material, writer, checkers)
        if checked.text:
            citations = material.cite(checked.text, checked.evidence)
            statements.append(Statement(text=checked.text, citations=citations, written=True))
        else:
            writer.client.count_rejection(f'"{sentence[:80]}" {checked.problem}.')
    return statements


def _check_in_one_recording(
    sentence: str, material: Material, writer: NoteWriter, checkers: _Checkers
) -> CheckedSentence:
    """One recording must support the whole sentence, so that none joins one's subject to another's figure."""
    remaining = material.sources
    for _ in range(MAX_RECORDINGS_TRIED):
        closest = writer.checker.closest_source(sentence, remaining)
        sources = material.same_recording(closest)
        for checker in checkers(material.excerpt_of(closest)):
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
    if excerpt.lacks_noun_of(question):
        return []
    nearby = [source for source in candidates if material.excerpt_of(source) is excerpt]
    statements = []
    for source in sorted(writer.checker.closest_sources(sentence, nearby)[:MAX_QUOTES], key=material.sources.index):
        (citation,) = material.cite(sentence, [source])
        is_named = source.speaker and mentions(sentence, source.speaker)
        text = f"{source.speaker}: {citation.quote}" if is_named else citation.quote
        statements.append(Statement(text=text, citations=[citation]))
    return statements
