"""Working out what a question means in the light of the questions and the answer before it."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from agents.llm.context import PROMPT_INJECTION_GUARD, LLMContext
from agents.llm.plain_text import tagged
from agents.text.languages.english.questions import (
    ELLIPSIS,
    HOW_MUCH,
    OVERVIEW,
    REFERS_BACK,
    WH_QUESTION,
    units_of_kind,
)
from agents.text.terms import all_terms, content_terms, index_terms
from domain.text import one_line
from inference.llm.structured import TextRequest

# At most this many characters of the earlier questions, and as many of the answer, are carried along.
MAX_CONTEXT_LENGTH = 300
# A follow-up that refers back, and has no more content words than this, takes its subject from the last answer.
MAX_DEPENDENT_TERMS = 1
# A reworded question may have this many content words that the conversation lacks.
MAX_NEW_TERMS = 2

REWORD = (
    "Rewrite the last question so that it can be understood without the conversation. Keep its words, but replace "
    'words such as it, that or there by what they stand for. For example, after "The tower is in Pisa.", "Who built '
    'it?" becomes "Who built the tower in Pisa?" If it is clear already, repeat it. Write only the question.'
)
_REWORD_TOKENS = 60


class ResolvedQuestion(NamedTuple):
    """A question in the form that is searched for. Threads store it as a list, so the order of fields is fixed."""

    query: str
    context: str = ""
    """The text of earlier questions, which may say what a word such as "it" refers to."""
    jobs: Sequence[str] = ()
    """The ids of the jobs that the question is about. It is empty if the question is about all of them."""
    subject: str = ""
    """The last question and its answer, if this question names no subject of its own."""

    @property
    def with_subject(self) -> str:
        return f"{self.query} {self.subject}".strip()


def wants_overview(question: str) -> bool:
    """Tell whether a question asks for a summary and names no subject."""
    return bool(OVERVIEW.search(question)) and not content_terms(OVERVIEW.sub("", question))


def resolve_question(
    question: str, previous: ResolvedQuestion, answer: str, job_names: Mapping[str, str]
) -> ResolvedQuestion:
    """Complete a follow-up from the previous question and its answer, without a language model.

    A question with no content words, such as "Why?", is put to the answer. "What about X?" puts the previous
    question to the recording named X or, if there is none, asks the same kind of question about X.
    """
    if wants_overview(question):
        return ResolvedQuestion(question)
    context = f"{previous.query} {previous.context}"[:MAX_CONTEXT_LENGTH]
    last_turn = f"{previous.query} {answer[:MAX_CONTEXT_LENGTH]}"
    rest = ELLIPSIS.sub("", question, count=1)
    terms = content_terms(rest).keys()
    if not terms and not WH_QUESTION.search(rest):
        return previous
    if not terms:
        claim = re.split(r"(?<=[.!?]) ", answer or previous.query)[0][:MAX_CONTEXT_LENGTH]
        return ResolvedQuestion(f"{claim.rstrip('.!?')}. {rest.strip()}", context, previous.jobs)
    if rest == question:
        if REFERS_BACK.search(question) and len(terms) <= MAX_DEPENDENT_TERMS:
            return ResolvedQuestion(question, context, previous.jobs, last_turn)
        return ResolvedQuestion(question, context)

    named_jobs = [job_id for job_id, name in job_names.items() if terms <= set(index_terms(name))]
    if 0 < len(named_jobs) < len(job_names):
        return previous._replace(jobs=named_jobs)
    how_much = HOW_MUCH.search(previous.query)
    names_quantity = any(map(units_of_kind, content_terms(rest).values()))
    opening = how_much[0] if how_much and not names_quantity else "What about"
    return ResolvedQuestion(f"{opening} {rest.strip()}", context)


def reword_question(earlier: Sequence[str], answer: str, question: str, llm: LLMContext) -> str | None:
    """Have the model reword a follow-up so that it stands alone.

    Return None if its wording loses a content word or the question word, or brings in a subject of its own.
    """
    assert llm.writer
    lines = [*(f"Question: {text}" for text in earlier), f"Answer: {answer[:MAX_CONTEXT_LENGTH] or 'None'}"]
    conversation = "\n".join([*lines, f"Last question: {question}"])
    material = tagged(conversation, "conversation")
    request = TextRequest(PROMPT_INJECTION_GUARD, material, REWORD, _REWORD_TOKENS)
    (reply,) = llm.writer.generate([request], "Reading the question", llm.progress)
    reworded = one_line(reply.partition("\n")[0]).strip('"“”*')
    new_terms = content_terms(reworded).keys() - all_terms(conversation).keys()
    own_words = {*content_terms(question), *all_terms(" ".join(WH_QUESTION.findall(ELLIPSIS.sub("", question))))}
    keeps_words = own_words <= all_terms(reworded).keys()
    return reworded if content_terms(reworded) and keeps_words and len(new_terms) <= MAX_NEW_TERMS else None
