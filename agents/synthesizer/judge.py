"""The judge, which scores a draft of the notes against the constitution, and the editor, which fixes its faults."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from statistics import fmean, median
from typing import NamedTuple

from pydantic import Field

from agents.base import Findings, Verdict
from agents.llm import plain_text
from agents.llm.chunking import (
    PromptLine,
    chunk_lines,
    format_lines,
    mask_misheard_numbers,
    screen_text,
    truncate,
)
from agents.llm.context import LLMContext
from agents.llm.note_writer import NoteWriter
from agents.llm.sources import Source, format_sources
from agents.llm.verification import (
    OneLineText,
    find_unsupported_number,
    word_overlap,
)
from agents.synthesizer.writer import prompts
from agents.synthesizer.writer.local_notes import VERBATIM_KINDS
from domain.spans import Timeline
from inference.llm.endpoint import estimate_tokens
from inference.llm.structured import ReplyId, ReplyRejected, ReplySchema, StructuredClient, StructuredRequest

JUDGE_PROMPT = (
    "The lines are notes on a recording. Score them as a whole against each rule, from 1 (broken throughout) to 5 "
    "(kept throughout). Name at most 3 notes that break a rule, and say how.\n{rules}"
)
JUDGE_FORMAT = '{"scores": [{"rule": "name", "score": 5}], "faults": [{"id": "...", "problem": "..."}]}'
EDITOR_PROMPT = (
    "A note on this transcript reads: {note}\nIts problem: {problem}\nWrite the note again without that problem. Keep "
    "its figures, and use only what was said. Write only the note."
)

PASSING_SCORE = 4  # A draft is approved if every chunk of it scores at least this on every rule.
MAX_FAULTS_PER_CHUNK = 3  # Any further faults that the judge names are ignored.
RESERVED_RULE_TOKENS = 200  # The allowance for instructions covers rules this long. Longer ones shrink the chunks.
MAX_PROBLEM_TOKENS = 60  # The judge's description of a fault is cut to this length.
MAX_EVIDENCE_TOKENS = 500  # The evidence that the editor sees for one note is cut to this length.
DUPLICATE_OVERLAP = 0.7  # The editor may remove a note only if another text has this share of its content words.
SUMMARY_ID = "summary"  # The id of the overall summary in a prompt. Topics keep their ids, and notes are n1, n2...
UNEDITABLE_KINDS = (
    *VERBATIM_KINDS,
    "watch",
    "picture",
    "quote",
    "figures",
    "list",
)  # These are neither judged nor edited.


class RuleScore(ReplySchema):
    rule: str
    score: int


class NoteFault(ReplySchema):
    id: ReplyId
    problem: OneLineText


class ScoresReply(ReplySchema):
    scores: list[RuleScore] = Field(max_length=10)
    faults: list[NoteFault] = Field(max_length=10)


class _EditableText(NamedTuple):
    text: str
    evidence: list[str]


def judge_notes(draft: Findings, llm: LLMContext) -> Verdict:
    """Return the jury's verdict. Approval takes a majority, and so does a fault. The scores are the medians."""
    verdicts = [_ask_judge(judge, draft, llm) for judge in llm.judges]
    majority = len(verdicts) // 2 + 1
    votes = Counter(text_id for verdict in verdicts for text_id in verdict.faults)
    problems = {text_id: problem for verdict in verdicts for text_id, problem in verdict.faults.items()}
    return Verdict(
        scores={rule: median(verdict.scores[rule] for verdict in verdicts) for rule in llm.constitution.rules},
        approved=sum(verdict.approved for verdict in verdicts) >= majority,
        faults={text_id: problem for text_id, problem in problems.items() if votes[text_id] >= majority},
    )


def _ask_judge(judge: StructuredClient, draft: Findings, llm: LLMContext) -> Verdict:
    """Score the draft against each rule, one chunk at a time. A chunk without a readable reply scores 0 on all."""
    rules = llm.constitution.rules
    rules_text = "\n".join(f"{name}: {rule}" for name, rule in rules.items())
    instructions = llm.instructions(JUDGE_PROMPT.format(rules=rules_text), JUDGE_FORMAT)
    lines = [PromptLine(text_id, item.text) for text_id, item in _editable_texts(draft).items()]
    extra_rule_tokens = max(estimate_tokens(rules_text) - RESERVED_RULE_TOKENS, 0)
    chunks = chunk_lines(lines, judge.max_content_tokens - extra_rule_tokens)
    check = partial(_check_scores, list(rules))
    requests = [
        StructuredRequest(instructions, format_lines(chunk), ScoresReply, check, max_tries=1) for chunk in chunks
    ]

    chunk_scores: list[dict[str, int]] = []
    faults = {}
    for chunk, reply in zip(chunks, judge.ask(requests), strict=True):
        if reply is None:
            chunk_scores.append(dict.fromkeys(rules, 0))
            continue
        scores = {entry.rule: entry.score for entry in reply.scores if entry.rule in rules}
        chunk_scores.append(scores)
        if min(scores.values()) < PASSING_SCORE:
            chunk_ids = {line.id for line in chunk}
            for fault in reply.faults[:MAX_FAULTS_PER_CHUNK]:
                if fault.id in chunk_ids:
                    faults[fault.id] = truncate(fault.problem, MAX_PROBLEM_TOKENS)

    mean_scores = {name: round(fmean([scores[name] for scores in chunk_scores] or [0]), 2) for name in rules}
    lowest_score = min((min(scores.values()) for scores in chunk_scores), default=0)
    return Verdict(scores=mean_scores, approved=lowest_score >= PASSING_SCORE, faults=faults)


