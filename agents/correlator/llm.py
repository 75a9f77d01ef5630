"""The correlator's work with models: an entailment model judges, and an endpoint may give a second opinion."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import Literal, NamedTuple

from pydantic import Field

from agents.base import Findings
from agents.correlator.comparison import compare
from agents.correlator.entailment_judge import EntailmentJudge
from agents.correlator.slide import Slide, read_slides
from agents.llm.chunking import PromptLine, chunk_lines, format_lines, truncate
from agents.llm.context import LLMContext
from agents.text.misheard import easily_confused, mishears_word
from agents.text.quantities import find_quantities
from domain.errors import Outage
from domain.report import Correlation, Frame, Notice
from domain.text import digits
from inference.llm.structured import ReplyId, ReplyRejected, ReplySchema, StructuredRequest

PAIRS_PROMPT = (
    "Each line pairs a slide's line with what the speaker said. Answer `conflict` if the speaker states another value "
    "or fact for the very same thing, `different` if the speech is about something else (another item, a part, the "
    "past, a supposition), and `unsure` otherwise."
)
PAIRS_FORMAT = '{"pairs": [{"id": "p1", "verdict": "conflict"}]}'

CONTROL_TOKENS = 150  # This much of each request is kept free for the control pairs.
MAX_CHUNK_TOKENS = 2000  # The real pairs of one request have at most this many tokens.
MAX_SPEECH_TOKENS = 120  # Each spoken sentence is cut to this length.
MIN_CONFIDENCE = 0.3  # A doubtful pair with a lower confidence was badly read or heard, which the model cannot judge.
CONFIRMED_CONFIDENCE_FACTOR = 1.5  # Scales the confidence of a doubtful pair that the model calls a conflict.
DENIED_CONFIDENCE_FACTOR = 0.5  # Scales the confidence of a conflict that the model denies.


class _ControlPair(NamedTuple):
    """A pair whose correct verdict is known."""

    shown: str
    said: str
    verdict: str


# These surround the real pairs in each request. A model that gets one of them wrong is not trusted with the others.
LEADING_CONTROLS = (
    _ControlPair("Ferry crossing: 25 minutes", "Parking at the harbour is free for 90 minutes.", "different"),
    _ControlPair("Hall capacity: 320 seats", "There is room in the hall for 450 people to sit.", "conflict"),
)
TRAILING_CONTROL = _ControlPair("Rent: 900 euros", "Back when we moved in, the rent was 650 euros.", "different")


class PairVerdict(ReplySchema):
    """The model's opinion on one pair of a screen line and a spoken sentence."""

    id: ReplyId
    verdict: Literal["conflict", "different", "unsure"]


class PairsReply(ReplySchema):
    pairs: list[PairVerdict] = Field(max_length=60)


def compare_with_models(earlier: Findings, local: Findings, llm: LLMContext) -> Findings:
    """Compare the slides with the speech again, with the models that are at hand."""
    return _ask_second_opinion(_compare_by_entailment(local, llm), llm)


def _compare_by_entailment(local: Findings, llm: LLMContext) -> Findings:
    if not llm.evidence.segments or not any(frame.kind == "slide" and frame.text for frame in llm.evidence.frames):
        return local
    try:
        model = llm.load_entailment()
    except Outage as outage:
        message = f"Only the figures on the slides were compared with the speech, and not their words. {outage}"
        llm.warn(Notice(code="checks_weaker", message=message))
        return local
    slides = list(read_slides(llm.evidence, llm.embedder))

    def with_progress() -> Iterator[Slide]:
        for index, slide in enumerate(slides):
            llm.progress(index / len(slides), "Comparing the slides with the speech")
            yield slide

    return Findings(correlations=compare(with_progress(), EntailmentJudge(model.infer)))


