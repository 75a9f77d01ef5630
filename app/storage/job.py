"""A job and its log, as they are stored and as the API shows them."""

from datetime import datetime
from typing import Literal, NamedTuple

from pydantic import Field

from domain.recording import Options
from domain.report import Model, Notice, Seconds, Share

Status = Literal["queued", "running", "succeeded", "partial", "failed", "canceled"]
Stage = Literal["probe", "frames", "speech", "agents", "done"]
ACTIVE = ("queued", "running")


class Job(Model):
    id: str
    name: str
    status: Status
    stage: Stage
    progress: Share
    detail: str | None = Field(description="What is going on within the stage, such as a model's download.")
    missing: list[str] = Field(description="Why the status is `partial`: `media`, or the stages and agents at fault.")
    error: Notice | None
    attempt: int = Field(description="1, and one more for each retry.")
    options: Options
    duration: Seconds | None = Field(description="Null until the file has been probed.")
    thumbnail: str | None = Field(description="The route of a frame's picture; null until there is one.")
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


class Origin(Model):
    url: str
    item: int | None = None
    """Which of several videos at that address, from 1."""


class Listed(NamedTuple):
    origin: Origin
    title: str
    identity: str
    """The same for one video, by whichever address it is reached."""


class NewJob(Model):
    name: str
    options: Options
    owner: str | None = None
    media_type: str | None = None
    """None for captions alone."""
    digest: str | None = None
    """The media file's SHA-256."""
    request_key: str | None = None
    """Stands for the owner and their Idempotency-Key, or the video that they imported."""
    request_digest: str | None = None
    """Stands for all that was sent with that key."""
    trace: str | None = None
    """The `traceparent` of the span that made the job."""
    origin: Origin | None = None
    """Where a worker is to download it from."""


class JobRecord(Job, NewJob):
    number: int
    executor: str | None
    """The claim under which it is being worked on: a process's id, a slash, and a mark of that one claim."""
    deaths: int
    """How many processes have died on it since a step last finished."""

    @property
    def run_id(self) -> str:
        return run_id(self.id, self.attempt)


def run_id(job_id: str, attempt: int) -> str:
    """Names an attempt's workflow and its graph thread."""
    return f"{job_id}-{attempt}"


class Step(Model):
    attempt: int
    name: str
    outcome: Literal["succeeded", "degraded", "failed", "reused"]
    detail: str
    started_at: datetime
    finished_at: datetime
