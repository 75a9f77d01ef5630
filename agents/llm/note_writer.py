"""The writer and the fact checker of one recording, with the steps that notes and answers share."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Any, Generic, TypeVar

from agents.llm.attribution import find_opening_speaker, mentions
from agents.llm.context import LLMContext
from agents.llm.fact_check import MIN_ENTAILMENT, MIN_ENTAILMENT_MULTILINGUAL, CheckedSentence, FactChecker
from agents.llm.plain_text import read_sentences
from agents.llm.sources import Source
from agents.llm.verification import is_in_output_language
from agents.text.languages import rules_for
from agents.text.tokens import is_content
from domain.errors import Outage
from domain.protocols import sub_progress
from domain.report import Notice
from inference.entailment import EntailmentModel
from inference.llm.structured import StructuredClient, TextRequest

SUBJECT_WORDS = 8  # So many of the most frequent nouns count as the subject of the whole recording.
MIN_TASK_ENTAILMENT = 0.5  # A task is an order and not a statement, so the entailment model is seldom sure of it.

T = TypeVar("T")


@dataclass
class Assignment(Generic[T]):
    """Requests for the writer, and what is made of its replies."""

    requests: Sequence[TextRequest]
    read: Callable[[Sequence[str]], T]
    replies: Sequence[str] = ()

    def result(self) -> T:
        """Check the replies, which `NoteWriter.ask_together` has fetched."""
        return self.read(self.replies)


@dataclass
class NoteWriter:
    llm: LLMContext
    client: StructuredClient
    failed_sources: set[str] = field(default_factory=set)
    """The ids of the sources from which the writer made a sentence that did not pass."""

    def ask(self, requests: Sequence[TextRequest], activity: str, start: float, end: float) -> list[str]:
        """Return the writer's replies. `start` and `end` are the shares of the agent's progress that this spans."""
        return self.client.generate(requests, activity, sub_progress(self.llm.progress, start, end))

    def ask_together(self, assignments: Sequence[Assignment[Any]], activity: str, start: float, end: float) -> None:
        """Fetch the replies to several assignments at once. A model writes many replies almost as fast as one.

        Put the longest replies first, so that they are written while the other requests are being read.
        """
        replies = iter(self.ask([request for own in assignments for request in own.requests], activity, start, end))
        for assignment in assignments:
            assignment.replies = list(islice(replies, len(assignment.requests)))

    def checked_sentences(self, reply: str, sources: Sequence[Source]) -> list[CheckedSentence]:
        """Return those sentences of a reply that the sources support, each cut back to its supported clauses.

        Each is first freed of its ties to the sentence before.
        """
        sentences = rules_for(self.llm.language).make_standalone(self.read(reply, sources))
        return self._keep_supported(sentences, sources, lambda sentence: self._check_with_speaker(sentence, sources))

    def checked_summary(self, reply: str, notes: Sequence[Source]) -> list[CheckedSentence]:
        """Do the same for a summary. Notes name their own subjects, so it may not bring in the recording's."""
        checker = replace(self.checker, subject="")
        return self._keep_supported(self.read(reply, notes), notes, lambda sentence: checker.check(sentence, notes))

    def read(self, reply: str, sources: Sequence[Source]) -> list[str]:
        """Return the sentences of a reply, or none if it is in the wrong language."""
        for speaker in {source.speaker for source in sources if source.speaker}:  # The writer may copy a line's label.
            reply = re.sub(rf"(?m)^([\W\d]*){re.escape(speaker)}: ", r"\1", reply)
        sentences = read_sentences(reply, self.llm.language)
        if not is_in_output_language(sentences, self.llm):
            self.client.count_rejection("It is not in the language that was asked for.")
            return []
        return sentences

    def _keep_supported(
        self, sentences: Sequence[str], sources: Sequence[Source], check: Callable[[str], CheckedSentence]
    ) -> list[CheckedSentence]:
        passed = []
        for sentence in sentences:
            self.llm.progress(0, "Checking the notes")
            checked = check(sentence)
            if checked.text:
                passed.append(checked)
            else:
                self.client.count_rejection(f'"{sentence[:80]}" {checked.problem}.')
                self.failed_sources.add(self.checker.closest_source(sentence, sources).id)
        return passed

    def checked_task(self, reply: str, source: Source) -> str | None:
        """Return the first sentence of a reply, as far as it is the task that the source names."""
        checker = replace(self.checker, min_entailment=MIN_TASK_ENTAILMENT)
        for sentence in read_sentences(reply, self.llm.language)[:1]:
            checked = checker.check(sentence, [source._replace(speaker=None)])
            if checked.text:
                return checked.text
            self.client.count_rejection(f'"{sentence[:80]}" {checked.problem}.')
        return None

    def _check_with_speaker(self, sentence: str, sources: Sequence[Source]) -> CheckedSentence:
        """Check a sentence. If it names nobody, or reports a remark as that of another, name the remark's speaker."""
        rules = rules_for(self.llm.language)
        source = self.checker.closest_source(sentence, sources)
        if source.speaker:
            sentence = rules.name_speaker(sentence, source.speaker, source.text)
        checked = self.checker.check(sentence, sources)
        if not checked.text and (opening := find_opening_speaker(sentence, sources)):
            predicate = sentence[opening.end() :]
            speaker = self.checker.closest_source(predicate, sources).speaker
            if speaker and not mentions(sentence, speaker) and rules.reports_speech(predicate):
                return self.checker.check(speaker + predicate, sources)
        return checked

    def entails(self, text: str, statement: str) -> float:
        """Return the probability that a text entails a statement, which is how notes are classified without rules."""
        return self.checker.entailment.infer(text, statement).entailment if self.checker.entailment else 0

    @cached_property
    def checker(self) -> FactChecker:
        """It loads at first use, so that its model is not downloaded for a writer that turns out to be unavailable."""
        return load_checker(self.llm)


def load_checker(llm: LLMContext) -> FactChecker:
    """Build the recording's fact checker, and warn if its checks are weaker than those of English notes."""
    entailment: EntailmentModel | None = None
    try:
        entailment = llm.load_entailment()
    except Outage as outage:
        message = f"The sentences were checked only for their figures, names and likeness to the recording. {outage}"
        llm.warn(Notice(code="checks_weaker", message=message))
    is_multilingual = llm.translates or not rules_for(llm.language).checks_names
    if entailment and is_multilingual:
        message = (
            "The sentences were checked with a multilingual model, which misses more errors. Names were not checked."
        )
        llm.warn(Notice(code="checks_weaker", message=message))
    min_entailment = MIN_ENTAILMENT_MULTILINGUAL if is_multilingual else MIN_ENTAILMENT
    return FactChecker(llm, entailment, _find_subject(llm), min_entailment)


def _find_subject(llm: LLMContext) -> str:
    language = llm.evidence.language
    words = (word.strip(".,;:?!").casefold() for segment in llm.evidence.segments for word in segment.text.split())
    counts = Counter(word for word in words if word.isalpha() and len(word) > 3 and is_content(word, language))
    frequent = [word for word, count in counts.most_common(4 * SUBJECT_WORDS) if count > 2]
    nouns = [word for word in frequent if rules_for(language).word_roles([word]) == ["noun"]]
    return " ".join(nouns[:SUBJECT_WORDS])
