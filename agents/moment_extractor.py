"""Key moments: the frames that add the most to those before them."""

import numpy as np

from agents.agent import Agent, Findings
from domain.evidence import Evidence
from domain.protocols import Embedder
from domain.report import Frame, KeyMoment
from domain.text import squash, word_count

_KIND_WEIGHT = {"slide": 1.0, "code": 0.9, "screen": 0.8, "scene": 0.5, "person": 0.15}
_WITHOUT_TEXT = {"person": "A person on camera", "scene": "Footage or a photograph"}
_FULL_WORDS, _FULL_DWELL_S = 15, 30.0  # More text or time than this makes a frame no more important.
_COMPARED = 50  # Earlier frames.
_LONGEST_DESCRIPTION = 200


def extract_moments(evidence: Evidence, earlier: Findings, embedder: Embedder) -> Findings:
    frames = [frame for frame in evidence.frames if not frame.repeat_of]
    vectors = embedder.embed([frame.text for frame in frames])
    known: set[str] = set()
    moments: list[KeyMoment] = []
    for index, frame in enumerate(frames):
        new = [line for line in frame.text.splitlines() if squash(line) not in known]
        known.update(map(squash, new))
        if not new and frame.kind not in _WITHOUT_TEXT:
            continue
        likeness = np.max(vectors[max(index - _COMPARED, 0) : index] @ vectors[index], initial=0) if new else 0
        text = 1 if frame.commands or frame.tables else min(sum(map(word_count, new)) / _FULL_WORDS, 1)
        importance = 0.45 * text + 0.3 * max(1 - float(likeness), 0) + 0.25 * min(frame.length / _FULL_DWELL_S, 1)
        moments.append(
            KeyMoment(
                id=f"m{len(moments) + 1}",
                time=frame.start,
                frame=frame.id,
                importance=min(importance * _KIND_WEIGHT[frame.kind], 1),
                description=_describe(frame, new),
            )
        )
    return Findings(key_moments=moments)


def _describe(frame: Frame, new: list[str]) -> str:
    if frame.commands:
        return "Runs " + "; ".join(command.text for command in frame.commands)
    body = "; ".join(line for line in new if squash(line) not in squash(frame.title))
    text = ": ".join(filter(None, (frame.title, body))) or _WITHOUT_TEXT.get(frame.kind, "A picture")
    return text if len(text) <= _LONGEST_DESCRIPTION else text[:_LONGEST_DESCRIPTION].rsplit(" ", 1)[0] + "…"


AGENT = Agent("moment_extractor", extract_moments)
