"""A report as text for the terminal."""

from rich.console import Console
from rich.text import Text

from domain.report import Report
from domain.spans import stamp
from domain.text import one_line

_WIDEST = 110


def print_report(report: Report) -> None:
    console = Console()
    console.width = min(console.width, _WIDEST)
    starts = {item.id: item.start for items in (report.transcript, report.frames) for item in items}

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
        own = [(max(starts[key] for key in i.evidence), i) for i in report.insights if i.topic == topic.id]
        for time, insight in sorted(own, key=lambda pair: pair[0]):
            if insight.kind != "conflict":
                say(f"- {insight.text} ({stamp(time)})", indent=2)
    if conflicts := [correlation for correlation in report.correlations if correlation.kind == "conflict"]:
        console.print()
        say("Where the screen and the speaker differ", "bold red")
        for conflict in conflicts:
            say(stamp(conflict.start), "bold", indent=2)
            say(f"Shown: {conflict.shown}", indent=4)
            say(f"Said: {conflict.said}", indent=4)
    console.print()
