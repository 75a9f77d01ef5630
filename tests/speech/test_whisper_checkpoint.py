import pytest

from speech.engines.registry import model_recipe


@pytest.mark.parametrize(
    ("size", "name"), [("turbo", "large-v3-turbo"), ("large", "large-v3"), ("large-v2", "large-v2")]
)
def test_a_size_names_its_model_on_the_hub(size, name):
    assert model_recipe("onnx", size).source == f"openai/whisper-{name}"
