"""A library of written-out recordings, whose reports the real agents make."""

from contextlib import closing

import pytest
from prometheus_client import CollectorRegistry

from app.language_models import build_language_models
from app.library.service import Library
from app.settings import Settings
from app.storage.folders import encode_json
from app.storage.job import NewJob
from app.storage.store import Store
from domain.evidence import VisionResult
from domain.recording import Options
from domain.report import Coverage, Report, Video
from graph.library_context import build_library_runner
from graph.metrics import AgentMetrics
from inference.entailment import SMALL_ENGLISH_MODEL
from tests.support.transcripts import BREAD, PLANETS, make_frame, make_segments

_SHARED_MODELS = {}


class Corpus:
    """A store and its library, to which a test adds finished jobs without any media."""

    def __init__(self, store, loader, analyse):
        self.store, self._loader, self._analyse = store, loader, analyse
        self.library = self.library_with()

    def library_with(self, loader=None, **overrides):
        """Return another Library over the same store, as another process would have."""
        settings = Settings(**overrides, entailment_model=SMALL_ENGLISH_MODEL)
        loader = loader or self._loader
        runner = build_library_runner(loader, AgentMetrics(CollectorRegistry()), 60, build_language_models(settings))
        library = Library(settings, self.store, loader, runner)
        if loader is self._loader:  # Each model is then loaded once.
            library.models = _SHARED_MODELS.setdefault(loader, library.models)
        return library

    def add(self, name, segments, frames=(), owner=None, language="en", overlays=(), library=None, kind=None):
        """Store and index a finished job with this transcript and these frames, and return its id."""
        found = self._analyse(segments, frames, language, kind)
        with self.store.incoming() as folder:
            report = Report(
                job_id=folder.path.name,
                status="succeeded",
                video=Video(name=name, duration=found.topics[-1].end, language=language, kind=found.kind),
                transcript=segments,
                frames=frames,
                coverage=Coverage(heard=[], seen=[]),
                **{field: getattr(found, field) for field in type(found).model_fields if field in Report.model_fields},
                warnings=[],
                missing=[],
                usage={},
            )
            folder.file("report").write_bytes(encode_json(Report, report))
            folder.file("seen").write_bytes(encode_json(VisionResult, VisionResult(frames=frames, overlays=overlays)))
            job = self.store.create_job(folder, NewJob(name=name, options=Options(), owner=owner))
        self.store.records.finish(job, "succeeded")
        (library or self.library).indexer.add(job.number, report)
        return job.id

    def add_samples(self):
        """Add two unrelated talks, and two pork recipes whose figures partly differ."""
        self.bread, self.planets = (
            self.add("bread.vtt", make_segments(*BREAD)),
            self.add("planets.vtt", make_segments(*PLANETS)),
        )
        self.slow = self.add(
            "slow.mp4",
            make_segments(
                "Today we are smoking a pork loin.",
                "You want a grill temperature of 250 degrees.",
                "The cook time is about an hour and a half.",
                "Near the end I brush on a glaze of honey.",
                "Pull it when the internal temperature is 140 degrees.",
                "Now let it rest for fifteen minutes under loose foil.",
            ),
            [
                make_frame("Fire", "Grill temperature: 225 °F", "Cook time: 90 minutes", "Order INC-4471", end=15),
                make_frame("Finish", "Glaze: 2 tbsp", "Pull at 140 °F internal", "Rest: 15 minutes", start=15),
            ],
        )
        self.fast = self.add(
            "fast.vtt",
            make_segments(
                "This pork loin is ready within the evening.",
                "Keep the grill temperature at three hundred and seventy five degrees with the lid down.",
                "The cook time is forty five minutes, and you should turn it once.",
                "Take it off at an internal temperature of 140 degrees, which is sixty Celsius.",
                "Give it a ten minute rest while you chop the parsley.",
            ),
        )
        return self


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def corpus(request, tmp_path, load_embedder, analyse):
    """An empty library, on each kind of database."""
    address = request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else None
    with closing(Store(tmp_path, address)) as store:
        yield Corpus(store, load_embedder, analyse)


@pytest.fixture(scope="module")
def samples(tmp_path_factory, load_embedder, analyse):
    """A library on SQLite that holds the four sample recordings."""
    with closing(Store(tmp_path_factory.mktemp("library"))) as store:
        yield Corpus(store, load_embedder, analyse).add_samples()
