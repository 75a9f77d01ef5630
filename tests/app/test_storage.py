from contextlib import closing
from datetime import UTC, datetime

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from app.storage.database import sqlite_engine
from app.storage.job import Step
from app.storage.schema import metadata
from app.storage.store import Store
from domain.errors import ShowtellError
from domain.recording import Options


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path)) as opened:
        yield opened


def test_the_migrations_make_the_schema(store):
    with sqlite_engine(store.root / "records.db").connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_newer_releases_folder_is_refused(store):
    with sqlite_engine(store.root / "records.db").begin() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(ShowtellError, match="newer Showtell"):
        Store(store.root)


def test_an_attempt_that_was_canceled_cannot_touch_its_retry(store):
    first = store.records.create("j", "talk.mp4", Options(), None, "video/mp4", None)
    assert store.records.finish(first, "canceled")
    canceled = store.records.find("j")
    assert store.records.requeue(canceled).attempt == 2
    assert store.records.requeue(canceled) is None
    assert not store.records.advance(first, "speech", 0.5, None)
    assert not store.records.finish(first, "succeeded")
    assert store.records.find("j").status == "queued"


def test_only_deaths_count_against_a_job_and_only_its_last_executor_may_write(store):
    store.records.create("j", "talk.mp4", Options(), None, "video/mp4", None)
    store.records.release(store.records.claim("j", 1, "stopped"))
    paused = store.records.claim("j", 1, "paused")
    adopter = store.records.claim("j", 1, "adopter")
    assert (paused.deaths, adopter.deaths) == (0, 1)
    assert not store.records.advance(paused, "speech", 0.5, None)
    assert not store.records.finish(paused, "failed")
    for outcome in ("failed", "succeeded", "reused"):
        now = datetime.now(UTC)
        store.records.log(
            "j", Step(attempt=1, name="frames", outcome=outcome, detail="", started_at=now, finished_at=now)
        )
    assert [step.outcome for step in store.records.steps("j")] == ["succeeded"]
    assert store.records.find("j").deaths == 0


def test_a_damaged_database_is_named(tmp_path):
    (tmp_path / "records.db").write_bytes(b"not a database" * 100)
    with pytest.raises(ShowtellError, match=r"records\.db"):
        Store(tmp_path)


def test_sweeping_removes_a_dead_upload_and_spares_a_live_one(store):
    (dead := store.root / "incoming/dead").mkdir()
    dead.with_suffix(".lock").touch()
    with store.incoming() as live:
        store.sweep()
        assert (live.path.exists(), dead.exists()) == (True, False)