def edit_notes(draft: Findings, verdict: Verdict, llm: LLMContext) -> Findings:
    """Remove the faulted notes that are repeats, and have the writer rewrite each other faulted text alone.

    A new wording is taken if it passes the same checks as the first, and keeps every figure.
    """
    assert llm.writer
    writer = NoteWriter(llm, llm.writer)
    editable = _editable_texts(draft)
    new_texts = {}
    unfaulted = [item.text for text_id, item in editable.items() if text_id not in verdict.faults]
    for text_id in verdict.faults:
        if text_id.startswith("n") and any(_repeats(editable[text_id].text, other, llm) for other in unfaulted):
            new_texts[text_id] = ""

    to_rewrite = [text_id for text_id in verdict.faults if text_id not in new_texts]
    sources = _look_up_evidence({text_id: editable[text_id].evidence for text_id in to_rewrite}, llm)
    requests = []
    for text_id in to_rewrite:
        question = EDITOR_PROMPT.format(note=editable[text_id].text, problem=verdict.faults[text_id])
        evidence = truncate(format_sources(sources[text_id]), MAX_EVIDENCE_TOKENS)
        requests.append(plain_text.build_request(evidence, question, prompts.NOTES_TOKENS, llm))
    for text_id, reply in zip(to_rewrite, writer.ask(requests, "Editing the notes", 0, 0), strict=True):
        sentences = writer.checked_sentences(reply, sources[text_id])
        text = " ".join(sentence.text for sentence in sentences)
        is_whole = len(sentences) == len(plain_text.read_sentences(reply, llm.language))
        if text and is_whole and not find_unsupported_number(editable[text_id].text, text, llm):
            new_texts[text_id] = text
    return _apply_edits(draft, new_texts)


def _editable_texts(draft: Findings) -> dict[str, _EditableText]:
    """Return the summaries and notes that may be rewritten, by their id in a prompt and in reading order."""
    notes_by_topic: dict[str, dict[str, _EditableText]] = {topic.id: {} for topic in draft.topics}
    for number, insight in enumerate(draft.insights, start=1):
        if insight.kind not in UNEDITABLE_KINDS:
            notes_by_topic[insight.topic][f"n{number}"] = _EditableText(insight.text, insight.evidence)
    items = {SUMMARY_ID: _EditableText(draft.summary, draft.summary_evidence)}
    for topic in draft.topics:
        items[topic.id] = _EditableText(topic.summary, topic.evidence)
        items.update(notes_by_topic[topic.id])
    return {text_id: item for text_id, item in items.items() if item.text and item.evidence}


def _look_up_evidence(evidence_ids: Mapping[str, Sequence[str]], llm: LLMContext) -> dict[str, list[Source]]:
    """Replace the ids in each list with those frames and segments."""
    frames = {frame.id: frame for frame in llm.evidence.frames}
    segments = {segment.id: segment for segment in llm.evidence.segments}
    screen = Timeline(llm.evidence.frames)

    def look_up(source_id: str) -> Source:
        if frame := frames.get(source_id):
            return Source(frame.id, screen_text(frame), frame.start, is_screen=True)
        segment = segments[source_id]
        shown = screen.overlapping(segment.start, segment.end)
        text = mask_misheard_numbers(segment.text, shown, llm.evidence.language)
        return Source(segment.id, text, segment.start, segment.speaker)

    return {text_id: list(map(look_up, source_ids)) for text_id, source_ids in evidence_ids.items()}


def _apply_edits(draft: Findings, new_texts: Mapping[str, str]) -> Findings:
    insights = []
    for number, insight in enumerate(draft.insights, start=1):
        new_text = new_texts.get(f"n{number}")
        if new_text is None:
            insights.append(insight)
        elif new_text:  # An empty text removes the note.
            insights.append(insight.model_copy(update={"text": new_text, "written": True}))
    topics = [topic.model_copy(update={"summary": new_texts.get(topic.id, topic.summary)}) for topic in draft.topics]
    summary = new_texts.get(SUMMARY_ID, draft.summary)
    return draft.model_copy(update={"summary": summary, "topics": topics, "insights": insights})


def _check_scores(rules: Sequence[str], reply: ScoresReply) -> None:
    """Reject a reply that does not score each rule once. A small model may add a rule of its own, which is ignored."""
    entries = [entry for entry in reply.scores if entry.rule in rules]
    if sorted(entry.rule for entry in entries) != sorted(rules) or not all(1 <= entry.score <= 5 for entry in entries):
        raise ReplyRejected(f"The judge must score each of {', '.join(rules)} from 1 to 5.")


def _repeats(text: str, other: str, llm: LLMContext) -> bool:
    return word_overlap(text, other, llm) >= DUPLICATE_OVERLAP and not find_unsupported_number(text, other, llm)
