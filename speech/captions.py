"""WebVTT and SRT files, as meeting tools, video sites and subtitle editors write them."""

import html
import io
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import py3langid
import webvtt
from webvtt.errors import MalformedCaptionError, MalformedFileError
from webvtt.utils import FileWrapper

from domain.errors import BadInput
from domain.evidence import Heard
from domain.recording import LONGEST_S, too_long
from domain.text import UNSPACED, one_line
from speech.sentences import Word, to_segments

_VOICE = re.compile(r"<v(?:\.[^\s>]+)?\s+([^<>]{1,100})>")
# Only the formats' own tags: SRT has no escapes, so `a < b and c > d` or `List<String>` is the speaker's text.
_MARKUP = re.compile(r"</?(?:[biucv]|font|lang|ruby|span)(?:[\s.][^<>]{0,200})?>|<[\d:.]+>|\{\\[^{}]{0,200}\}", re.I)
_RUBY_READING = re.compile(r"<rt>[^<>]*(?:</rt>)?")
_NOISE = re.compile(r"(?<!\w)\[[^\W\d][^\d\[\]]{2,40}\]|[♪♫]")  # [Music], but not an index as in list[item].
_NEW_TURN = re.compile(r"^(?:>>+\s*|-\s+)")
_LABEL = re.compile(r"(\w[^:：!?]{0,48})(?::\s+|：)(?=\S)")
_WORD = re.compile(rf"\s*(?:[{UNSPACED}]|[^\s{UNSPACED}]+)")
_ROLLING_GAP_S = 0.1
_TIMING = re.compile(r"\s*-?\d\S*\s*-+>")
_WELL_FORMED = re.compile(r"[\d:]+[.,]\d{3} --> [\d:]+[.,]\d{3}")


class _Line(NamedTuple):
    text: str
    speaker: str | None


class _Cue(NamedTuple):
    start: float
    end: float
    lines: list[_Line]


def read_captions(path: Path, language: str | None) -> Heard:
    cues = _with_labels_as_speakers(_unrolled(sorted(_parse(path), key=lambda cue: cue.start)))
    words = [word for cue in cues for word in _words(cue)]
    if not words:
        raise _invalid("they hold no text")
    end = max(cue.end for cue in cues)
    if end > LONGEST_S:
        raise too_long()
    sample = cues[:: len(cues) // 200 + 1]
    language = language or str(py3langid.classify(" ".join(line.text for cue in sample for line in cue.lines))[0])
    return Heard(segments=to_segments(words, language), language=language, coverage=[(0, end)])


def _invalid(cause: str) -> BadInput:
    return BadInput("invalid_captions", f"The captions cannot be read: {cause}.")


def _parse(path: Path) -> list[_Cue]:
    try:
        with FileWrapper.open(str(path)) as opened:
            text = opened.file.read().lstrip()
        form = "vtt" if text.startswith("WEBVTT") else "srt"
        if form == "srt":  # In WebVTT a line of spaces is part of its cue.
            text = "\n".join(line.rstrip() for line in text.splitlines())
        captions = webvtt.from_buffer(io.StringIO(text), format=form).captions
    except UnicodeError as error:
        raise _invalid("their encoding is not stated and is not UTF-8. Save the file as UTF-8") from error
    except MalformedFileError as error:
        raise _invalid("the file starts neither with `WEBVTT` nor with a numbered SRT cue") from error
    except MalformedCaptionError as error:
        raise _invalid(one_line(str(error))[:120]) from error
    _refuse_dropped_cues(text, len(captions))
    return [_cue(caption) for caption in captions]


def _refuse_dropped_cues(text: str, parsed: int) -> None:
    """The parser passes over a cue whose times it cannot read, which would lose words in silence."""
    timings = [line for line in text.splitlines() if _TIMING.match(line) and ":" in line]
    if len(timings) > parsed:
        shapes = Counter(re.sub(r"\d", "0", line)[:29] for line in timings)
        odd = min(timings, key=lambda line: (bool(_WELL_FORMED.match(line)), shapes[re.sub(r"\d", "0", line)[:29]]))
        raise _invalid(f"{len(timings) - parsed} of the cues are malformed; look at `{one_line(odd)[:60]}`")


def _cue(caption: Any) -> _Cue:
    start, end = (time.in_milliseconds() / 1000 for time in (caption.start_time, caption.end_time))
    lines, speaker = [], None
    for raw in caption.lines:
        for index, part in enumerate(_VOICE.split(raw)):
            if index % 2:
                speaker = one_line(html.unescape(part))
            elif text := one_line(_NOISE.sub("", html.unescape(_MARKUP.sub("", _RUBY_READING.sub("", part))))):
                lines.append(_Line(text, speaker))
    return _Cue(start, max(start, end), lines)


def _unrolled(cues: list[_Cue]) -> list[_Cue]:
    """Rolling captions show each line again, above the next. In other files a repeated line was really repeated."""
    repeats = [0] * len(cues)
    for index in range(1, len(cues)):
        before, cue = cues[index - 1], cues[index]
        if cue.start - before.end <= _ROLLING_GAP_S:
            sizes = range(min(len(cue.lines), len(before.lines), 4), 0, -1)
            repeats[index] = next((n for n in sizes if before.lines[-n:] == cue.lines[:n]), 0)
    rolled_on = sum(0 < count < len(cue.lines) for count, cue in zip(repeats, cues, strict=True))
    if rolled_on >= len(cues) / 5:
        cues = [cue._replace(lines=cue.lines[count:]) for count, cue in zip(repeats, cues, strict=True)]
    return [cue for cue in cues if cue.lines]


def _with_labels_as_speakers(cues: list[_Cue]) -> list[_Cue]:
    """`Name: words` names a speaker when most cues start so (Zoom), or after `>>`, or in capitals or recurring.

    Otherwise it is speech, as in `Step one: unplug it`. A speaker holds until the next label or turn mark.
    """

    def label(line: _Line) -> re.Match[str] | None:
        found = _LABEL.match(_NEW_TURN.sub("", line.text))
        return found if found and line.speaker is None and len(found[1].split()) <= 5 else None

    counts = Counter(found[1] for cue in cues for line in cue.lines if (found := label(line)))
    mostly_labelled = sum(bool(label(cue.lines[0])) for cue in cues) > max(1, 0.7 * len(cues))
    opens_with_label = bool(cues and label(cues[0].lines[0]))
    named, speaker = [], None
    for cue in cues:
        lines = []
        for index, line in enumerate(cue.lines):
            text, found = _NEW_TURN.sub("", line.text), label(line)
            if found and (
                (mostly_labelled and index == 0)
                or line.text.startswith(">>")
                or (counts[found[1]] > 1 and found[1].isupper())
                or (counts[found[1]] > 1 and opens_with_label and found[1].istitle())
                or (opens_with_label and found[1].isupper())
            ):
                speaker, text = found[1].strip(), text[found.end() :]
            elif text != line.text:
                speaker = None
            lines.append(_Line(text, line.speaker or speaker))
        named.append(cue._replace(lines=lines))
    return named


def _words(cue: _Cue) -> Iterator[Word]:
    """The cue's time is shared out by the number of characters."""
    parts = []
    for line in cue.lines:
        space = "" if re.match(f"[{UNSPACED}]", line.text) else " "
        parts += [(text, line.speaker) for text in _WORD.findall(space + line.text)]
    pace = (cue.end - cue.start) / max(1, sum(len(text) for text, _ in parts))
    time = cue.start
    for text, speaker in parts:
        start, time = time, min(time + pace * len(text), cue.end)
        yield Word(start, time, text, speaker=speaker)