def _ask_second_opinion(local: Findings, llm: LLMContext) -> Findings:
    """Ask the model about each conflict and doubtful pair, and return the correlations with its verdicts applied."""
    if not llm.writer:
        return local
    frames = {frame.id: frame for frame in llm.evidence.frames}
    previous_text = {segment.id: previous.text for previous, segment in pairwise(llm.evidence.segments)}
    lines = []  # The id of each line is the index of its correlation.
    for index, pair in enumerate(local.correlations):
        if pair.kind == "conflict" or (pair.kind == "doubtful" and not _may_be_misheard(pair, llm)):
            shown = f"{frames[pair.evidence[0]].title}: {pair.shown}"
            said_before = previous_text.get(pair.evidence[-1], "")
            lines.append(PromptLine(str(index), _format_pair(shown, pair.said or "", said_before)))

    chunks = chunk_lines(lines, min(llm.writer.max_content_tokens - CONTROL_TOKENS, MAX_CHUNK_TOKENS))
    replies = llm.writer.ask([_build_request(chunk, llm) for chunk in chunks])
    verdicts: dict[int, str] = {}
    for chunk, reply in zip(chunks, replies, strict=True):
        if reply:
            verdict_by_id = {pair.id: pair.verdict for pair in reply.pairs}
            for number, line in enumerate(chunk, start=len(LEADING_CONTROLS) + 1):
                verdicts[int(line.id)] = verdict_by_id[f"p{number}"]

    settled = [_apply_verdict(pair, verdicts.get(index), frames) for index, pair in enumerate(local.correlations)]
    return Findings(correlations=sorted(settled, key=lambda correlation: correlation.start))


def _format_pair(shown: str, said: str, said_before: str = "") -> str:
    return f"Slide: {shown} Speaker: {truncate(said_before, MAX_SPEECH_TOKENS)} {truncate(said, MAX_SPEECH_TOKENS)}"


def _may_be_misheard(pair: Correlation, llm: LLMContext) -> bool:
    """Return whether the difference may come from an error of the speech recognition or the OCR."""
    if pair.confidence < MIN_CONFIDENCE or mishears_word(pair.said or "", pair.shown or "", llm.evidence.language):
        return True
    shown_quantities = list(find_quantities(pair.shown or "", llm.evidence.language))
    said_quantities = list(find_quantities(pair.said or "", llm.evidence.language))
    return any(easily_confused(shown, said) for shown in shown_quantities for said in said_quantities)


def _build_request(chunk: Sequence[PromptLine], llm: LLMContext) -> StructuredRequest[PairsReply]:
    """Build the request for these pairs and the controls, which are numbered together from p1."""
    pairs: list[_ControlPair | PromptLine] = [*LEADING_CONTROLS, *chunk, TRAILING_CONTROL]
    lines = []
    expected: dict[str, str | None] = {}
    for number, pair in enumerate(pairs, start=1):
        pair_id = f"p{number}"
        if isinstance(pair, _ControlPair):
            lines.append(PromptLine(pair_id, _format_pair(pair.shown, pair.said)))
            expected[pair_id] = pair.verdict
        else:
            lines.append(PromptLine(pair_id, pair.text))
            expected[pair_id] = None
    return StructuredRequest(
        instructions=llm.instructions(PAIRS_PROMPT, PAIRS_FORMAT),
        content=format_lines(lines),
        schema=PairsReply,
        check=partial(_check_verdicts, expected),
        max_tries=1,  # With more tries, a model could pass the controls by guessing.
    )


def _check_verdicts(expected: Mapping[str, str | None], reply: PairsReply) -> None:
    """Check that each pair has a verdict, and each control the right one. `expected` has None for a real pair."""
    if sorted(pair.id for pair in reply.pairs) != sorted(expected):
        raise ReplyRejected(f"Give one verdict for each of {', '.join(expected)}.")
    if any(expected[pair.id] not in (None, pair.verdict) for pair in reply.pairs):
        raise ReplyRejected("A pair with a known answer was judged wrongly.")


def _apply_verdict(pair: Correlation, verdict: str | None, frames: Mapping[str, Frame]) -> Correlation:
    """Move a pair by at most one step between `conflict`, `doubtful` and `shown_only`.

    A conflict that the model denies therefore stays in the report, as doubtful.
    """
    if pair.kind == "doubtful" and verdict == "conflict":
        confidence = round(CONFIRMED_CONFIDENCE_FACTOR * pair.confidence, 3)
        return pair.model_copy(update={"kind": "conflict", "confidence": confidence})
    if pair.kind == "conflict" and verdict == "different":
        confidence = round(DENIED_CONFIDENCE_FACTOR * pair.confidence, 3)
        return pair.model_copy(update={"kind": "doubtful", "confidence": confidence})
    # A line's figure that nobody disputes is unspoken. A line of words, or a table's row, may have been said.
    is_unspoken = digits(pair.shown or "") and " | " not in (pair.shown or "")
    if pair.kind == "doubtful" and verdict == "different" and is_unspoken:
        frame = frames[pair.evidence[0]]
        return pair.model_copy(
            update={
                "kind": "shown_only",
                "confidence": frame.confidence or 1,
                "start": frame.start,
                "end": frame.end,
                "said": None,
                "evidence": [frame.id],
            }
        )
    return pair
