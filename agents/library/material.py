"""Excerpts as a language model reads them, and the way back from its evidence to citations."""

from collections.abc import Sequence

from agents.library.retrieved import SearchResult
from agents.llm.context import LLMContext
from agents.llm.sources import Source, format_sources
from agents.text.terms import content_terms
from domain.library import Citation
from domain.text import word_count
from inference.llm.endpoint import estimate_tokens


class Material:
    """A source's id is its index here, since the ids of sentences recur from one recording to the next."""

    def __init__(self, excerpts: Sequence[SearchResult]) -> None:
        self._origins: list[tuple[SearchResult, int]] = []
        self.sources: list[Source] = []
        paragraphs = []
        for excerpt in excerpts:
            sources = self._add(excerpt)
            self.sources += sources
            paragraphs.append(format_sources(sources))
        self.text = "\n\n".join(paragraphs)

    def excerpt_of(self, source: Source) -> SearchResult:
        return self._origins[int(source.id)][0]

    def same_recording(self, source: Source) -> list[Source]:
        """Return all sources from the recording of this one."""
        return [other for other in self.sources if self.excerpt_of(other).video == self.excerpt_of(source).video]

    def cite(self, sentence: str, evidence: Sequence[Source]) -> list[Citation]:
        """Cite the evidence for a sentence. Of a screen, cite the lines with its words and figures."""
        origins = [self._origins[int(source.id)] for source in evidence]
        terms = content_terms(sentence).keys()
        citations = []
        for excerpt in {id(excerpt): excerpt for excerpt, _ in origins}.values():
            lines = excerpt.passage.lines
            if excerpt.passage.source == "shown":
                shared = [terms & content_terms(line.text).keys() for line in lines]
                best = max(shared, key=len)
                lacking = {term for term in terms - best if term.isdigit()}
                cited = [line for line, own in zip(lines, shared, strict=True) if own is best or own & lacking]
            else:
                cited = [lines[index] for own, index in origins if own is excerpt]
            citations += excerpt.cite_turns(cited)
        return citations

    def _add(self, excerpt: SearchResult) -> list[Source]:
        first_id = len(self._origins)
        lines = excerpt.passage.lines
        if excerpt.passage.source == "shown":
            self._origins.append((excerpt, 0))
            return [Source(str(first_id), " / ".join(line.text for line in lines), lines[0].start, is_screen=True)]
        self._origins += [(excerpt, index) for index in range(len(lines))]
        return [Source(str(first_id + index), line.text, line.start, line.speaker) for index, line in enumerate(lines)]


def first_that_fit(excerpts: Sequence[SearchResult], words: float, llm: LLMContext) -> list[SearchResult]:
    """Return the first excerpts that have about this many words and fit the model's context, and at least one."""
    assert llm.writer
    tokens = llm.writer.max_content_tokens
    kept: list[SearchResult] = []
    for excerpt in excerpts:
        size = word_count(excerpt.passage.text)
        tokens -= estimate_tokens(excerpt.passage.text)
        if kept and (words < size / 2 or tokens < 0):
            break
        words -= size
        kept.append(excerpt)
    return kept
