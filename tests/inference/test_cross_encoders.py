import pytest

from domain.protocols import no_progress
from inference.cross_encoders import READER_RECIPE, Reader, Reranker, reranker_recipe


def test_the_converted_reranker_gives_the_scores_on_its_model_card(models):
    reranker = Reranker(models.get(reranker_recipe("en"), no_progress))
    texts = [
        "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square kilometers.",
        "Berlin is well known for its museums.",
    ]
    scores = [reranker.score("How many people live in Berlin?", text) for text in texts]
    assert scores == pytest.approx([8.61, -4.32], abs=0.2)


def test_the_reader_marks_the_answer_or_prefers_none(models):
    reader = Reader(models.get(READER_RECIPE, no_progress))
    text = "The café opens at nine, and its owner is Zoë."
    span = reader.read("Who owns the café?", text)
    assert (text[span.start : span.end], span.margin > 0) == ("Zoë", True)
    assert reader.read("How deep is the lake?", text).margin < 0
