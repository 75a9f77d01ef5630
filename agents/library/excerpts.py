"""Chooses the excerpts from which a question is answered: it reranks what a search found, and reads around the best."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from agents.library.lines import spoken_lines
from agents.library.retrieved import SearchResult
from agents.llm.sources import Source, format_sources
from agents.text.quoting import clean_sentence, is_backchannel
from domain.library import Citation, Column, Passage, PassageLine
from domain.protocols import Embedder
from domain.report import Insight, Report
from domain.text import word_count

# The reranker reads windows of about this many words, which overlap by half.
WINDOW_WORDS = 50
# An excerpt is a window with this many words before it,
WORDS_BEFORE = 12
# and this many after it, since an answer mostly follows the words that name its subject.
WORDS_AFTER = 25
# The reranker also reads this many of the reports' notes. They are worded more like a question than speech is.
MAX_NOTES = 12
# A recording's subject is told in this many words.
SUBJECT_WORDS = 50
# A sentence of at most this many words, with no content word or figure, is a remark such as "Yeah, that's right".
MAX_BACKCHANNEL_WORDS = 2

Relevance = Callable[[str], float]
"""Scores a text by its relevance to the question."""


@dataclass
class Recording:
    """A report, with its speech as answers read and quote it."""

    report: Report

    @cached_property
    def lines(self) -> list[PassageLine]:
        """The spoken sentences without their disfluencies, and without bare remarks."""
        language = self.report.video.language
        cleaned = [
            line.model_copy(update={"text": clean_sentence(line.text, language)}) for line in spoken_lines(self.report)
        ]
        return [line for line in cleaned if not is_backchannel(line.text, language, MAX_BACKCHANNEL_WORDS)]

    @property
    def subject(self) -> str:
        """Some words that say what the recording is about: its first sentence, and the start of its summary."""
        opening = [line.text for line in self.lines[:1]]
        return " ".join(" ".join([*opening, self.report.summary]).split()[:SUBJECT_WORDS])

    @cached_property
    def positions(self) -> dict[str, int]:
        """The index in `lines` of each sentence, by its id."""
        return {line.id: index for index, line in enumerate(self.lines)}


LoadRecording = Callable[[str], Recording]
"""Returns a job's recording by its id."""


class _Window(NamedTuple):
    result: SearchResult
    lines: range
    """The indices of its spoken lines. It is empty for a passage of screen text, which is taken whole."""
    text: str


def find_excerpts(
    question: str,
    results: Sequence[SearchResult],
    load_recording: LoadRecording,
    relevance: Relevance,
    embedder: Embedder,
) -> list[SearchResult]:
    """Return excerpts that do not overlap, best first. An excerpt's score is that of its best window."""
    windows = [window for result in results for window in _windows(result, load_recording(result.video.job_id))]
    windows += _note_windows(question, results, load_recording, embedder)
    scores = [relevance(window.text) for window in windows]

    excerpts: list[SearchResult] = []
    taken: set[tuple[str, int]] = set()
    for score, (result, core, _) in sorted(zip(scores, windows, strict=True), key=lambda pair: -pair[0]):
        job_id = result.video.job_id
        if not core:
            excerpts.append(result._replace(score=score))
            continue
        lines = load_recording(job_id).lines
        free = [index for index in core if (job_id, index) not in taken]
        if 2 * _words(lines, free) > _words(lines, core):
            widened = [index for index in _widen(lines, core) if (job_id, index) not in taken]
            taken.update((job_id, index) for index in widened)
            passage = _spoken_passage([lines[index] for index in widened])
            excerpts.append(result._replace(passage=passage, score=score))
    return excerpts


def excerpts_around(citations: Sequence[Citation], recording: Recording) -> list[SearchResult]:
    """Return excerpts for citations of one recording: each screen line, and the speech around each citation."""
    video = Column(job_id=recording.report.job_id, name=recording.report.video.name)
    passages = []
    taken: set[int] = set()
    for citation in citations:
        indices = sorted(recording.positions[source] for source in citation.evidence if source in recording.positions)
        if citation.source == "shown":
            frame, time = citation.evidence[0], citation.time
            line = PassageLine(
                id=frame, start=time, end=time, text=citation.quote, frame=frame, disputed_by=citation.disputed_by
            )
            passages.append(Passage(source="shown", start=time, end=time, lines=[line]))
            indices = [index for index, own in enumerate(recording.lines) if own.start <= time < own.end][:1]
        if indices and indices[0] not in taken:
            core = range(indices[0], indices[-1] + 1)
            widened = [index for index in _widen(recording.lines, core) if index not in taken]
            taken.update(widened)
            passages.append(_spoken_passage([recording.lines[index] for index in widened]))
    return [SearchResult(video, recording.report.video.language, passage, 0, frozenset()) for passage in passages]


def _spoken_passage(lines: list[PassageLine]) -> Passage:
    return Passage(source="said", start=lines[0].start, end=lines[-1].end, lines=lines)


def _as_transcript(lines: Sequence[PassageLine]) -> str:
    return format_sources([Source(line.id, line.text, line.start, line.speaker) for line in lines])


def _windows(result: SearchResult, recording: Recording) -> Iterator[_Window]:
    if result.passage.source == "shown":
        yield _Window(result, range(0), result.passage.text)
        return
    indices = [recording.positions[line.id] for line in result.passage.lines if line.id in recording.positions]
    lines = recording.lines
    end = start = indices[0] if indices else 0
    while indices and end <= indices[-1]:
        end = _advance(lines, start, WINDOW_WORDS)
        yield _Window(result, range(start, end), _as_transcript(lines[start:end]))
        start = _advance(lines, start, WINDOW_WORDS / 2)


def _note_windows(
    question: str, results: Sequence[SearchResult], load_recording: LoadRecording, embedder: Embedder
) -> list[_Window]:
    """Return a window for each of the written notes that are nearest to the question. It stands for their evidence."""
    notes: list[tuple[SearchResult, Insight, range]] = []
    for job_id, result in {result.video.job_id: result for result in results}.items():
        recording = load_recording(job_id)
        for note in recording.report.insights:
            indices = sorted(recording.positions[source] for source in note.evidence if source in recording.positions)
            if note.written and indices:
                end = min(indices[-1] + 1, _advance(recording.lines, indices[0], 2 * WINDOW_WORDS))
                notes.append((result, note, range(indices[0], end)))
    similarities = embedder.embed([note.text for _, note, _ in notes]) @ embedder.embed([question])[0]
    nearest = [notes[index] for index in similarities.argsort()[::-1][:MAX_NOTES]]
    return [_Window(result, lines, note.text) for result, note, lines in nearest]


def _advance(lines: Sequence[PassageLine], start: int, words: float, step: int = 1) -> int:
    """Return the index that is reached from `start` once about this many words are passed, and at least one line."""
    index = start
    while 0 <= index < len(lines) and (index == start or words > word_count(lines[index].text) / 2):
        words -= word_count(lines[index].text)
        index += step
    return index


def _widen(lines: Sequence[PassageLine], core: range) -> range:
    return range(_advance(lines, core.start - 1, WORDS_BEFORE, -1) + 1, _advance(lines, core.stop, WORDS_AFTER))


def _words(lines: Sequence[PassageLine], indices: Sequence[int]) -> float:
    return sum(word_count(lines[index].text) for index in indices)
