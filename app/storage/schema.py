"""The tables. A change here needs a migration in migrations/versions; a test compares the two."""

from datetime import UTC, datetime

import sqlalchemy as sa


class Instant(sa.TypeDecorator[datetime]):
    """SQLite keeps no time zone, so UTC is put back on the way out."""

    impl = sa.DateTime(timezone=True)
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=value.tzinfo or UTC)


metadata = sa.MetaData()

jobs = sa.Table(
    "jobs",
    metadata,
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("id", sa.String, nullable=False, unique=True),
    sa.Column("owner", sa.String),
    sa.Column("name", sa.String, nullable=False),
    sa.Column("media_type", sa.String),
    sa.Column("digest", sa.String, index=True),
    sa.Column("options", sa.JSON, nullable=False),
    sa.Column("duration", sa.Float),
    sa.Column("thumbnail", sa.String),
    sa.Column("attempt", sa.Integer, nullable=False),
    sa.Column("executor", sa.String),
    sa.Column("deaths", sa.Integer, nullable=False),
    sa.Column("status", sa.String, nullable=False, index=True),
    sa.Column("stage", sa.String, nullable=False),
    sa.Column("progress", sa.Float, nullable=False),
    sa.Column("detail", sa.String),
    sa.Column("missing", sa.JSON, nullable=False),
    sa.Column("error", sa.JSON(none_as_null=True)),
    sa.Column("created_at", Instant, nullable=False),
    sa.Column("started_at", Instant),
    sa.Column("finished_at", Instant),
    sqlite_autoincrement=True,
)

steps = sa.Table(
    "job_steps",
    metadata,
    sa.Column("job_id", sa.String, sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("attempt", sa.Integer, primary_key=True),
    sa.Column("name", sa.String, primary_key=True),
    sa.Column("outcome", sa.String, nullable=False),
    sa.Column("detail", sa.String, nullable=False),
    sa.Column("started_at", Instant, nullable=False),
    sa.Column("finished_at", Instant, nullable=False),
)

executors = sa.Table(
    "executors",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    sa.Column("alive_until", Instant, nullable=False),
)
