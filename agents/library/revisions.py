"""Has a language model turn a reader's follow-up into changes to a guide."""

from collections.abc import Mapping

from pydantic import Field

from agents.llm.chunking import PromptLine, format_lines, truncate
from agents.llm.context import LLMContext
from agents.llm.verification import OneLineText
from agents.text.terms import all_terms, query_terms
from inference.llm.endpoint import estimate_tokens
from inference.llm.structured import ReplyId, ReplyRejected, ReplySchema, StructuredRequest

_REVISE_PROMPT = (
    "Line q is a reader's request to change a guide, whose rows (r) and sections (n) follow. Give the ids of the "
    "parts to drop; the subjects to leave out everywhere, in the reader's words; and the subjects to add a section "
    "on. Leave a list empty unless the reader asks for it."
)

# However many parts a guide has, each label may take this many tokens.
MIN_LABEL_TOKENS = 8


# The schema has no docstring, because pydantic would send it to the model.
class RevisionReply(ReplySchema):
    drop: list[ReplyId] = Field(max_length=60)
    leave_out: list[OneLineText] = Field(max_length=5)
    add: list[OneLineText] = Field(max_length=3)


def plan_revision(follow_up: str, labels: Mapping[str, str], context: LLMContext) -> RevisionReply | None:
    """Have the model turn a follow-up into changes to a guide. Return None if no reply passed the checks.

    `labels` maps the id of each row and section to its label or title.
    """
    assert context.writer
    tokens_left = context.writer.max_content_tokens - estimate_tokens(follow_up)
    label_tokens = max(tokens_left // max(len(labels), 1), MIN_LABEL_TOKENS)
    lines = [PromptLine("q", follow_up)]
    lines += [PromptLine(part_id, truncate(label, label_tokens)) for part_id, label in labels.items()]

    def check(reply: RevisionReply) -> None:
        if unknown := set(reply.drop) - labels.keys():
            raise ReplyRejected(f"There is no part {min(unknown)}.")
        for subject in (*reply.leave_out, *reply.add):
            subject_terms = query_terms(subject).keys()
            if not subject_terms or not subject_terms <= all_terms(follow_up).keys():
                raise ReplyRejected(f'"{subject[:60]}" must use only words from line q.')

    instructions = context.instructions(_REVISE_PROMPT, '{"drop": [ids], "leave_out": ["..."], "add": ["..."]}')
    (reply,) = context.writer.ask([StructuredRequest(instructions, format_lines(lines), RevisionReply, check)])
    return reply
