"""A meeting's action items. The entailment model finds the sentences, code finds owner and deadline, and the writer
only words the task. Asked to find tasks itself, a small model hands one to everybody who has spoken. If its
wording fails the checks, the sentence is quoted, so that nobody's task is lost.
"""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from agents.llm import plain_text
from agents.llm.note_writer import Assignment, NoteWriter
from agents.llm.sources import Source
from agents.synthesizer.writer import prompts
from agents.synthesizer.writer.note import WrittenNote
from agents.synthesizer.writer.passages import ChapterPassage
from agents.text.languages import rules_for
from agents.text.sentences import capitalize, ensure_full_stop
from agents.text.tokens import stems

REQUEST = "You are given a task."
ADDRESSED = "{name} is asked to do something."
IS_PERSON = "{name} is a person."
TURN_TAKING = "The speaker asks someone to speak or to give a presentation."
OWN_PLAN = "I am going to do something."
MIN_PROBABILITY = 0.85  # A sentence counts as entailing a statement from this probability on, except for these two.
MIN_OWN_PLAN_PROBABILITY = 0.6
MIN_PERSON_PROBABILITY = 0.05  # The name of a firm or a currency gets less than 0.01.
MIN_CONTENT_WORDS = 2  # With fewer, as in "I'll check that", a sentence names no task.
# Most requests and promises are carried out on the spot. One counts if it names its owner or a deadline, if it is a
# promise made in this last share of the meeting, or if it closely follows a request of the same speaker that counts.
WRAP_UP_SHARE = 0.1
MAX_SENTENCES_APART = 2


class _Candidate(NamedTuple):
    passage: ChapterPassage
    position: int
    owner: str | None
    due: str | None

    @property
    def source(self) -> Source:
        return self.passage.sources[self.position]


def write_actions(passages: Sequence[ChapterPassage], writer: NoteWriter) -> Assignment[list[WrittenNote]]:
    llm = writer.llm
    speakers = sorted({segment.speaker for segment in llm.evidence.segments if segment.speaker})
    candidates = [candidate for passage in passages for candidate in _find_candidates(passage, speakers, writer)]
    requests = [plain_text.build_request(c.source.text, prompts.TASK, prompts.SENTENCE_TOKENS, llm) for c in candidates]
    return Assignment(requests, partial(_read_tasks, candidates, writer))


def _read_tasks(candidates: Sequence[_Candidate], writer: NoteWriter, replies: Sequence[str]) -> list[WrittenNote]:
    notes = []
    for candidate, reply in zip(candidates, replies, strict=True):
        task = writer.checked_task(reply, candidate.source)
        # Without an owner or a deadline, only its wording shows that this is a task.
        if candidate.owner or candidate.due or (task and rules_for(writer.llm.language).may_be_task(task)):
            text = task or ensure_full_stop(candidate.source.text)
            topic = candidate.passage.chapter.topic
            notes.append(
                WrittenNote(
                    "action", text, [candidate.source], topic, candidate.owner, candidate.due, is_quote=not task
                )
            )
    return notes


def _find_candidates(passage: ChapterPassage, speakers: Sequence[str], writer: NoteWriter) -> Iterator[_Candidate]:
    language = writer.llm.evidence.language
    wrap_up = writer.llm.evidence.duration - WRAP_UP_SHARE * writer.llm.evidence.length
    assignment: Source | None = None
    for position, source in enumerate(passage.sources):
        if source.is_screen or len(stems(source.text, language)) < MIN_CONTENT_WORDS:
            continue
        writer.llm.progress(0, "Finding the actions")
        due = rules_for(language).find_deadline(source.text)
        owner = _find_addressee(source, speakers, writer)
        recent = passage.sources[max(position - MAX_SENTENCES_APART, 0) : position]
        follows_assignment = assignment and assignment in recent and assignment.speaker == source.speaker
        if not owner and (due or source.time >= wrap_up) and _is_promise(source.text, writer):
            yield _Candidate(passage, position, source.speaker, due)
        elif (owner or due or follows_assignment) and _is_request(source.text, writer):
            assignment = source
            yield _Candidate(passage, position, owner, due)


def _is_promise(sentence: str, writer: NoteWriter) -> bool:
    may_be = rules_for(writer.llm.evidence.language).may_be_promise(sentence)
    return may_be and writer.entails(sentence, OWN_PLAN) >= MIN_OWN_PLAN_PROBABILITY


def _is_request(sentence: str, writer: NoteWriter) -> bool:
    return (
        writer.entails(sentence, REQUEST) >= MIN_PROBABILITY
        and writer.entails(sentence, TURN_TAKING) < MIN_PROBABILITY
        and writer.entails(sentence, OWN_PLAN) < MIN_OWN_PLAN_PROBABILITY
    )


def _find_addressee(source: Source, speakers: Sequence[str], writer: NoteWriter) -> str | None:
    """Return the other speaker, or else the person with another name, whom a sentence asks to do something."""
    names = {}
    first_names = [speaker.split()[0] for speaker in speakers]
    for speaker, first_name in zip(speakers, first_names, strict=True):
        short = first_name if first_names.count(first_name) == 1 else speaker
        called = rf"(?<!\w)(?:(?i:{re.escape(speaker)})|{re.escape(short)})(?!\w)"
        if speaker != source.speaker and (match := re.search(called, source.text)):
            names[capitalize(match[0])] = speaker
    for name in rules_for(writer.llm.evidence.language).find_personal_names(source.text):
        if writer.entails(source.text, IS_PERSON.format(name=name)) >= MIN_PERSON_PROBABILITY:
            names.setdefault(name, name)
    asked = (name for name in names if writer.entails(source.text, ADDRESSED.format(name=name)) >= MIN_PROBABILITY)
    return names.get(next(asked, ""))
