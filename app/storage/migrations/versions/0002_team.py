"""Idempotency keys, traces, workers' slots, and files in transit."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    for name in ("request_key", "request_digest", "trace"):
        op.add_column("jobs", sa.Column(name, sa.String))
    op.create_index("ix_jobs_request_key", "jobs", ["request_key"], unique=True)
    op.create_index("ix_jobs_owner", "jobs", ["owner", "number"])
    op.add_column("executors", sa.Column("slots", sa.Integer, nullable=False, server_default="0"))
    op.create_table(
        "transits",
        sa.Column("job_id", sa.String, primary_key=True),
        sa.Column("executor", sa.String),
        sa.Column("attempts", sa.Integer, nullable=False),
    )
