"""What the stages find in a recording, for the agents to work on."""

from domain.report import Frame, Model, Notice, Seconds, Segment, Span, Timed, Usage


class ScreenText(Timed):
    """Text that was on screen but is in no frame, such as burnt-in captions and footers."""

    text: str


class StageOutput(Model):
    coverage: list[Span] = []
    warnings: list[Notice] = []
    usage: Usage = Usage(seconds=0, method="none")
    made_with: str = ""
    """Stands for the code, models and options, so that a job on the same file can tell whether to reuse this."""


class Seen(StageOutput):
    frames: list[Frame] = []
    overlays: list[ScreenText] = []


class Heard(StageOutput):
    segments: list[Segment] = []
    language: str | None = None
    track: int | None = None


class Evidence(Model):
    """The agents' input, each list in order of time."""

    duration: Seconds
    language: str | None
    segments: list[Segment]
    frames: list[Frame]
