"""The command `doctor`."""

import shutil

import pytest

from inference.cache import ModelCache
from inference.embeddings import embedding_recipe
from tests.support.chat import Raw
from tests.support.processes import showtell

KEY = "sk-a-secret-of-some-length"


def test_doctor_names_what_is_wrong(tmp_path, chat):
    settings = {"llm_model": "careful", "vision_model": "lost", "llm_base_url": chat.address, "llm_api_key": KEY}
    assert showtell(tmp_path, "doctor", **settings).returncode == 0
    chat.once["Colour"] = [{"colour": "green"}, Raw(status=404)]
    result = showtell(tmp_path, "doctor", **settings, vision_base_url=chat.address)
    assert (result.returncode, [line.split()[0] for line in result.stdout.splitlines()]) == (1, ["ok"] * 7 + ["FAILED"])
    assert "no model lost" in result.stdout
    assert KEY not in str(chat.requests[-1].headers)


@pytest.mark.parametrize(
    "setting",
    [
        {"llm_prices": "careful=2"},
        {"llm_agent_models": "writer=big"},
        {"llm_base_url": "localhost/v1"},
        {"constitution": __file__},
    ],
)
def test_a_wrong_setting_is_refused_by_name(tmp_path, setting):
    result = showtell(tmp_path, "doctor", **setting)
    assert (result.returncode, f"SHOWTELL_{next(iter(setting)).upper()}" in result.stderr) == (2, True)


def test_doctor_names_a_cut_file_of_a_model(tmp_path, models):
    recipe = embedding_recipe("en")
    copy = shutil.copytree(models.path(recipe), ModelCache(tmp_path / "models").path(recipe))
    (copy / "model.onnx").write_bytes(b"cut")
    result = showtell(tmp_path, "doctor", model_dir=copy.parent)
    assert (result.returncode, "is damaged: model.onnx has 3 bytes" in result.stdout) == (1, True)
