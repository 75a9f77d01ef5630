"""Whose each conversation or guide is, and which jobs it quotes. What was said is in LangGraph's checkpoints."""

import uuid
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime

import sqlalchemy as sa

from app.storage.schema import jobs, thread_jobs, threads
from domain.errors import NotFound


class Threads:
    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine

    def use(self, thread: str | None, kind: str, owner: str | None) -> str:
        """Without one, a new one is begun."""
        now = datetime.now(UTC)
        with self._engine.begin() as connection:
            if thread is None:
                thread = uuid.uuid4().hex
                connection.execute(threads.insert().values(id=thread, kind=kind, owner=owner, used_at=now))
                return thread
            own = threads.update().where(threads.c.id == thread, threads.c.kind == kind, threads.c.owner == owner)
            if not connection.execute(own.values(used_at=now)).rowcount:
                why = "A thread ends after 30 idle days, and when a recording that it quotes is deleted."
                raise NotFound("thread_not_found", f"There is no thread with this id. {why}")
        return thread

    def quote(self, thread: str, job_ids: Iterable[str]) -> None:
        for job_id in set(job_ids):
            with suppress(sa.exc.IntegrityError), self._engine.begin() as connection:
                connection.execute(thread_jobs.insert().values(thread_id=thread, job_id=job_id))

    def is_sound(self, thread: str) -> bool:
        """Whether it is still there, with all the jobs that it quotes."""
        lost = sa.select(thread_jobs.c.thread_id).where(
            thread_jobs.c.thread_id == thread, ~sa.exists().where(jobs.c.id == thread_jobs.c.job_id)
        )
        return bool(self._ids(sa.select(threads.c.id).where(threads.c.id == thread))) and not self._ids(lost)

    def quoting(self, job_id: str) -> list[str]:
        return self._ids(sa.select(thread_jobs.c.thread_id).where(thread_jobs.c.job_id == job_id))

    def idle_since(self, instant: datetime) -> list[str]:
        return self._ids(sa.select(threads.c.id).where(threads.c.used_at < instant))

    def delete(self, thread: str) -> None:
        with self._engine.begin() as connection:
            connection.execute(threads.delete().where(threads.c.id == thread))

    def _ids(self, query: sa.Executable) -> list[str]:
        with self._engine.connect() as connection:
            return list(connection.scalars(query))
