"""Finding stretches of small talk and housekeeping in English speech, so that they get chapters of their own."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from agents.text.languages.english.meeting_cues import is_decision
from agents.text.tokens import content_weight, stems
from agents.topic_identifier.segmentation import FloatArray
from domain.protocols import Embedder
from domain.report import Frame, Segment
from domain.spans import Timeline
from inference.embeddings import normalize_rows

# A sentence counts towards housekeeping by how much more it is like one of these than like the whole recording.
EXAMPLES = (
    "Hello everyone, how are you?",
    "Can you hear me? Is the microphone on?",
    "Is everybody here? Shall we get started?",
    "Let me plug in my laptop and find the slides.",
    "How was your weekend? Lovely weather today.",
    "Let's go and have lunch and a coffee.",
    "Thank you all for coming, goodbye.",
    "The homework is due next week, and the exam is on Friday.",
    "We have received apologies for absence.",
    "Please subscribe, and thanks to our sponsor.",
)
# No one sentence counts for more than this difference of cosine similarities.
MAX_SENTENCE_SCORE = 0.15
# At the start and the end of a recording housekeeping is likelier, so each sentence there gains this much.
EDGE_BONUS = 0.04
# In the middle each sentence loses this much.
MIDDLE_PENALTY = 0.01
# A sentence without content words, such as "Hello", still has this weight.
MIN_WEIGHT = 0.25
# The sentences of a stretch must sum to this at the start or the end,
MIN_EDGE_SCORE = 0.25
# and to this in the middle.
MIN_MIDDLE_SCORE = 0.35
# A shorter stretch is not worth skipping, and a longer one is probably a subject of its own.
LENGTH_RANGE_S = (30.0, 300.0)
# A recording is a monologue if its average turn has more sentences than this.
MAX_TURN_SENTENCES = 15
# Two stretches that are at most this far apart are joined.
MAX_GAP_S = 30.0


def find_housekeeping(segments: Sequence[Segment], frames: Sequence[Frame], embedder: Embedder) -> list[range]:
    """Return the indexes of the sentences of each stretch, in order.

    A lecture often ends with a demonstration, whose words are as far from its subject as small talk is. So of a
    monologue only the opening is searched.
    """
    vectors = embedder.embed([segment.text for segment in segments])
    weights = np.array([content_weight(segment.text, "en") for segment in segments])
    lead = (vectors @ embedder.embed(EXAMPLES).T).max(axis=1) - vectors @ normalize_rows(weights @ vectors)

    def scores(bias: float) -> FloatArray:
        clipped = np.clip(lead + bias, -MAX_SENTENCE_SCORE, MAX_SENTENCE_SCORE)
        return np.asarray(clipped * np.maximum(weights, MIN_WEIGHT))

    count = len(segments)
    stretches = [range(_best_prefix(scores(EDGE_BONUS)))]
    if sum(one.speaker != other.speaker for one, other in pairwise(segments)) > count / MAX_TURN_SENTENCES:
        closing = range(max(count - _best_prefix(scores(EDGE_BONUS)[::-1]), stretches[0].stop), count)
        stretches += [*_best_runs(scores(-MIDDLE_PENALTY), range(stretches[0].stop, closing.start)), closing]
    joined: list[range] = []
    for stretch in filter(None, stretches):
        if joined and segments[stretch.start].start - segments[joined[-1][-1]].end <= MAX_GAP_S:
            stretch = range(joined.pop().start, stretch.stop)
        joined.append(stretch)
    return [own for own in joined if len(own) < count / 2 and _can_be_skipped(segments[own.start : own.stop], frames)]


def _can_be_skipped(stretch: Sequence[Segment], frames: Sequence[Frame]) -> bool:
    """An item of the agenda may be about microphones or lunch. It then has a decision, or a slide of its own."""
    start, end = stretch[0].start, stretch[-1].end
    shortest, longest = LENGTH_RANGE_S
    frame = Timeline(frames).longest_during(start, end)
    title = stems(frame.title, "en") if frame and frame.kind == "slide" else set()
    is_on_slide = any(title & stems(segment.text, "en") for segment in stretch)
    return shortest <= end - start <= longest and not is_on_slide and not any(is_decision(own.text) for own in stretch)


def _best_prefix(scores: FloatArray) -> int:
    """Return the length of the prefix with the highest sum, or 0 if that sum is too low."""
    sums = np.cumsum(scores)
    return int(sums.argmax()) + 1 if sums.max() >= MIN_EDGE_SCORE else 0


def _best_runs(scores: FloatArray, within: range) -> list[range]:
    """Return the runs with high sums, by Kadane's algorithm for the maximum subarray."""
    runs: dict[int, range] = {}
    first, total, best = within.start, 0.0, 0.0
    for index in within:
        if total <= 0:
            first, total, best = index, 0.0, MIN_MIDDLE_SCORE
        total += scores[index]
        if total > best:
            runs[first], best = range(first, index + 1), total
    return list(runs.values())
