"""Turns a caption file into a transcript."""

from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import py3langid

from domain.evidence import Transcript
from domain.recording import DEFAULT_LIMITS, Limits
from domain.time_range import WHOLE_RECORDING, TimeRange
from speech.captions.cues import CaptionCue
from speech.captions.parsing import invalid_captions, parse_cues
from speech.captions.speakers import assign_speakers
from speech.sentences import Word, split_into_words, spread_over_time, to_segments

# The language is identified from at most this many cues, spread over the file.
_MAX_LANGUAGE_SAMPLE_CUES = 200
# A rolling cue starts at most this long after the one before it ends...
_MAX_ROLLING_GAP_S = 0.1
# ...and repeats at most this many of its lines.
_MAX_REPEATED_LINES = 4


class Captions(NamedTuple):
    words: list[Word]
    language: str
    end: float
    """The time at which the last cue ends."""
    time_range: TimeRange = WHOLE_RECORDING
    """The part of the recording that the words are from."""

    def to_transcript(self) -> Transcript:
        segments = to_segments(self.words, self.language)
        coverage = [self.time_range.within(self.end)] if self.time_range.start < self.end else []
        return Transcript(segments=segments, language=self.language, coverage=coverage)


def read_caption_words(
    path: Path, language: str | None, limits: Limits = DEFAULT_LIMITS, time_range: TimeRange = WHOLE_RECORDING
) -> Captions:
    """Read the words of a WebVTT or SRT file within `time_range`. Without `language`, it is identified from them."""
    cues = sorted(parse_cues(path), key=lambda cue: cue.start)
    cues = assign_speakers(_remove_rolling_repeats(cues))
    words = [word for cue in cues for word in _timed_words(cue)]
    if not words:
        raise invalid_captions("they hold no text")
    end = max(cue.end for cue in cues)
    limits.check_length(end)
    words = [word for word in words if time_range.start <= (word.start + word.end) / 2 < time_range.end]
    cues = [cue for cue in cues if cue.end >= time_range.start and cue.start < time_range.end] or cues
    return Captions(words, language or _identify_language(cues), end, time_range)


def read_captions(path: Path, language: str | None, limits: Limits = DEFAULT_LIMITS) -> Transcript:
    """Read a WebVTT or SRT file as a transcript."""
    return read_caption_words(path, language, limits).to_transcript()


def _identify_language(cues: list[CaptionCue]) -> str:
    stride = len(cues) // _MAX_LANGUAGE_SAMPLE_CUES + 1
    language, _score = py3langid.classify(" ".join(line.text for cue in cues[::stride] for line in cue.lines))
    return str(language)


def _remove_rolling_repeats(cues: list[CaptionCue]) -> list[CaptionCue]:
    """Remove empty cues, and the lines that rolling captions show again above the next line.

    A file counts as rolling if a fifth of its cues repeat lines and add new ones. In other files, a repeated line was
    really said again, and is kept.
    """
    if not cues:
        return []
    repeat_counts = [0, *(_count_repeated_lines(previous, cue) for previous, cue in pairwise(cues))]
    rolling_cues = sum(0 < count < len(cue.lines) for count, cue in zip(repeat_counts, cues, strict=True))
    if rolling_cues >= len(cues) / 5:
        cues = [cue._replace(lines=cue.lines[count:]) for count, cue in zip(repeat_counts, cues, strict=True)]
    return [cue for cue in cues if cue.lines]


def _count_repeated_lines(previous: CaptionCue, cue: CaptionCue) -> int:
    """Return how many lines at the start of a cue repeat the end of the previous cue."""
    if cue.start - previous.end > _MAX_ROLLING_GAP_S:
        return 0
    for count in range(min(len(cue.lines), len(previous.lines), _MAX_REPEATED_LINES), 0, -1):
        if previous.lines[-count:] == cue.lines[:count]:
            return count
    return 0


def _timed_words(cue: CaptionCue) -> list[Word]:
    """Return a cue's words, which share its time."""
    tokens = [(text, line.speaker) for line in cue.lines for text in split_into_words(line.text)]
    words = spread_over_time([text for text, _ in tokens], cue.start, cue.end)
    return [word._replace(speaker=speaker) for word, (_, speaker) in zip(words, tokens, strict=True)]
