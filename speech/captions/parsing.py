"""Parses a WebVTT or SRT file into cues of plain text."""

import html
import io
import re
from collections import Counter
from itertools import pairwise
from pathlib import Path
from typing import Any

import webvtt
from webvtt.errors import MalformedCaptionError, MalformedFileError
from webvtt.utils import FileWrapper

from domain.errors import BadInput
from domain.text import one_line
from speech.captions.cues import BRACKETED_LABEL, CaptionCue, CaptionLine
from speech.captions.sound_tags import BRACKETED_TEXT, remove_sound_tags

_VOICE_TAG = re.compile(r"<v(?:\.[^\s>]+)?\s+([^<>]{1,100})>")
# This matches only the tags that the formats define, with only the attributes that each can have. SRT has no escapes,
# so `a<b and c>d` or `List<String>` is the speaker's text.
_TAG = r"(?:[biucv]|font|lang|ruby|span)(?:\.[^\s<>]{0,200})?(?:\s+[\w-]+\s*=[^<>]{0,200})?\s*"
_MARKUP = re.compile(rf"</?{_TAG}>|<lang(?:\.\S+)? [\w-]+>|<[\d:.]+>|\{{\\[^{{}}]{{0,200}}\}}", re.I)
_RUBY_ANNOTATION = re.compile(r"<rt>[^<>]*(?:</rt>)?")
_TIMING_LINE = re.compile(r"\s*-?\d\S*\s*-+>")
_TIMESTAMP = re.compile(r"\s*(?:(\d{1,9}):)?(\d\d?):(\d\d?)[.,](\d{1,3})")


def invalid_captions(cause: str) -> BadInput:
    """Return the error for a caption file that cannot be used."""
    return BadInput("invalid_captions", f"The captions cannot be read: {cause}.")


def parse_cues(path: Path) -> list[CaptionCue]:
    """Return the cues in the file's order, without markup and sounds. Raise BadInput if the file is malformed."""
    try:
        with FileWrapper.open(str(path)) as wrapper:
            text = wrapper.file.read().lstrip()
        file_format = "vtt" if text.startswith("WEBVTT") else "srt"
        if file_format == "srt":
            # A line of spaces ends a cue in SRT, whereas in WebVTT it is part of the cue.
            text = "\n".join(line.rstrip() for line in text.splitlines())
        captions = webvtt.from_buffer(io.StringIO(text), format=file_format).captions
    except UnicodeError as error:
        raise invalid_captions("their encoding is not stated and is not UTF-8. Save the file as UTF-8") from error
    except MalformedFileError as error:
        raise invalid_captions("the file starts neither with `WEBVTT` nor with a numbered SRT cue") from error
    except MalformedCaptionError as error:
        raise invalid_captions(one_line(str(error))[:120]) from error
    cues = [_to_cue(caption) for caption in captions]
    _check_no_cue_was_dropped(text, cues)
    return cues


def _check_no_cue_was_dropped(text: str, cues: list[CaptionCue]) -> None:
    """Raise if the parser skipped a malformed cue, which would lose its words silently. An empty cue may be skipped."""
    lines = text.splitlines()
    timing_indexes = [index for index, line in enumerate(lines) if _TIMING_LINE.match(line) and ":" in line]
    if len(timing_indexes) <= len(cues):
        return
    unmatched_starts = Counter(round(cue.start * 1000) for cue in cues)
    dropped = []
    for index, next_index in pairwise([*timing_indexes, len(lines)]):
        start_ms = _parse_start_ms(lines[index])
        if start_ms is not None and unmatched_starts[start_ms]:
            unmatched_starts[start_ms] -= 1
            continue
        next_cue_has_number = next_index < len(lines) and lines[next_index - 1].strip().isdigit()
        text_end = next_index - 1 if next_cue_has_number else next_index
        if "".join(lines[index + 1 : text_end]).strip():
            dropped.append(lines[index])
    if dropped:
        raise invalid_captions(f"{len(dropped)} of the cues are malformed; look at `{one_line(dropped[0])[:60]}`")


def _parse_start_ms(timing_line: str) -> int | None:
    """Return the start time in milliseconds, or None if the line does not start with a valid time."""
    match = _TIMESTAMP.match(timing_line)
    if not match:
        return None
    hours, minutes, seconds, fraction = match.groups("0")
    return (int(hours) * 3600 + int(minutes) * 60 + int(seconds)) * 1000 + int(fraction.ljust(3, "0"))


def _to_cue(caption: Any) -> CaptionCue:
    start = caption.start_time.in_milliseconds() / 1000
    end = caption.end_time.in_milliseconds() / 1000
    lines = []
    speaker = None
    for raw_line in caption.lines:
        # Splitting at voice tags gives text at the even indexes, and speakers' names at the odd ones.
        for index, part in enumerate(_VOICE_TAG.split(raw_line)):
            if index % 2 == 1:
                speaker = one_line(html.unescape(part))
            elif text := remove_sound_tags(_strip_markup(part)):
                lines.append(CaptionLine(text, speaker))
    # Brackets with no words after them cannot name a speaker.
    if lines and BRACKETED_LABEL.fullmatch(lines[-1].text) and BRACKETED_TEXT.match(lines[-1].text):
        lines.pop()
    return CaptionCue(start, max(start, end), lines)


def _strip_markup(text: str) -> str:
    return html.unescape(_MARKUP.sub("", _RUBY_ANNOTATION.sub("", text)))
