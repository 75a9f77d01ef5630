"""Fixtures that several folders of tests use. Those of session scope are built once in each xdist worker."""

import os
from collections import defaultdict

import pytest
from hypothesis import settings

from agents.base import Findings
from agents.validation import validate_findings
from app.settings import Settings
from app.startup import configure_process
from domain.evidence import Evidence, VisionResult
from domain.probe import probe
from domain.protocols import no_progress
from domain.recording import Options
from graph.wiring import AGENTS
from inference.cache import ModelCache
from inference.embeddings import EmbedderLoader
from inference.entailment import EntailmentLoader, entailment_recipe
from speech.sentences import to_segments
from speech.settings import SpeechSettings
from speech.speakers.voice_encoder import VoiceEncoder
from speech.speakers.voice_model import voice_recipe
from speech.stage import SpeechStage
from speech.transcript import TranscriptMaker
from tests.support import clips
from tests.support.chat import ChatServer
from tests.support.external_servers import Postgres, Seaweed
from tests.support.graph_runner import GraphRunner
from tests.support.hub import ModelHub
from tests.support.processes import ForkedServer
from vision.ocr import OcrReader
from vision.ocr_models import OcrModels
from vision.stage import extract_frames

settings.register_profile("seeded", derandomize=True, max_examples=100, deadline=None, database=None)
settings.load_profile("seeded")

# xdist hands out whole files in the order of collection. With the longest first, no worker ends long after the others.
LONGEST_FIRST = (
    "tests/soak/",
    "tests/app/jobs/test_team.py",
    "tests/app/web/test_report.py",
    "tests/speech/test_stage.py",
    "tests/vision/test_stage.py",
    "tests/app/jobs/",
    "tests/app/web/",
    "tests/deploy/",
    "tests/app/",
)


def pytest_configure():
    configure_process()


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    def rank(item):
        matches = (number for number, prefix in enumerate(LONGEST_FIRST) if item.nodeid.startswith(prefix))
        return next(matches, len(LONGEST_FIRST))

    items.sort(key=rank)


@pytest.fixture(autouse=True)
def reset_scheduler():
    """As root, the AV1 encoder makes its caller a real-time thread, which would starve the tests beside this one."""
    yield
    if hasattr(os, "sched_getscheduler") and os.sched_getscheduler(0) in (os.SCHED_FIFO, os.SCHED_RR):
        os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))


@pytest.fixture(scope="session")
def models():
    """The developer's model cache, which `make test` fills."""
    configured = Settings()
    return ModelCache(configured.model_dir, configured.model_hub)


@pytest.fixture(scope="session")
def load_embedder(models):
    """The one embedder loader, so that each embedding model is loaded once."""
    return EmbedderLoader(models)


@pytest.fixture(scope="session")
def embedder(load_embedder):
    """The English embedding model."""
    return load_embedder("en", no_progress)


@pytest.fixture(scope="session")
def load_entailment(models):
    """Loads each entailment model once, and keeps it with the results that it has cached."""
    loaders = defaultdict(lambda: EntailmentLoader(models))
    return lambda language, progress: loaders[entailment_recipe(language).source](language, progress)


@pytest.fixture(scope="session")
def run_vision(models, tmp_path_factory):
    """A function that runs the vision stage on a file and returns its VisionResult."""
    reader = OcrReader(OcrModels(models.folder))

    def run(path):
        duration = probe(path, no_progress).readable
        return extract_frames(path, duration, tmp_path_factory.mktemp("frames"), "", reader, no_progress)

    return run


def _run_speech_stage(stage, path, scratch, screen, options):
    plan = stage.plan(path, probe(path, no_progress).readable, scratch, options, no_progress)
    indexes = range(len(plan.pieces))
    return plan, [stage.transcribe(plan, index, scratch, screen, options, no_progress) for index in indexes]


@pytest.fixture(scope="session")
def hear(models, tmp_path_factory):
    """A function that runs the speech stage on a file and returns its plan and its sentences.

    It also takes a VisionResult, whose text steers the spelling, and the fields of Options.
    """
    stage = SpeechStage(models, SpeechSettings(whisper_model="base", device="cpu"))

    def run(path, screen=None, **option_fields):
        scratch = tmp_path_factory.mktemp("sound")
        options = Options(**option_fields)
        plan, pieces = _run_speech_stage(stage, path, scratch, screen or VisionResult(), options)
        words = [word for piece in pieces for word in piece.words]
        return plan, to_segments(words, plan.language)

    return run


