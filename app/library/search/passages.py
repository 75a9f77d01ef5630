"""Cutting a report into the passages that a search can find, and giving each its terms and its embedding."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from agents.library.lines import spoken_lines
from agents.text.terms import index_terms
from domain.evidence import ScreenText
from domain.library import Passage, PassageLine, Source
from domain.protocols import Embedder
from domain.report import Correlation, Frame, Report
from domain.spans import Timeline
from domain.text import word_count
from inference.embeddings import Vectors, normalize_rows

MAX_PASSAGE_S = 60.0
# Spoken passages start this far apart. They overlap, so that a point which one cuts in two is whole in another.
STRIDE_S = 30.0
MAX_PASSAGE_SENTENCES = 60
MAX_PASSAGE_SCREEN_LINES = 12
# In a passage's embedding a line weighs as much as it has words, up to this many.
FULL_WEIGHT_WORDS = 20
# An overlay is a burnt-in caption if this share of its terms is spoken while it shows,
MIN_CAPTION_OVERLAP = 0.6
# or within this many seconds before or after.
CAPTION_MARGIN_S = 5


def split_into_passages(report: Report, overlays: Sequence[ScreenText] = ()) -> list[Passage]:
    """Return the passages of a report's speech, then those of its frames, and then those of its overlays."""
    return [*_speech_passages(report), *_screen_passages(report), *_overlay_passages(report, overlays)]


def passage_terms(passage: Passage, language: str | None) -> list[str]:
    """Return a passage's index terms, which include the speaker's name once for each turn."""
    turns = []
    for speaker, lines in groupby(passage.lines, key=lambda line: line.speaker):
        text = " ".join(line.text for line in lines)
        turns.append(f"{speaker or ''} {text}")
    return index_terms(" ".join(turns), language)


def embed_passages(passages: Sequence[Passage], embedder: Embedder) -> Vectors:
    """Embed each passage as the weighted mean of its lines, in which a short remark counts less than a sentence.

    Lines are embedded, and not whole passages, because the agents have just embedded the same lines.
    """
    texts = list(dict.fromkeys(line.text for passage in passages for line in passage.lines))
    weights = np.array([min(word_count(text), FULL_WEIGHT_WORDS) for text in texts], np.float32).reshape(-1, 1)
    vectors = embedder.embed(texts) * weights
    row_by_text = {text: row for row, text in enumerate(texts)}
    sums = []
    for passage in passages:
        rows = [row_by_text[line.text] for line in passage.lines]
        sums.append(vectors[rows].sum(axis=0))
    return normalize_rows(np.array(sums, np.float32).reshape(-1, vectors.shape[1]))


def _make_passage(source: Source, lines: Sequence[PassageLine]) -> Passage:
    start = min(line.start for line in lines)
    end = min(max(line.end for line in lines), start + MAX_PASSAGE_S - 1e-3)
    return Passage(source=source, start=start, end=end, lines=list(lines))


def _speech_passages(report: Report) -> Iterator[Passage]:
    """Cut the speech into passages, none of which crosses from one chapter into the next."""
    chapter_starts = [topic.start for topic in report.topics]
    for _, chapter in groupby(spoken_lines(report), key=lambda line: bisect_right(chapter_starts, line.start)):
        for window in _sliding_windows(list(chapter)):
            yield _make_passage("said", window)


def _sliding_windows(lines: list[PassageLine]) -> Iterator[list[PassageLine]]:
    """Yield overlapping runs of whole sentences that together cover all the lines."""
    start = end = 0
    while end < len(lines):
        start_time = lines[start].start
        max_end = min(len(lines), start + MAX_PASSAGE_SENTENCES)
        end = max(end, start + 1)
        while end < max_end and lines[end].end - start_time < MAX_PASSAGE_S:
            end += 1
        yield lines[start:end]
        start += 1
        while start < end and lines[start].start - start_time < STRIDE_S:
            start += 1


def _screen_passages(report: Report) -> Iterator[Passage]:
    correlations = {
        (pair.evidence[0], pair.shown): pair for pair in report.correlations if pair.kind in ("agrees", "conflict")
    }
    for frame in report.frames:
        if frame.repeat_of:
            continue
        texts = [text for text in frame.text.splitlines() if text.strip()]
        lines = [_screen_line(frame, text, correlations.get((frame.id, text))) for text in texts]
        for start in range(0, len(lines), MAX_PASSAGE_SCREEN_LINES):
            yield _make_passage("shown", lines[start : start + MAX_PASSAGE_SCREEN_LINES])
        for command in frame.commands:
            if command.text not in frame.text:  # The command has scrolled out of view.
                line = PassageLine(
                    id=frame.id, start=command.time, end=command.time + 1, text=command.text, frame=frame.id
                )
                yield _make_passage("shown", [line])


def _screen_line(frame: Frame, text: str, correlation: Correlation | None) -> PassageLine:
    """Make a line of a frame. If a sentence talks about it, it takes that time, as a slide may build up for minutes."""
    start = min(max(correlation.start, frame.start), frame.end) if correlation else frame.start
    disputed_by = correlation.said if correlation and correlation.kind == "conflict" else None
    return PassageLine(id=frame.id, start=start, end=frame.end, text=text, frame=frame.id, disputed_by=disputed_by)


def _overlay_passages(report: Report, overlays: Sequence[ScreenText]) -> Iterator[Passage]:
    """Make a passage of each overlay, such as a footer, since no frame's text has it. Captions are skipped."""
    frames = Timeline(report.frames)
    speech = Timeline(report.transcript)
    indexed_texts = set()
    for overlay in overlays:
        overlay_terms = set(index_terms(overlay.text))
        nearby = speech.overlapping(overlay.start - CAPTION_MARGIN_S, overlay.end + CAPTION_MARGIN_S)
        spoken_terms = index_terms(" ".join(segment.text for segment in nearby))
        is_caption = len(overlay_terms.intersection(spoken_terms)) >= MIN_CAPTION_OVERLAP * len(overlay_terms)
        frame = frames.longest_during(overlay.start, overlay.start)
        if frame and overlay.text not in indexed_texts and not is_caption:
            indexed_texts.add(overlay.text)
            yield _make_passage("shown", [PassageLine(**overlay.model_dump(), id=frame.id, frame=frame.id)])
