import pytest
from hypothesis import settings

from app.settings import Settings
from domain.protocols import unwatched
from inference.cache import ModelCache
from inference.embeddings import EmbedderLoader
from tests.support import clips
from tests.support.hub import Hub
from tests.support.running import Server

settings.register_profile("seeded", derandomize=True, max_examples=100, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def models():
    own = Settings()
    return ModelCache(own.model_dir, own.model_hub)


@pytest.fixture(scope="session")
def embedder(models):
    return EmbedderLoader(models)(unwatched)


@pytest.fixture(scope="session")
def talk(tmp_path_factory):
    return clips.write_talk(tmp_path_factory.mktemp("clips") / "talk.mp4")


@pytest.fixture(scope="session")
def long_talk(tmp_path_factory):
    return clips.write_long_talk(tmp_path_factory.mktemp("clips") / "long.mp4")


@pytest.fixture(scope="session")
def captions(tmp_path_factory):
    path = tmp_path_factory.mktemp("clips") / "words.vtt"
    path.write_text(
        "WEBVTT\n\n00:00.500 --> 00:04.500\nTwo tablespoons of muscovado go into the rub.\n\n"
        "00:05.600 --> 00:12.000\nYou want a grill temperature of 225 degrees.\n"
    )
    return path


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """Shared: a test leaves no job running on it."""
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture
def hub():
    with Hub() as running:
        yield running
