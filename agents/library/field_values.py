"""Turning a field of a user's schema into a question, and its checked answer into a value of the field's type.

The writer only shortens the answer. Code then finds the value in it, so a number or a word cannot be invented here.
"""

import re
from collections.abc import Sequence

from agents.llm.context import LLMContext
from agents.llm.note_writer import NoteWriter
from agents.llm.plain_text import build_request
from agents.text.languages.english.number_words import MINUS_SIGN
from agents.text.quantities import Quantity, find_quantities, locate_quantities
from agents.text.terms import all_terms, content_terms
from domain.extraction import MAX_LIST_ITEMS, Scalar, Schema
from domain.library import Statement
from domain.report import Report
from domain.text import comparison_key, one_line

VALUE = "Question: {question}\n{form} Write nothing else."
_FORMS = {
    "string": "Answer with only the name or the few words that it asks for.",
    "number": "Answer with only the number and its unit.",
    "integer": "Answer with only the number and its unit.",
    "boolean": "Answer with only yes or no.",
    "array": "List only the things that it asks for, with a semicolon between them.",
}
_REPLY_TOKENS = 60
# The answer must entail the question followed by the value with this probability.
MIN_ENTAILMENT = 0.5

_LIST_MARK = re.compile(r"^[-•] ")
_ENDS_IN_MINUS = re.compile(rf"(?i){MINUS_SIGN}$")


def question_for(path: Sequence[str], field: Schema) -> str:
    """Return the field's description if it is a question, and otherwise ask for it or for the field's name."""
    wording = one_line(field.description or field.title)
    if wording.endswith(("?", "？")):
        return wording
    wording = wording.rstrip(".") or " ".join(map(_words_of, path))
    if field.type == "boolean":
        return f"Is this true: {wording}?"
    wording = re.sub(r"(?i)^(?:the|an?) ", "", wording)
    return f"What {'are' if field.type == 'array' else 'is'} the {wording}?"


def read_value(
    question: str, name: str, field: Schema, answer: Statement, llm: LLMContext
) -> Scalar | list[str] | None:
    """Return the value that an answer gives, or None if it gives none that the field allows."""
    assert llm.writer
    writer = NoteWriter(llm, llm.writer)
    choices = (field.items or field).enum
    form = f"Answer with only {'those' if field.items else 'one'} of these: {'; '.join(choices)}." if choices else ""
    prompt = VALUE.format(question=question, form=form or _FORMS[field.type])
    request = build_request(answer.text, prompt, _REPLY_TOKENS, llm)._replace(is_choice=True)
    (reply,) = writer.ask([request], "Reading the answer", 0, 1)

    def follows(value: str) -> bool:
        if writer.checker.entailment is None:
            return True
        return writer.entails(answer.text, f"{question} {value}.") >= MIN_ENTAILMENT

    if field.type == "boolean":
        word = re.match(r"\W*(yes|no)\b", reply.lower())
        return word[1] == "yes" if word and follows(word[1].capitalize()) else None
    if field.type in ("number", "integer"):
        number = _read_number(reply, answer.text, _named_unit(name, question), llm.language)
        is_right = number is not None and field.allows(number) and (answer.written or follows(reply.strip(" .")))
        return number if is_right else None
    if field.items:
        parts = (_read_text(part, field.items, answer.text) for part in re.split(r"[;\n]", reply))
        items = list(dict.fromkeys(filter(None, parts)))[: min(field.max_items or MAX_LIST_ITEMS, MAX_LIST_ITEMS)]
        return items if items and (answer.written or follows(", ".join(items))) else None
    text = _read_text(reply.strip().partition("\n")[0], field, answer.text)
    return text if text and ((answer.written and not choices) or follows(text)) else None


def evidence_for(value: object, answer: Statement, report: Report) -> list[str]:
    """Return those of an answer's sources that hold the value, or all of them if none does by itself."""
    cited = list(dict.fromkeys(key for citation in answer.citations for key in citation.evidence))
    texts = {segment.id: segment.text for segment in report.transcript} | {own.id: own.text for own in report.frames}
    language = report.video.language

    def holds_value(text: str) -> bool:
        if isinstance(value, str | list):
            return bool(content_terms(str(value)).keys() & all_terms(text).keys())
        figures = list(find_quantities(answer.text, language))
        return any(said.matches(figure) for said in find_quantities(text, language) for figure in figures)

    return [key for key in cited if not isinstance(value, bool) and holds_value(texts.get(key, ""))] or cited


def _words_of(name: str) -> str:
    """Split `restMinutes` or `rest_minutes` into words."""
    return one_line(re.sub(r"[_-]+|(?<=[a-z])(?=[A-Z])", " ", name)).lower()


def _read_text(reply: str, field: Schema, answer: str) -> str | None:
    text = _LIST_MARK.sub("", one_line(reply)).strip(' *"“”').removesuffix(".")
    if field.enum:
        same = [choice for choice in field.enum if choice.casefold() == text.casefold()]
        alike = [choice for choice in field.enum if comparison_key(choice) == comparison_key(text)]
        text = (same or (alike if len(alike) == 1 else [""]))[0]
    elif not _words(text) <= _words(answer):
        return None
    return text if comparison_key(text) and field.allows(text) else None


def _words(text: str) -> set[str]:
    """Return the terms of a text, and any negation that it has. A reply may add other small words, such as `the`."""
    return {*content_terms(text), *re.findall(r"\b(?:not|no|never)\b", text.lower())}


def _read_number(reply: str, answer: str, wanted: Quantity | None, language: str | None) -> float | None:
    """Return the reply's figure as the answer has it, converted to the unit that is wanted."""
    text, in_answer = locate_quantities(answer, language)
    for replied in find_quantities(reply, language):
        for stated, start, _ in in_answer:
            is_same = stated.value == replied.value or (stated.measured and _base(stated) == _base(replied))
            sign = -1 if _ENDS_IN_MINUS.search(text[:start]) else 1
            if is_same and (value := _convert(sign * stated.value, stated, wanted)) is not None:
                value = round(value, 6)
                return int(value) if value == int(value) else value
    return None


def _base(quantity: Quantity) -> tuple[float, str]:
    return quantity.value * quantity.factor, quantity.unit


def _convert(value: float, stated: Quantity, wanted: Quantity | None) -> float | None:
    """Return a value in the wanted unit, or None if it measures something else."""
    if not wanted or not stated.measured:
        return value
    if stated.unit != wanted.unit:
        return None
    scales = (stated.temperature_scale, wanted.temperature_scale)
    if scales in (("C", "F"), ("F", "C")):
        return round(1.8 * value + 32 if scales[0] == "C" else (value - 32) / 1.8, 1)
    return value * stated.factor / wanted.factor


def _named_unit(name: str, question: str) -> Quantity | None:
    """Return the unit that ends a field's name or follows `in` or `many`, as in `rest minutes` or `in km/h`.

    In `hours per week`, the unit is the word before `per`.
    """
    words = _words_of(name).split()
    unit_at = words.index("per") - 1 if "per" in words else len(words) - 1 or 1
    phrases = [*re.findall(r"(?i)\b(?:in|many) (?=(.+))", question), " ".join(words[max(unit_at, 0) :])]
    units = (next(find_quantities(f"2 {phrase}", "en"), None) for phrase in phrases)
    return next((unit for unit in units if unit and unit.measured), None)
