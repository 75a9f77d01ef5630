"""The report. Times are seconds on the player's clock, where the file starts at 0."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False), AfterValidator(lambda value: round(value, 3))]
Share = Annotated[float, Field(ge=0, le=1), AfterValidator(lambda value: round(value, 3))]
Span = tuple[Seconds, Seconds]
FrameKind = Literal["slide", "code", "screen", "person", "scene"]
VideoKind = Literal["lecture", "meeting", "how_to", "interview", "other"]
CorrelationKind = Literal["agrees", "conflict", "doubtful", "shown_only", "said_only"]


class Model(BaseModel):
    model_config = ConfigDict(frozen=True, json_schema_serialization_defaults_required=True)


class Timed(Model):
    start: Seconds
    end: Seconds

    @model_validator(mode="after")
    def _runs_forward(self) -> Self:
        if self.end < self.start:
            raise ValueError(f"ends at {self.end}, before its start at {self.start}")
        return self

    @property
    def length(self) -> float:
        return self.end - self.start


class Segment(Timed):
    """One spoken sentence."""

    id: str
    text: str
    speaker: str | None = None
    confidence: Share | None = Field(None, description="The mean probability of its words; null for captions.")


class Table(Model):
    header: list[str]
    rows: list[list[str]]


class Command(Model):
    """A command typed at a terminal's prompt."""

    time: Seconds = Field(description="A moment at which it is on screen.")
    text: str


class Frame(Timed):
    """One appearance of a slide or scene, in its most complete state."""

    id: str
    time: Seconds = Field(description="When the picture was taken.")
    kind: FrameKind
    title: str
    text: str = Field(description="In reading order. A table's row is one line, with ` | ` between its cells.")
    image: str = Field(description="The route that serves the picture.")
    repeat_of: str | None = Field(None, description="The frame in which this was first shown.")
    tables: list[Table] = []
    commands: list[Command] = Field([], description="Those that no earlier frame has, also if they scrolled away.")
    confidence: Share | None = Field(None, description="The OCR's mean score; null without text.")


class Topic(Timed):
    id: str
    title: str = Field(min_length=1)
    summary: str
    evidence: list[str] = Field([], description="For its summary.")
    frame: str | None = Field(None, description="Its picture: the most important frame on screen during it.")


class KeyMoment(Model):
    id: str
    time: Seconds
    frame: str
    importance: Share
    description: str
    described_from: Literal["text", "picture"] | None = Field(None, description="Null unless a model wrote it.")


class Correlation(Timed):
    kind: CorrelationKind
    shown: str | None = Field(description="One screen line or table cell; null for `said_only`.")
    said: str | None = Field(description="Null for `shown_only`.")
    evidence: list[str] = Field(min_length=1)
    confidence: Share = Field(
        1, description="From how sure the OCR and Whisper were, and how well the two sides match."
    )


class Insight(Model):
    kind: str
    text: str = Field(min_length=1)
    topic: str
    time: Seconds = Field(0, description="Where to start playing for it.")
    speaker: str | None = Field(None, description="Who is quoted, or who has an action to do.")
    commands: list[str] = Field([], description="Exactly as they were typed. They are also the last lines of `text`.")
    evidence: list[str] = Field(min_length=1)
    written: bool = Field(False, description="Whether a model worded it.")


class Review(Model):
    """The judge's verdict on the draft that was kept."""

    approved: bool
    scores: dict[str, float] = Field(description="By rule, from 1 to 5. An unreadable verdict counts as 0.")
    drafts: int = Field(description="How many were judged.")


class Notice(Model):
    """Something that was skipped or degraded."""

    code: str
    message: str


class Coverage(Model):
    """The spans that were examined."""

    heard: list[Span]
    seen: list[Span]


class Usage(Model):
    seconds: Seconds
    method: str
    model_calls: int = Field(0, description="Calls to a language or vision model; the next four are about these.")
    retries: int = Field(0, description="Requests that were sent again after an error or a timeout.")
    rejected: int = Field(0, description="Replies that failed the checks.")
    tokens: int = 0
    cost: float = 0


class Video(Model):
    name: str
    duration: Seconds
    language: str | None = Field(description="Null when nothing is said.")
    kind: VideoKind
    audio_track: int | None = Field(None, description="The track that was transcribed, counted from 1.")
    has_picture: bool = False
    has_sound: bool = Field(False, description="Captions alone have neither.")
    clock_start: Seconds = Field(0, description="The file's own first timestamp, from which some players count.")


class Report(Model):
    schema_version: Literal[1] = 1
    job_id: str
    status: Literal["succeeded", "partial"]
    video: Video
    summary: str
    summary_evidence: list[str] = []
    review: Review | None = Field(None, description="Null unless a language model judged the notes.")
    transcript: list[Segment]
    frames: list[Frame]
    topics: list[Topic]
    key_moments: list[KeyMoment]
    correlations: list[Correlation]
    insights: list[Insight]
    coverage: Coverage
    warnings: list[Notice]
    missing: list[str] = Field(description="Why the status is `partial`: `media`, or the stages and agents at fault.")
    usage: dict[str, Usage] = Field(description="By stage and agent.")
