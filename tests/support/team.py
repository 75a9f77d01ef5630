"""An API and workers that share a database and a bucket, and no disk."""

from contextlib import ExitStack
from itertools import count

from tests.support.running import Server, until
from tests.support.services import Relay, query


class Team(ExitStack):
    def __init__(self, folder, postgres, seaweed, **settings):
        super().__init__()
        self._folder, self._seaweed, self._numbers = folder, seaweed, count()
        self.database, self.place = postgres.new_database(), seaweed.new_place()
        self.way_to_store = self.enter_context(Relay(seaweed.port))
        self.env = seaweed.environment(self.way_to_store.port)
        self.settings = {"database_url": self.database, "storage_url": self.place, **settings}

    def member(self, role, **settings):
        """Not yet started. All share one set of switches."""
        (folder := self._folder / f"{role}-{next(self._numbers)}").mkdir()
        settings = self.settings | ({"worker_slots": 0} if role == "serve" else {}) | settings
        member = Server(folder, role, self._folder / "switches", self.env, **settings)
        self.push(member)
        return member

    def start(self, *roles):
        """All at once, so that they meet in the migrations."""
        members = [self.member(role) for role in roles]
        for member in members:
            member.launch()
        for member in members:
            until(member.is_ready)
        return members

    def files(self):
        return self._seaweed.keys(self.place)

    def rows(self, table):
        return query(self.database, f"SELECT count(*) FROM {table}")[0][0]
