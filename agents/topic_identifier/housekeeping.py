"""Finding stretches of small talk and housekeeping in English speech, so that they get chapters of their own."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from agents.text.tokens import stems
from agents.topic_identifier.segmentation import FloatArray
from domain.protocols import Embedder
from domain.report import Segment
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
# A sentence with fewer content words than this counts for less, down to `MIN_WEIGHT`.
FULL_SENTENCE_STEMS = 6
MIN_WEIGHT = 0.25
# The sentences of a stretch must sum to this at the start or the end,
MIN_EDGE_SCORE = 0.25
# and to this in the middle.
MIN_MIDDLE_SCORE = 0.35
# A shorter stretch is not worth skipping, and a longer one is probably a subject of its own.
LENGTH_RANGE_S = (30.0, 300.0)
# A recording is a monologue if its average turn has more sentences than this.
MAX_TURN_SENTENCES = 15


def find_housekeeping(segments: Sequence[Segment], embedder: Embedder) -> list[range]:
    """Return the indexes of the sentences of each stretch, in order.

    A lecture often ends with a demonstration, whose words are as far from its subject as small talk is. So of a
    monologue only the opening is searched.
    """
    vectors = embedder.embed([segment.text for segment in segments])
    weights = np.array([min(len(stems(segment.text, "en")) / FULL_SENTENCE_STEMS, 1) for segment in segments])
    lead = (vectors @ embedder.embed(EXAMPLES).T).max(axis=1) - vectors @ normalize_rows(weights @ vectors)

    def scores(bias: float) -> FloatArray:
        clipped = np.clip(lead + bias, -MAX_SENTENCE_SCORE, MAX_SENTENCE_SCORE)
        return np.asarray(clipped * np.maximum(weights, MIN_WEIGHT))

    count = len(segments)
    stretches = [range(_best_prefix(scores(EDGE_BONUS)))]
    if sum(one.speaker != other.speaker for one, other in pairwise(segments)) > count / MAX_TURN_SENTENCES:
        closing = range(max(count - _best_prefix(scores(EDGE_BONUS)[::-1]), stretches[0].stop), count)
        stretches += [*_best_runs(scores(-MIDDLE_PENALTY), range(stretches[0].stop, closing.start)), closing]
    shortest, longest = LENGTH_RANGE_S
    return [
        stretch
        for stretch in stretches
        if 0 < len(stretch) < count / 2
        and shortest <= segments[stretch[-1]].end - segments[stretch[0]].start <= longest
    ]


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
