"""Drop the states that the screen only went through: a black screen, scrolls, and a slide that is flipped past."""

from collections.abc import Sequence

from vision.appearances import Appearance
from vision.snapshot_comparison import SCREENCAST_KINDS
from vision.snapshots import CachedSnapshot

# An appearance that lasts this many seconds is never a transition.
MAX_TRANSITION_S = 3.0
# An appearance that lasts fewer seconds than this is always a transition.
MIN_VISIBLE_S = 0.5
# A brief step of a screencast is kept if it has at least this many words that its neighbours lack.
MIN_NEW_WORDS = 3
# A screen is scrolling if less than this fraction of its lines stand in the same place in a neighbour.
MIN_LINES_IN_PLACE = 0.3


def drop_empty_screens(appearances: Sequence[Appearance]) -> list[Appearance]:
    """Return the appearances without the long ones that show a single colour, unless the video shows nothing else.

    Their time goes to no other appearance, since no slide is on screen then. Brief ones are dropped as transitions.
    """
    kept = [
        appearance
        for appearance in appearances
        if appearance.duration < MAX_TRANSITION_S
        or appearance.words
        or not CachedSnapshot(appearance.snapshot).is_one_colour
    ]
    return kept or list(appearances)


def drop_transitions(appearances: Sequence[Appearance]) -> list[Appearance]:
    """Return the appearances without the transitions, and without repeats of the appearance just before.

    The time of a dropped appearance goes to the one before it, or at the start of the video to the one after it.
    """
    kept: list[Appearance] = []
    for index, appearance in enumerate(appearances):
        neighbours = [*kept[-1:], *appearances[index + 1 : index + 2]]
        repeats_previous = kept and appearance.repeat_of and appearance.repeat_of in (kept[-1], kept[-1].repeat_of)
        should_drop = repeats_previous or (neighbours and _is_transition(appearance, neighbours))
        if not should_drop:
            kept.append(appearance)
        elif kept:
            kept[-1].end = appearance.end
        else:
            appearances[index + 1].start = appearance.start
    return kept


def _is_transition(appearance: Appearance, neighbours: Sequence[Appearance]) -> bool:
    if appearance.duration >= MAX_TRANSITION_S:
        return False
    if appearance.repeat_of or appearance.duration < MIN_VISIBLE_S:
        return True
    cached = CachedSnapshot(appearance.snapshot)
    if appearance.snapshot.kind not in SCREENCAST_KINDS:
        if not appearance.words:
            return cached.is_blank
        return any(not _find_new_words(appearance, [neighbour]) for neighbour in neighbours)
    if all(cached.has_highlight_missing_from(CachedSnapshot(neighbour.snapshot)) for neighbour in neighbours):
        return False
    return _is_scrolling(appearance, neighbours) or len(_find_new_words(appearance, neighbours)) < MIN_NEW_WORDS


def _find_new_words(appearance: Appearance, others: Sequence[Appearance]) -> list[str]:
    """Return the words of an appearance that none of the others has.

    A part of another's word is not new, since that word may still be sliding in. A part of a number is another number.
    """
    other_words = {word for other in others for word in other.words}
    other_text = " ".join(other_words)
    return [word for word in appearance.words - other_words if not word.isalpha() or word not in other_text]


def _is_scrolling(appearance: Appearance, neighbours: Sequence[Appearance]) -> bool:
    if any(neighbour.snapshot.kind != appearance.snapshot.kind for neighbour in neighbours):
        return False
    neighbour_lines = [line for neighbour in neighbours for line in neighbour.lines]
    count_in_place = sum(line.is_repeated_in(neighbour_lines) for line in appearance.lines)
    return count_in_place < MIN_LINES_IN_PLACE * len(appearance.lines)
