"""A report as text for the terminal."""

from rich.console import Console
from rich.text import Text

from domain.report import Insight, Report
from domain.spans import stamp
from domain.text import one_line

_WIDEST = 110
_LABELS = {
    "action": "To do",
    "decision": "Decided",
    "open_question": "Open",
    "warning": "Caution",
    "picture": "Picture",
}


def _lead(insight: Insight) -> str:
    """Its text, without its commands."""
    lines = insight.text.splitlines()
    label = ", ".join(filter(None, [_LABELS.get(insight.kind), insight.speaker]))
    return f"{label}: " * bool(label) + (" ".join(lines[: len(lines) - len(insight.commands)]) or "Run:")


def print_report(report: Report) -> None:
    console = Console()
    console.width = min(console.width, _WIDEST)

    def say(text: str, style: str = "", indent: int = 0) -> None:
        # As Text, nothing from the recording is read as markup.
        hanging = 2 if text.startswith("- ") else 0
        for number, line in enumerate(Text(one_line(text), style).wrap(console, console.width - indent - hanging)):
            line.rstrip()
            console.print(Text(" " * (indent + hanging * bool(number))) + line)

    video = report.video
    say(video.name, "bold")
    facts = (stamp(video.duration), video.language, video.kind.replace("_", "-"), report.status, f"job {report.job_id}")
    say(", ".join(filter(None, facts)), "dim")
    for warning in report.warnings:
        say(f"Warning: {warning.message}", "yellow")
    if report.summary:
        console.print()
        say(report.summary)
    for topic in report.topics:
        console.print()
        say(f"{stamp(topic.start)} {topic.title}", "bold")
        if topic.summary and topic.summary != report.summary:
            say(topic.summary, indent=2)
        for insight in report.insights:
            if insight.topic == topic.id and insight.kind != "conflict" and insight.text != topic.summary:
                say(f"- {_lead(insight)} ({stamp(insight.time)})", indent=2)
                for command in insight.commands:  # Never wrapped, so that it can be pasted.
                    console.print(Text(f"      {one_line(command)}", "cyan"), soft_wrap=True)
    if conflicts := [correlation for correlation in report.correlations if correlation.kind == "conflict"]:
        console.print()
        say("Where the screen and the speaker differ", "bold red")
        for conflict in conflicts:
            say(stamp(conflict.start), "bold", indent=2)
            say(f"Shown: {conflict.shown}", indent=4)
            say(f"Said: {conflict.said}", indent=4)
    if calls := sum(usage.model_calls for usage in report.usage.values()):
        tokens, cost = (sum(getattr(usage, field) for usage in report.usage.values()) for field in ("tokens", "cost"))
        scores = ", ".join(f"{rule} {score:g}" for rule, score in report.review.scores.items()) if report.review else ""
        console.print()
        say(f"{calls} model calls, {tokens:,} tokens{f', cost {cost:.4f}' * bool(cost)}.", "dim")
        if scores:
            say(f"The judge's scores, of 5: {scores}.", "dim")
    console.print()
