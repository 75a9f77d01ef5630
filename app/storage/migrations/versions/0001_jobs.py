"""Jobs, their steps, and the executors' heartbeats."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    instant = sa.DateTime(timezone=True)
    op.create_table(
        "jobs",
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
        sa.Column("error", sa.JSON),
        sa.Column("created_at", instant, nullable=False),
        sa.Column("started_at", instant),
        sa.Column("finished_at", instant),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "job_steps",
        sa.Column("job_id", sa.String, sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("attempt", sa.Integer, primary_key=True),
        sa.Column("name", sa.String, primary_key=True),
        sa.Column("outcome", sa.String, nullable=False),
        sa.Column("detail", sa.String, nullable=False),
        sa.Column("started_at", instant, nullable=False),
        sa.Column("finished_at", instant, nullable=False),
    )
    op.create_table(
        "executors",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("alive_until", instant, nullable=False),
    )
