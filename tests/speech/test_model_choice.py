"""Which model transcribes, and what happens when it cannot be had."""

import pytest

from inference.cache import ModelCache
from speech import loading
from speech.engines.registry import model_recipe
from speech.settings import SpeechSettings
from tests.support.clips import FIRE, RUB, soundtrack, write_clip


@pytest.mark.parametrize(
    ("settings", "language", "gigabytes", "model"),
    [
        (SpeechSettings(), "en", 8, "parakeet"),
        (SpeechSettings(), "uk", 8, "parakeet"),
        (SpeechSettings(), "hi", 8, "large-v3-turbo"),
        (SpeechSettings(), "en", 2, "small"),
        (SpeechSettings(whisper_model="tiny"), "en", 8, None),
        (SpeechSettings(whisper_engine="onnx"), "hi", 8, None),
    ],
)
def test_the_full_mode_takes_the_best_model_unless_whisper_is_set(monkeypatch, settings, language, gigabytes, model):
    monkeypatch.setattr(loading, "total_memory", lambda: gigabytes * 10**9)
    config = loading.large_config(settings, language, whisper_is_on_gpu=False)
    assert model in config.model if model else config is None


def test_whisper_stands_in_for_a_model_that_cannot_be_had(tmp_path, models, hub, transcribe):
    cache = ModelCache(tmp_path / "models", hub.address)
    cache.folder.mkdir()
    base = model_recipe("onnx", "base")
    cache.path(base).symlink_to(models.path(base))
    path = write_clip(tmp_path / "a.mka", 6, None, soundtrack(6, {1: RUB}))
    transcript = transcribe(path, SpeechSettings(device="cpu"), cache, mode="full")
    assert (transcript.usage.method, RUB.word in str(transcript.segments)) == ("onnx (base)", True)
    assert [warning.code for warning in transcript.warnings] == ["speech_model_unavailable"]


def test_a_driver_without_cublas_downloads_no_model_for_the_gpu(monkeypatch, tmp_path, models, hub, transcribe):
    monkeypatch.setattr(loading, "_has_gpu", lambda: True)
    monkeypatch.setattr(loading, "_CUBLAS", "libcublas-that-is-not-installed.so")
    path = write_clip(tmp_path / "a.mka", 6, None, soundtrack(6, {1: RUB}))
    (warning,) = transcribe(path, SpeechSettings(), ModelCache(models.folder, hub.address)).warnings
    assert (warning.code, "cuBLAS" in warning.message, hub.requests) == ("gpu_unavailable", True, [])


@pytest.mark.parametrize(("language", "codes"), [("de", ["language_mismatch"]), ("en", [])])
def test_a_set_language_that_is_not_spoken_gets_a_warning(tmp_path, hear, language, codes):
    plan, _ = hear(write_clip(tmp_path / "a.mka", 10, None, soundtrack(10, {1: FIRE})), language=language)
    assert [warning.code for warning in plan.warnings] == codes
