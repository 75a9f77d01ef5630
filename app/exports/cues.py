"""Timed text, as WebVTT and SRT write it."""

import html
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from domain.text import one_line

# SRT has no escapes. A word joiner, which shows as nothing, keeps these from being a tag, an override or a timing.
_SRT_MARKUP = re.compile(r"<(?=/?\w|[\s/]*\w+\s*>)|\{(?=\\|\w:)|\\(?=[Nnh])|--(?=>)")


class Cue(NamedTuple):
    start: float
    end: float
    lines: Sequence[str]
    speaker: str | None = None


def as_vtt(cues: Iterable[Cue]) -> str:
    def escaped(text: str) -> str:
        return html.escape(one_line(text), quote=False)

    blocks = ["WEBVTT\n"]
    for cue in cues:
        voice = f"<v {escaped(cue.speaker)}>" if cue.speaker else ""
        blocks.append(f"{_timing(cue, '.')}\n{voice}" + "".join(f"{escaped(line)}\n" for line in cue.lines))
    return "\n".join(blocks)


def as_srt(cues: Iterable[Cue]) -> str:
    blocks = []
    for number, cue in enumerate(cues, 1):
        text = (f"{one_line(cue.speaker)}: " if cue.speaker else "") + "\n".join(map(one_line, cue.lines))
        blocks.append(f"{number}\n{_timing(cue, ',')}\n" + _SRT_MARKUP.sub("\\g<0>\u2060", text) + "\n")
    return "\n".join(blocks)


def _timing(cue: Cue, point: str) -> str:
    def clock(milliseconds: int) -> str:
        seconds, rest = divmod(milliseconds, 1000)
        return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{point}{rest:03}"

    start = round(cue.start * 1000)
    return f"{clock(start)} --> {clock(max(round(cue.end * 1000), start + 1))}"
