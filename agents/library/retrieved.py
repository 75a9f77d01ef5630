"""The results of a search, as answers and guides read them. The search itself is in `app.library.search`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from agents.text.languages import ENGLISH, rules_for
from agents.text.terms import content_terms, index_terms
from domain.library import Citation, Column, Passage, PassageLine, picture_route


@dataclass(frozen=True)
class WeightedQuery:
    weights: Mapping[str, float]
    """The query's terms in order, each weighted by its inverse document frequency (IDF) in the library."""

    def coverage(self, text: str, language: str | None = ENGLISH.language) -> float:
        """Return the share of the query's total weight, from 0 to 1, whose terms occur in a text."""
        text_terms = set(index_terms(text, language))
        matched = sum(weight for term, weight in self.weights.items() if term in text_terms)
        return matched / (sum(self.weights.values()) or 1)


class SearchResult(NamedTuple):
    """One passage that a search found."""

    video: Column
    language: str | None
    passage: Passage
    score: float
    terms_in_recording: frozenset[str]
    """The query's terms that occur anywhere in the passage's recording."""

    def lacks_noun_of(self, query: str) -> bool:
        """Tell whether the query names a thing that the passage's recording never names."""
        missing = [word for term, word in content_terms(query).items() if term not in self.terms_in_recording]
        return any(rules_for(self.language).word_roles([word]) == ["noun"] for word in missing)

    def cite(self, lines: Sequence[PassageLine]) -> Citation:
        """Return one citation that quotes these lines of the passage."""
        first = lines[0]
        separator = " / " if self.passage.source == "shown" else " "
        return Citation(
            job_id=self.video.job_id,
            name=self.video.name,
            time=first.start,
            source=self.passage.source,
            evidence=list(dict.fromkeys(line.id for line in lines)),
            quote=separator.join(line.text for line in lines),
            speaker=first.speaker,
            disputed_by=next((line.disputed_by for line in lines if line.disputed_by), None),
            image=picture_route(self.video.job_id, first.frame),
        )

    def cite_turns(self, lines: Sequence[PassageLine]) -> list[Citation]:
        """Return a citation for each speaker's turn among these lines, so that no one is given another's words."""
        return [self.cite(list(turn)) for _, turn in groupby(lines, key=lambda line: line.speaker)]


class SearchResults(NamedTuple):
    """The passages that a search found, best first, and the query that they were scored against."""

    items: list[SearchResult]
    query: WeightedQuery
