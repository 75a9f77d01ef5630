"""How well and how fast the library searches and answers: make bench-library [ONLY='finding quick full']."""

import json
import os
import random
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from statistics import mean, median, quantiles

import sqlalchemy as sa

from app.library.search.index import IndexEntry, Scope, SearchIndex
from app.library.search.ranking import SEMANTIC_WEIGHT
from app.library.service import Library
from app.settings import Settings
from app.storage.schema import indexed, jobs, passages
from app.storage.store import Store
from benchmarks.answers import answers, other_answers, tutorials
from benchmarks.commands import WORK, Json, analyze, print_table
from benchmarks.extraction import extraction
from inference.cache import ModelCache
from inference.embeddings import EmbedderLoader
from tests.support.external_servers import Postgres
from tests.support.processes import Server

MEETINGS = WORK / "meetings-library"


@contextmanager
def meetings(data: Path) -> Iterator[tuple[Store, Library, dict[str, list[Json]]]]:
    """Open a library of the meetings. Their questions come with it, by job id and in the order of their names."""
    files = sorted(data.glob("data/meetings/*.vtt"))
    if not MEETINGS.exists():
        analyze(*files, data=MEETINGS)
    settings = Settings(data_dir=MEETINGS)
    with closing(Store.from_settings(settings)) as store:
        library = Library(settings, store, EmbedderLoader(ModelCache(settings.model_dir)))
        for job in library.indexer.stale_jobs(library.index.list_jobs(Scope())):
            library.indexer.reindex(job)
        ids = {job.name: job.job_id for job in library.index.list_jobs(Scope())}
        yield (
            store,
            library,
            {ids[f.name]: json.loads(f.with_suffix(".truth.json").read_text())["queries"] for f in files},
        )


def is_found(library: Library, job: str, question: Json, scope: Scope) -> bool:
    hits = library.search(question["query"], scope, 5).items
    assert all(hit.length <= 60 for hit in hits)
    return any(h.job_id == job and h.start < end and start < h.end for h in hits for start, end in question["spans"])


def finding(data: Path) -> None:
    rows = {}
    with meetings(data) as (_, library, questions):
        halves = {"tuning half": [*questions][::2], "reported half": [*questions][1::2], "all": [*questions]}
        for method, share in {"Keywords": 0.0, "Embeddings": 1.0, "Both": SEMANTIC_WEIGHT}.items():
            library.searcher.semantic_weight, row = share, {}
            for where in ("in its meeting", "in all 24"):
                scopes = {job: Scope(jobs=(job,) if where == "in its meeting" else ()) for job in questions}
                found = {job: [is_found(library, job, q, scopes[job]) for q in own] for job, own in questions.items()}
                row |= {
                    f"{where}, {h}": f"{mean(x for job in own for x in found[job]):.3f}" for h, own in halves.items()
                }
            rows[method] = row
        print_table(f"Top 5, of {sum(map(len, questions.values()))} questions", rows)


def fill(source: Store, target: Store, questions: dict[str, list[Json]], hours: float) -> None:
    """Fill a library with copies of the meetings' index entries, so that each word is as common as among them."""
    with source.database.engine.connect() as reading:
        originals = []
        for job in reading.execute(jobs.select().where(jobs.c.id.in_(questions))).mappings().all():
            about = reading.execute(indexed.select().where(indexed.c.job_number == job["number"])).mappings().one()
            own = sa.select(*(passages.c[name] for name in IndexEntry._fields)).where(
                passages.c.job_number == job["number"]
            )
            originals.append((job, about, [IndexEntry(*row) for row in reading.execute(own.order_by(passages.c.id))]))
    with target.database.engine.connect() as connection:
        seconds = connection.scalar(sa.select(sa.func.sum(jobs.c.duration))) or 0
    order = random.Random(1)
    while seconds < hours * 3600:
        for job, about, entries in order.sample(originals, len(originals)):
            if seconds < hours * 3600:
                copy = {name: value for name, value in job.items() if name != "number"} | {"id": uuid.uuid4().hex}
                with target.database.engine.begin() as connection:
                    number = connection.execute(jobs.insert().values(copy).returning(jobs.c.number)).scalar_one()
                SearchIndex(target.database.engine).replace(
                    number, entries, **{n: about[n] for n in ("format", "language", "model", "sketches")}
                )
                seconds += job["duration"]


def timed(server: Server, queries: list[str]) -> list[float]:
    def milliseconds(query: str) -> float:
        started = time.perf_counter()
        server.http.get("/v1/search", params={"q": query}).raise_for_status()
        return 1000 * (time.perf_counter() - started)

    milliseconds("warming up")
    return [*map(milliseconds, queries)]


def scaling(data: Path) -> None:
    rows = {}
    with meetings(data) as (source, _, questions):
        queries = [*dict.fromkeys(question["query"] for own in questions.values() for question in own)]
        for name in ("SQLite", "PostgreSQL"):
            with ExitStack() as stack:
                folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
                address = stack.enter_context(Postgres()).new_database() if name == "PostgreSQL" else None
                target, times = stack.enter_context(closing(Store(folder / "data", address))), []
                for hours in (10, 1000):
                    fill(source, target, questions, hours)
                    if address:  # As the server would soon do by itself.
                        with target.database.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as own:
                            own.exec_driver_sql("VACUUM ANALYZE")
                    os.sync()
                    with Server(folder, worker_slots=0, api_keys="me:key", database_url=address or "") as server:
                        server.http.headers["Authorization"] = "Bearer key"
                        with target.database.engine.begin() as connection:
                            connection.execute(jobs.update().values(owner="me"))
                        times.append(timed(server, queries))
                small, large = map(median, times)
                rows[name] = {"10 h, ms": small, "1,000 h, ms": large, "ratio": large / small}
                rows[name]["ratio of p95"] = quantiles(times[1], n=20)[-1] / quantiles(times[0], n=20)[-1]
                rows[name]["MB"] = "" if address else (folder / "data/records.db").stat().st_size // 10**6
    print_table("Median search", rows)


if __name__ == "__main__":
    parts = {
        "finding": finding,
        "scaling": scaling,
        "tutorials": tutorials,
        "extraction": extraction,
        "quick": partial(answers, mode="quick"),
        "quick-other": partial(other_answers, mode="quick"),
        "full": partial(answers, mode="full"),
        "full-other": partial(other_answers, mode="full"),
    }
    for name in sys.argv[2:] or parts:
        parts[name](Path(sys.argv[1]).resolve())
