"""The terms that each owner has had remembered, so that later recordings spell them rightly."""

from contextlib import suppress
from datetime import UTC, datetime

import sqlalchemy as sa

from app.storage.schema import vocabulary


class Vocabulary:
    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine

    def terms(self, owner: str | None) -> list[str]:
        """Return the owner's terms, newest first."""
        query = sa.select(vocabulary.c.term).where(vocabulary.c.owner == (owner or ""))
        with self._engine.connect() as connection:
            return list(connection.scalars(query.order_by(vocabulary.c.created_at.desc())))

    def add(self, owner: str | None, term: str) -> None:
        with suppress(sa.exc.IntegrityError), self._engine.begin() as connection:
            connection.execute(vocabulary.insert().values(owner=owner or "", term=term, created_at=datetime.now(UTC)))

    def remove(self, owner: str | None, term: str) -> None:
        with self._engine.begin() as connection:
            connection.execute(
                vocabulary.delete().where(vocabulary.c.owner == (owner or ""), vocabulary.c.term == term)
            )
