"""A prepared model is verified against its manifest, and repaired."""

import os
import shutil

import pytest

from domain.errors import Outage
from domain.protocols import no_progress
from inference.cache import ModelCache, ModelRecipe
from inference.embeddings import embedding_recipe
from inference.manifest import find_damage
from speech.speakers.voice_encoder import VoiceEncoder

WEIGHTS = b"0123456789"
RECIPE = ModelRecipe(
    "maker/model", ["weights"], "copy", lambda source, target: shutil.copy(source / "weights", target / "weights")
)


@pytest.fixture
def cache(tmp_path, hub):
    hub.files["weights"] = WEIGHTS
    return ModelCache(tmp_path, hub.address)


@pytest.mark.parametrize(("content", "damage"), [(None, "is missing"), (b"01234", "has 5 bytes instead of 10")])
def test_a_missing_or_cut_file_is_repaired_at_first_use(cache, content, damage):
    file = cache.get(RECIPE, no_progress) / "weights"
    file.write_bytes(content) if content else file.unlink()
    assert (cache.has(RECIPE), find_damage(file.parent, read_contents=False)) == (False, f"weights {damage}")
    assert (cache.get(RECIPE, no_progress) / "weights").read_bytes() == WEIGHTS


def test_a_changed_file_is_repaired_by_verifying_and_a_sound_one_is_not_fetched(cache, hub):
    (cache.get(RECIPE, no_progress) / "weights").write_bytes(WEIGHTS[::-1])
    assert (cache.get_verified(RECIPE, no_progress) / "weights").read_bytes() == WEIGHTS
    hub.requests.clear()
    cache.get_verified(RECIPE, no_progress)
    assert hub.requests == []


@pytest.mark.parametrize("name", ["model.onnx", "tokens.npy", "tokenizer.json"])
def test_a_cut_file_is_found_without_a_manifest(tmp_path, models, name):
    folder = shutil.copytree(models.path(embedding_recipe("en")), tmp_path / "model")
    (folder / "manifest.json").unlink()
    assert find_damage(folder, read_contents=True) is None
    os.truncate(folder / name, (folder / name).stat().st_size // 2)
    assert find_damage(folder, read_contents=True) == f"{name} is unreadable"


def test_a_model_that_does_not_open_is_an_outage(cache):
    with pytest.raises(Outage):
        cache.load(RECIPE, VoiceEncoder, no_progress)


def test_a_model_without_a_manifest_is_still_used(cache, hub):
    (cache.get(RECIPE, no_progress) / "manifest.json").unlink()
    hub.files.clear()
    assert cache.is_unverifiable(RECIPE)
    assert (cache.get(RECIPE, no_progress) / "weights").read_bytes() == WEIGHTS
