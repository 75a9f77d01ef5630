"""The specialist for lectures: definitions, explanations, and questions with their answers."""

from collections.abc import Iterator
from itertools import pairwise

from agents.synthesizer.chapter import Chapter, Note, Sentence
from agents.text.languages import ENGLISH
from agents.text.languages.english import lecture_cues
from agents.text.tokens import stems

# The salience that a sentence gains as a definition.
DEFINITION_BONUS = 0.12
# The salience that a sentence gains as an explanation.
EXPLANATION_BONUS = 0.02
# The salience that an answer gains by being quoted with its question.
ANSWER_BONUS = 0.1
# A sentence answers the question before it only if they share this many stems.
MIN_ANSWER_STEMS = 2


def find_lecture_notes(chapter: Chapter) -> Iterator[Note]:
    """Yield a chapter's definitions and explanations, and then its answered questions."""
    for sentence in chapter.sentences:
        if ENGLISH.starts_with_anaphor(sentence.text) or sentence.text.endswith("?"):
            continue
        if lecture_cues.DEFINITION.search(sentence.text):
            yield sentence.note("definition", bonus=DEFINITION_BONUS)
        elif lecture_cues.EXPLANATION.search(sentence.text):
            yield sentence.note("explanation", bonus=EXPLANATION_BONUS)
    for question, answer in pairwise(chapter.sentences):
        if _is_answered(question, answer):
            text = f"{question.text} {answer.text}"
            sources = [*question.note("question").sources, *answer.note("question").sources]
            yield Note("question", text, sources, worth=answer.worth + ANSWER_BONUS)


def _is_answered(question: Sentence, answer: Sentence) -> bool:
    if not lecture_cues.QUESTION.match(question.text) or answer.text.endswith("?"):
        return False
    shared = stems(question.text, ENGLISH.language) & stems(answer.text, ENGLISH.language)
    return len(shared) >= MIN_ANSWER_STEMS
