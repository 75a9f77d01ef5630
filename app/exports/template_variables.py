"""The variables that a user's template can use. docs/exports.md lists them, and they are part of the contract."""

from collections.abc import Callable
from typing import Any

from app.exports.layout import build_report_view, note_view
from app.exports.markdown import escape_markdown, fence_code
from domain.report import Insight, Report
from domain.spans import format_time
from domain.text import one_line
from domain.time_range import is_analysed


def build_variables(report: Report, as_markdown: bool) -> dict[str, Any]:
    """Return plain strings, lists and dictionaries. What the recording does not say is an empty string.

    With `as_markdown`, each text is escaped, so that it stays text wherever the template puts it.
    """
    view = build_report_view(report)
    escape: Callable[[str], str] = escape_markdown if as_markdown else one_line

    def texts(**values: str | None) -> dict[str, str]:
        return {name: escape(value or "") for name, value in values.items()}

    def note(insight: Insight) -> dict[str, str]:
        commands = fence_code(insight.commands, "sh") if as_markdown and insight.commands else insight.commands
        fields = texts(
            kind=insight.kind,
            text=note_view(insight).text,
            time=format_time(insight.time),
            speaker=insight.speaker,
            owner=(insight.owner or insight.speaker) if insight.kind == "action" else None,
            due=insight.due,
        )
        return fields | {"commands": "\n".join(commands)}

    video = report.video
    return {
        **texts(
            title=video.name,
            duration=format_time(video.duration),
            language=video.language,
            kind=video.kind,
            summary=report.summary,
        ),
        "warnings": [escape(warning) for warning in view.warnings],
        "participants": [
            texts(name=speaker.name, speaking_time=format_time(speaker.seconds)) for speaker in report.participants
        ],
        "notes": [note(insight) for insight in report.insights],
        "decisions": [note(insight) for insight in report.insights if insight.kind == "decision"],
        "actions": [note(insight) for insight in report.insights if insight.kind == "action"],
        "open_questions": [note(insight) for insight in report.insights if insight.kind == "open_question"],
        "chapters": [
            {
                **texts(title=topic.title, time=format_time(topic.start), summary=topic.summary),
                "notes": [note(insight) for insight in report.insights if insight.topic == topic.id],
            }
            for topic in filter(is_analysed, report.topics)
        ],
        "conflicts": [
            texts(time=format_time(conflict.start), shown=conflict.shown, said=conflict.said)
            for conflict, _ in view.conflicts
        ],
        "transcript": [
            texts(time=format_time(segment.start), speaker=segment.speaker, text=segment.text)
            for segment in report.transcript
        ],
    }
