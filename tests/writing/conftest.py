import os

import pytest

from app.settings import Settings
from inference.embeddings import EmbedderLoader
from tests.support.graphs import Graph


@pytest.fixture(scope="session")
def load_embedder(models):
    return EmbedderLoader(models)


@pytest.fixture
def graph(tmp_path, chat, load_embedder, monkeypatch):
    """From settings to a graph whose model is `chat`."""
    for name in [name for name in os.environ if name.startswith("SHOWTELL_")]:
        monkeypatch.delenv(name)
    (tmp_path / "picture.jpg").write_bytes(b"a picture")
    usual = {"llm_model": "careful", "llm_base_url": chat.address}
    return lambda **settings: Graph(tmp_path, Settings(**usual | settings), load_embedder)
