"""Finding the spoken sentence that holds a figure which a note takes from a slide."""

from collections.abc import Collection, Sequence

from agents.text.quantities import Quantity, find_quantities
from agents.text.tokens import stems

# A word of the note counts for this much if it is only in the sentence before, which may name the figure's subject.
PREVIOUS_SENTENCE_WEIGHT = 0.5


def find_figure_sentences(
    note: str, language: str | None, speech: Sequence[str], spoken_language: str | None, cited: Collection[int]
) -> set[int]:
    """Return the indexes in `speech` of the sentences that say those figures of a note that no cited sentence says.

    The same number alone may be chance. So the sentence or the one before it must also have a word of the note, or the
    number must have the same unit of measurement.
    """
    figures = [figure for figure in find_quantities(note, language) if figure.measured or figure.value != 1]
    if not figures:
        return set()
    words = {stem for stem in stems(note, language) if stem.isalpha()}
    said = [list(find_quantities(sentence, spoken_language)) for sentence in speech]
    shared = [len(words & stems(sentence, spoken_language)) for sentence in speech]

    def relatedness(index: int) -> float:
        return shared[index] + (PREVIOUS_SENTENCE_WEIGHT * shared[index - 1] if index else 0)

    found = set()
    for figure in figures:
        holders = [
            index
            for index, quantities in enumerate(said)
            if any(figure.matches(own) and (relatedness(index) or _share_unit(figure, own)) for own in quantities)
        ]
        if holders and not any(index in cited and relatedness(index) for index in holders):
            found.add(max(holders, key=relatedness))
    return found.difference(cited)


def _share_unit(first: Quantity, second: Quantity) -> bool:
    return first.measured and second.measured and first.unit == second.unit
