"""The search index, collections, conversations, and where an imported job came from."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_FULL_TEXT = {
    "sqlite": [
        "CREATE VIRTUAL TABLE passage_terms USING fts5"
        "(terms, content=passages, content_rowid=id, tokenize=ascii, detail=none, columnsize=0)",
        "CREATE TRIGGER passage_added AFTER INSERT ON passages BEGIN "
        "INSERT INTO passage_terms (rowid, terms) VALUES (new.id, new.terms); END",
        "CREATE TRIGGER passage_removed AFTER DELETE ON passages BEGIN "
        "INSERT INTO passage_terms (passage_terms, rowid, terms) VALUES ('delete', old.id, old.terms); END",
    ],
    "postgresql": [
        "ALTER TABLE passages ADD passage_terms tsvector "
        "GENERATED ALWAYS AS (array_to_tsvector(string_to_array(terms, ' '))) STORED",
        "CREATE INDEX passage_terms ON passages USING gin (passage_terms) WITH (gin_pending_list_limit = 256)",
    ],
}


def upgrade() -> None:
    op.add_column("jobs", sa.Column("origin", sa.JSON))
    op.create_table(
        "indexed",
        sa.Column("job_number", sa.Integer, sa.ForeignKey("jobs.number", ondelete="CASCADE"), primary_key=True),
        sa.Column("stamp", sa.String, nullable=False),
        sa.Column("format", sa.Integer, nullable=False),
        sa.Column("language", sa.String),
        sa.Column("model", sa.String),
        sa.Column("passages", sa.Integer, nullable=False),
        sa.Column("sketches", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "passages",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True, autoincrement=False),
        sa.Column(
            "job_number",
            sa.Integer,
            sa.ForeignKey("indexed.job_number", ondelete="CASCADE"),
            nullable=False,
            index=True,
        ),
        sa.Column("vector", sa.LargeBinary, nullable=False),
        sa.Column("terms", sa.String, nullable=False),
        sa.Column("content", sa.String, nullable=False),
    )
    for statement in _FULL_TEXT[op.get_bind().dialect.name]:
        op.execute(statement)
    op.create_table(
        "collections",
        sa.Column("job_id", sa.String, sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("name", sa.String, primary_key=True, index=True),
    )
    op.create_table(
        "threads",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("owner", sa.String),
        sa.Column("kind", sa.String, nullable=False),
        sa.Column("used_at", sa.DateTime(timezone=True), nullable=False),
    )
    op.create_table(
        "thread_jobs",
        sa.Column("thread_id", sa.String, sa.ForeignKey("threads.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("job_id", sa.String, primary_key=True, index=True),
    )
