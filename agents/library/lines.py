"""A report's transcript as lines that the library can quote."""

from domain.library import PassageLine
from domain.report import Report
from domain.spans import Timeline


def spoken_lines(report: Report) -> list[PassageLine]:
    """Return each spoken sentence with the frame shown for most of it, and any screen text that contradicts it."""
    frames = Timeline(report.frames)
    conflicts = {pair.evidence[-1]: pair.shown for pair in report.correlations if pair.kind == "conflict"}
    is_nameless = [participant.source for participant in report.participants] == ["voice"]
    left_out = {"confidence", "speaker"} if is_nameless else {"confidence"}
    lines = []
    for segment in report.transcript:
        frame = frames.longest_during(segment.start, segment.end)
        lines.append(
            PassageLine(
                **segment.model_dump(exclude=left_out),
                frame=frame.id if frame else None,
                disputed_by=conflicts.get(segment.id),
            )
        )
    return lines
