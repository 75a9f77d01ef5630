"""The moment extractor's work with a model, which describes the frames that their own text does not explain."""

from collections.abc import Sequence
from functools import partial

from agents.base import Findings
from agents.llm.chunking import mask_misheard_numbers, screen_text, truncate
from agents.llm.context import LLMContext
from agents.llm.verification import (
    OneLineText,
    check_language,
    find_support_problem,
    find_unsupported_number,
    word_overlap,
)
from agents.text.slides import bullets, is_boilerplate, is_statement
from domain.report import Frame, Segment
from domain.spans import Timeline
from domain.text import word_count
from inference.llm.structured import ReplyRejected, ReplySchema, StructuredRequest

PICTURE_PROMPT = (
    "Describe this frame of a video in one or two sentences, for someone who cannot see it. Of a chart or diagram, "
    "say what it shows. Give only numbers that are in the text beside it."
)
TEXT_PROMPT = (
    "The material is the text of a chart, diagram or table on screen, and what was said meanwhile. Say in one "
    "sentence what it shows. Use only the material."
)
DESCRIPTION_FORMAT = '{"description": "..."}'

MAX_FRAMES_FROM_TEXT = 3  # Without a vision model, at most this many frames are described from their text.
MAX_SCREEN_TOKENS = 200  # A frame's text is cut to this length.
MAX_SPEECH_TOKENS = 120  # What was said during a frame is cut to this length.
MIN_SLIDE_DURATION_S = 2.0  # A slide must be on screen for longer than this to be described.
MIN_DESCRIPTION_WORDS = 4  # A shorter description is rejected.
MAX_DESCRIPTION_WORDS = 80  # A longer description is rejected.
MAX_MEAN_LABEL_WORDS = 2.5  # On average, a chart's labels have fewer words than this, and bullet points have more.
MAX_PROMPT_OVERLAP = 0.8  # A description that takes a larger share of its words from the prompt only echoes it.
COUNTABLE_NUMBERS = "2, 3, 4, 5, 6."  # A vision model may use these without a source, since it can count that far.


class DescriptionReply(ReplySchema):
    description: OneLineText


def describe_moments(earlier: Findings, local: Findings, llm: LLMContext) -> Findings:
    """Have a model describe the most important charts, diagrams and scenes.

    A vision model is shown the picture. Without one, the text model is given a slide's text and the speech.
    """
    frames = {frame.id: frame for frame in llm.evidence.frames}
    speech = Timeline(llm.evidence.segments)
    ranked = sorted(local.key_moments, key=lambda moment: -moment.importance)
    candidates = [frames[moment.frame] for moment in ranked if _needs_description(frames[moment.frame])]
    if llm.vision_model:
        client = llm.vision_model
        described_from = "picture"
        chosen = _spread_over_time(candidates, llm.max_pictures, llm.evidence.start, llm.evidence.length)
    elif llm.writer:
        client = llm.writer
        described_from = "text"
        slides = [frame for frame in candidates if frame.kind == "slide" and frame.text]
        chosen = [frame for frame in slides if speech.overlapping(frame.start, frame.end)][:MAX_FRAMES_FROM_TEXT]
    else:
        return local

    replies = client.ask([_build_request(frame, speech.overlapping(frame.start, frame.end), llm) for frame in chosen])
    descriptions = {frame.id: reply.description for frame, reply in zip(chosen, replies, strict=True) if reply}
    moments = []
    for moment in local.key_moments:
        if moment.frame in descriptions:
            changes = {"description": descriptions[moment.frame], "described_from": described_from}
            moments.append(moment.model_copy(update=changes))
        else:
            moments.append(moment)
    return Findings(key_moments=moments)


def _needs_description(frame: Frame) -> bool:
    """Return whether a frame is camera footage, or a slide that has no more text than scattered labels."""
    if frame.kind != "slide":
        return frame.kind == "scene"
    lines = bullets(frame)
    has_short_lines = sum(map(word_count, lines)) <= MAX_MEAN_LABEL_WORDS * len(lines)
    has_only_labels = has_short_lines and not any(map(is_statement, lines))
    return has_only_labels and frame.length > MIN_SLIDE_DURATION_S and not is_boilerplate(frame)


def _spread_over_time(ranked: Sequence[Frame], count: int, start: float, length: float) -> list[Frame]:
    """Choose `count` frames, so that the budget is not all spent on the opening of the recording.

    The recording is divided into `count` equal intervals. The best frame of each comes first, then the rest by rank.
    """
    best_by_interval: dict[int, Frame] = {}
    for frame in ranked:
        best_by_interval.setdefault(int(count * (frame.start - start) / max(length, 1)), frame)
    unique = {frame.id: frame for frame in (*best_by_interval.values(), *ranked)}
    return list(unique.values())[:count]


def _build_request(frame: Frame, segments: Sequence[Segment], llm: LLMContext) -> StructuredRequest[DescriptionReply]:
    shown = truncate(screen_text(frame), MAX_SCREEN_TOKENS)
    sentences = [mask_misheard_numbers(segment.text, [frame], llm.evidence.language) for segment in segments]
    said = truncate(" ".join(sentences), MAX_SPEECH_TOKENS)
    return StructuredRequest(
        instructions=llm.instructions(PICTURE_PROMPT if llm.vision_model else TEXT_PROMPT, DESCRIPTION_FORMAT),
        content=f"Text on screen: {shown or 'none'}\nSaid meanwhile: {said or 'nothing'}",
        schema=DescriptionReply,
        check=partial(_check_description, [shown, said], llm),
        picture=llm.picture_path(frame.id) if llm.vision_model and llm.picture_path else None,
    )


def _check_description(sources: Sequence[str], llm: LLMContext, reply: DescriptionReply) -> None:
    text = reply.description
    has_usable_length = MIN_DESCRIPTION_WORDS <= round(word_count(text)) <= MAX_DESCRIPTION_WORDS
    if not has_usable_length or word_overlap(text, PICTURE_PROMPT + TEXT_PROMPT, llm) > MAX_PROMPT_OVERLAP:
        raise ReplyRejected("Describe the frame in one or two whole sentences.")
    if llm.vision_model:
        # Code cannot check what a picture shows, but it can check the numbers.
        if number := find_unsupported_number(text, " ".join([*sources, COUNTABLE_NUMBERS]), llm):
            raise ReplyRejected(f"The description has the number {number}, which is neither on screen nor said.")
    elif problem := find_support_problem(text, sources, " ".join(sources), llm):
        raise ReplyRejected(f"The description {problem}.")
    check_language([text], llm)
