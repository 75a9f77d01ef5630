"""A report's transcript as lines that the library can quote."""

from domain.library import PassageLine
from domain.report import Frame, Report
from domain.spans import Timeline


def spoken_lines(report: Report) -> list[PassageLine]:
    """Return each spoken sentence with the frame shown at its midpoint, and any screen text that contradicts it."""
    frames = Timeline(report.frames)
    conflicts = {pair.evidence[-1]: pair.shown for pair in report.correlations if pair.kind == "conflict"}
    is_nameless = [participant.source for participant in report.participants] == ["voice"]
    left_out = {"confidence", "speaker"} if is_nameless else {"confidence"}
    lines = []
    for segment in report.transcript:
        frame = frame_at(frames, segment.start + segment.length / 2)
        lines.append(
            PassageLine(
                **segment.model_dump(exclude=left_out),
                frame=frame.id if frame else None,
                disputed_by=conflicts.get(segment.id),
            )
        )
    return lines


def frame_at(frames: Timeline[Frame], time: float) -> Frame | None:
    """Return the frame that is on screen at this time, if there is one."""
    return next(iter(frames.overlapping(time, time + 1e-3)), None)
