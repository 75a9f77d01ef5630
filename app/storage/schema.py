"""The tables. A change here needs a migration in migrations/versions; a test compares the two."""

import re
from datetime import UTC, datetime

import sqlalchemy as sa


class Instant(sa.TypeDecorator[datetime]):
    """Always in UTC. SQLite keeps no time zone, and PostgreSQL answers in its own."""

    impl = sa.DateTime(timezone=True)
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=value.tzinfo or UTC).astimezone(UTC)


class Text(sa.TypeDecorator[str]):
    """PostgreSQL refuses a NUL, even in a comparison, and neither database takes half a surrogate pair."""

    impl = sa.String
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> str | None:
        return value and re.sub("[\0\ud800-\udfff]", "\ufffd", value)


metadata = sa.MetaData()

jobs = sa.Table(
    "jobs",
    metadata,
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("id", Text, nullable=False, unique=True),
    sa.Column("owner", Text),
    sa.Column("name", Text, nullable=False),
    sa.Column("media_type", Text),
    sa.Column("digest", Text, index=True),
    sa.Column("options", sa.JSON, nullable=False),
    sa.Column("duration", sa.Float),
    sa.Column("thumbnail", Text),
    sa.Column("attempt", sa.Integer, nullable=False),
    sa.Column("executor", Text),
    sa.Column("deaths", sa.Integer, nullable=False),
    sa.Column("status", Text, nullable=False, index=True),
    sa.Column("stage", Text, nullable=False),
    sa.Column("progress", sa.Float, nullable=False),
    sa.Column("detail", Text),
    sa.Column("missing", sa.JSON, nullable=False),
    sa.Column("error", sa.JSON(none_as_null=True)),
    sa.Column("created_at", Instant, nullable=False),
    sa.Column("started_at", Instant),
    sa.Column("finished_at", Instant),
    sa.Column("request_key", Text, index=True, unique=True),
    sa.Column("request_digest", Text),
    sa.Column("trace", Text),
    sa.Column("origin", sa.JSON(none_as_null=True)),
    sa.Index("ix_jobs_owner", "owner", "number"),
    sqlite_autoincrement=True,
)

steps = sa.Table(
    "job_steps",
    metadata,
    sa.Column("job_id", Text, sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("attempt", sa.Integer, primary_key=True),
    sa.Column("name", Text, primary_key=True),
    sa.Column("outcome", Text, nullable=False),
    sa.Column("detail", Text, nullable=False),
    sa.Column("started_at", Instant, nullable=False),
    sa.Column("finished_at", Instant, nullable=False),
)

executors = sa.Table(
    "executors",
    metadata,
    sa.Column("id", Text, primary_key=True),
    sa.Column("alive_until", Instant, nullable=False),
    sa.Column("slots", sa.Integer, nullable=False, server_default="0"),
)

transits = sa.Table(
    "transits",
    metadata,
    sa.Column("job_id", Text, primary_key=True),
    sa.Column("executor", Text),
    sa.Column("attempts", sa.Integer, nullable=False),
)

indexed = sa.Table(
    "indexed",
    metadata,
    sa.Column("job_number", sa.Integer, sa.ForeignKey("jobs.number", ondelete="CASCADE"), primary_key=True),
    sa.Column("stamp", Text, nullable=False),
    sa.Column("format", sa.Integer, nullable=False),
    sa.Column("language", Text),
    sa.Column("model", Text),
    sa.Column("passages", sa.Integer, nullable=False),
    sa.Column("sketches", sa.LargeBinary, nullable=False),
)

# Each database also has `passage_terms`, its own full-text index of `terms`.
passages = sa.Table(
    "passages",
    metadata,
    sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True, autoincrement=False),
    sa.Column(
        "job_number", sa.Integer, sa.ForeignKey("indexed.job_number", ondelete="CASCADE"), nullable=False, index=True
    ),
    sa.Column("vector", sa.LargeBinary, nullable=False),
    sa.Column("terms", Text, nullable=False),
    sa.Column("content", Text, nullable=False),
)

collections = sa.Table(
    "collections",
    metadata,
    sa.Column("job_id", Text, sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("name", Text, primary_key=True, index=True),
)

threads = sa.Table(
    "threads",
    metadata,
    sa.Column("id", Text, primary_key=True),
    sa.Column("owner", Text),
    sa.Column("kind", Text, nullable=False),
    sa.Column("used_at", Instant, nullable=False),
)

# A row outlives its job, until the thread's checkpoints have gone too.
thread_jobs = sa.Table(
    "thread_jobs",
    metadata,
    sa.Column("thread_id", Text, sa.ForeignKey("threads.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("job_id", Text, primary_key=True, index=True),
)