@pytest.fixture(scope="session")
def load_voices(models):
    """Takes a progress function, and returns the voice encoder."""
    return lambda progress: VoiceEncoder(models.get(voice_recipe(), progress))


@pytest.fixture(scope="session")
def transcribe(models, load_voices, tmp_path_factory):
    """A function that returns a file's Transcript with its speakers. It takes speech settings, a cache and options."""
    with_base = SpeechStage(models, SpeechSettings(whisper_model="base", device="cpu"))

    def run(path, speech_settings=None, cache=models, **option_fields):
        stage = SpeechStage(cache, speech_settings) if speech_settings else with_base
        scratch = tmp_path_factory.mktemp("sound")
        options = Options(**option_fields)
        plan, pieces = _run_speech_stage(stage, path, scratch, VisionResult(), options)
        return TranscriptMaker(scratch, options, load_voices).join_pieces(plan, pieces, no_progress)

    return run


@pytest.fixture(scope="session")
def analyse(load_embedder):
    """A function that runs the four agents' local methods in order, and returns their validated findings."""

    def run(segments, frames=(), language="en", kind=None):
        duration = max(item.end for item in (*segments, *frames))
        evidence = Evidence(duration=duration, language=language, segments=segments, frames=frames, kind=kind)
        findings = Findings()
        for agent in AGENTS:
            added = agent.run(evidence, findings, load_embedder(language, no_progress))
            validate_findings(added, findings, evidence)
            findings = findings.model_copy(update={field: getattr(added, field) for field in added.model_fields_set})
        return findings

    return run


@pytest.fixture
def graph(tmp_path, chat, load_embedder, load_entailment, monkeypatch):
    """A function that builds the analysis graph from settings. Its language model is `chat`."""
    for name in list(os.environ):
        if name.startswith("SHOWTELL_"):
            monkeypatch.delenv(name)
    (tmp_path / "picture.jpg").write_bytes(b"a picture")
    defaults = {"llm_model": "careful", "llm_base_url": chat.address}

    def build(load_entailment=load_entailment, **overrides):
        return GraphRunner(tmp_path, Settings(**defaults | overrides), load_embedder, load_entailment)

    return build


@pytest.fixture(scope="session")
def talk(tmp_path_factory):
    """A video of 15 s, with two slides. The second says 225 degrees where the speaker says 250."""
    return clips.write_talk(tmp_path_factory.mktemp("clips") / "talk.mp4")


@pytest.fixture(scope="session")
def long_talk(tmp_path_factory):
    """A video whose transcription takes two durable steps, so that a test can interrupt it."""
    return clips.write_long_talk(tmp_path_factory.mktemp("clips") / "long.mp4")


@pytest.fixture(scope="session")
def captions(tmp_path_factory):
    """A WebVTT file for `talk`. Only it has the word "muscovado", and it agrees with the slide on 225 degrees."""
    path = tmp_path_factory.mktemp("clips") / "words.vtt"
    path.write_text(
        "WEBVTT\n\n00:00.500 --> 00:04.500\nTwo tablespoons of muscovado go into the rub.\n\n"
        "00:05.600 --> 00:12.000\nYou want a grill temperature of 225 degrees.\n"
    )
    return path


@pytest.fixture
def blank():
    """The `picture` argument of write_clip for a small, empty video."""
    picture, _ = clips.canvas((160, 90))
    return lambda time: picture


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A server with default settings and no keys. Tests share it, so none may leave a job running on it."""
    with ForkedServer(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as running:
        yield running


@pytest.fixture(scope="session")
def seaweed(tmp_path_factory):
    """An S3 server."""
    with Seaweed(tmp_path_factory.mktemp("seaweed")) as running:
        yield running


@pytest.fixture
def hub():
    """A fake model hub that has no files until a test gives it some."""
    with ModelHub() as running:
        yield running


@pytest.fixture
def chat():
    """A scripted language model behind OpenAI's chat API."""
    with ChatServer() as running:
        yield running
