"""Reading and changing job records. Each change of state is one conditional UPDATE, so racing processes are safe."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from app.storage.job import ACTIVE, JobRecord, NewJob, Stage, Status, Step
from app.storage.schema import Instant, jobs, steps, transits
from domain.errors import ShowtellError
from domain.report import Notice

_FRESH: dict[str, Any] = {
    "status": "queued",
    "stage": "probe",
    "progress": 0,
    "missing": [],
    "error": None,
    "executor": None,
    "deaths": 0,
}
_MOST_TWINS = 20


class KeyTaken(Exception):
    pass


class Records:
    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine

    def create(self, job_id: str, new: NewJob, executor: str) -> JobRecord:
        """In place of this executor's transit. Raises KeyTaken if another job has the same request key."""
        insert = jobs.insert().values(**new.model_dump(), **_FRESH, id=job_id, attempt=1, created_at=datetime.now(UTC))
        announced = transits.delete().where(transits.c.job_id == job_id, transits.c.executor == executor)
        try:
            with self._engine.begin() as connection:
                if not connection.execute(announced).rowcount:
                    raise ShowtellError("interrupted", "The upload was interrupted. Send it again.")
                return JobRecord.model_validate(dict(connection.execute(insert.returning(jobs)).mappings().one()))
        except sa.exc.IntegrityError as error:
            raise KeyTaken from error

    def with_request_key(self, key: str) -> JobRecord | None:
        return next(iter(self._jobs(jobs.select().where(jobs.c.request_key == key))), None)

    def find(self, job_id: str) -> JobRecord | None:
        return next(iter(self._jobs(jobs.select().where(jobs.c.id == job_id))), None)

    def starting_with(self, prefix: str) -> list[JobRecord]:
        return self._jobs(jobs.select().where(jobs.c.id.startswith(prefix, autoescape=True)))

    def page(self, owner: str | None, below: int | None, limit: int) -> list[JobRecord]:
        """Newest first. Without an owner, everyone's."""
        query = jobs.select().order_by(jobs.c.number.desc()).limit(limit)
        query = query if owner is None else query.where(jobs.c.owner == owner)
        return self._jobs(query if below is None else query.where(jobs.c.number < sa.literal(below, sa.BigInteger)))

    def with_digest(self, digest: str, owner: str | None) -> list[JobRecord]:
        """The newest of this owner's. That another owner has the same file is not to be learned from here."""
        query = jobs.select().where(jobs.c.digest == digest, jobs.c.owner == owner)
        return self._jobs(query.order_by(jobs.c.number.desc()).limit(_MOST_TWINS))

    def active(self) -> list[JobRecord]:
        return self._jobs(jobs.select().where(jobs.c.status.in_(ACTIVE)).order_by(jobs.c.number))

    def count(self, status: Status) -> int:
        with self._engine.connect() as connection:
            return connection.execute(sa.select(sa.func.count()).where(jobs.c.status == status)).scalar_one()

    def first_queued_at(self) -> datetime | None:
        """A retry does not count, since it keeps the time of its upload."""
        query = sa.select(sa.func.min(jobs.c.created_at)).where(jobs.c.status == "queued", jobs.c.attempt == 1)
        with self._engine.connect() as connection:
            first: datetime | None = connection.scalar(query)
        return first

    def claim(self, job_id: str, attempt: int, executor: str) -> JobRecord | None:
        """None if the attempt has ended. From now on, whoever held it before can change nothing."""
        update = jobs.update().where(jobs.c.id == job_id, jobs.c.attempt == attempt, jobs.c.status.in_(ACTIVE))
        deaths = jobs.c.deaths + sa.case((jobs.c.executor != executor, 1), else_=0)
        return next(iter(self._jobs(update.values(executor=executor, deaths=deaths).returning(jobs))), None)

    def holds(self, job: JobRecord) -> bool:
        """Whether this attempt is still wanted, and under this claim."""
        now = self.find(job.id)
        return now is not None and now.status in ACTIVE and (now.attempt, now.executor) == (job.attempt, job.executor)

    def release(self, job: JobRecord) -> None:
        self._change(job, executor=None)

    def advance(self, job: JobRecord, stage: Stage, progress: float, detail: str | None) -> bool:
        """False if this attempt is no longer wanted. Progress never goes back, even when a step is run again."""
        return self._change(
            job,
            status="running",
            stage=stage,
            progress=sa.case((jobs.c.progress > progress, jobs.c.progress), else_=progress),
            detail=detail,
            started_at=sa.func.coalesce(jobs.c.started_at, sa.literal(datetime.now(UTC), Instant)),
        )

    def describe(self, job: JobRecord, duration: float, thumbnail: str | None) -> None:
        self._change(job, duration=duration, thumbnail=thumbnail)

    def downloaded(self, job: JobRecord, media_type: str | None, digest: str | None) -> None:
        self._change(job, media_type=media_type, digest=digest)

    def finish(self, job: JobRecord, status: Status, missing: Sequence[str] = (), error: Notice | None = None) -> bool:
        """False if this attempt had already ended. One that is cut short keeps the stage that it reached."""
        done = {"stage": "done", "progress": 1} if status in ("succeeded", "partial") else {}
        cause = error and error.model_dump()
        now = datetime.now(UTC)
        return self._change(
            job, status=status, missing=list(missing), error=cause, detail=None, finished_at=now, **done
        )

    def requeue(self, job: JobRecord) -> JobRecord | None:
        """None if another request got there first."""
        update = jobs.update().where(jobs.c.id == job.id, jobs.c.attempt == job.attempt, jobs.c.status == job.status)
        update = update.values(**_FRESH, attempt=job.attempt + 1, started_at=None, finished_at=None)
        return next(iter(self._jobs(update.returning(jobs))), None)

    def finished_before(self, instant: datetime, limit: int) -> list[JobRecord]:
        return self._jobs(jobs.select().where(jobs.c.finished_at < instant).order_by(jobs.c.number).limit(limit))

    def log(self, job_id: str, step: Step) -> None:
        """Does nothing if the job is deleted, or if the step is already logged and did not fail."""
        same = (steps.c.job_id == job_id, steps.c.attempt == step.attempt, steps.c.name == step.name)
        with suppress(sa.exc.IntegrityError), self._engine.begin() as connection:
            connection.execute(steps.delete().where(*same, steps.c.outcome == "failed"))
            connection.execute(steps.insert().values(job_id=job_id, **step.model_dump()))
            connection.execute(jobs.update().where(jobs.c.id == job_id).values(deaths=0))

    def steps(self, job_id: str) -> list[Step]:
        query = steps.select().where(steps.c.job_id == job_id).order_by(steps.c.attempt, steps.c.started_at)
        with self._engine.connect() as connection:
            return [Step.model_validate(dict(row)) for row in connection.execute(query).mappings()]

    def _change(self, job: JobRecord, **values: Any) -> bool:
        """A record that names an executor speaks for that one alone."""
        update = jobs.update().where(jobs.c.id == job.id, jobs.c.attempt == job.attempt, jobs.c.status.in_(ACTIVE))
        update = update.where(jobs.c.executor == job.executor) if job.executor else update
        with self._engine.begin() as connection:
            return connection.execute(update.values(**values)).rowcount == 1

    def _jobs(self, statement: sa.Executable) -> list[JobRecord]:
        with self._engine.begin() as connection:
            return [JobRecord.model_validate(dict(row)) for row in connection.execute(statement).mappings()]
