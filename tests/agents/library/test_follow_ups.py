import pytest

from agents.library.follow_ups import ResolvedQuestion, resolve_question

PREVIOUS = ResolvedQuestion("How hot should the grill be?")
ANSWER = "Keep it at 250 degrees. The lid stays down."


@pytest.mark.parametrize(
    ("question", "query", "takes_subject"),
    [
        ("Why?", "Keep it at 250 degrees. Why?", False),
        ("What about the oven?", "How hot the oven?", False),
        ("And the price?", "What about the price?", False),
        ("Who sells it?", "Who sells it?", True),
        ("Is there a lid?", "Is there a lid?", False),
        ("Did they keep the touch screen?", "Did they keep the touch screen?", False),
    ],
)
def test_a_follow_up_takes_only_what_it_lacks(question, query, takes_subject):
    resolved = resolve_question(question, PREVIOUS, ANSWER, {})
    assert (resolved.query, ANSWER in resolved.subject) == (query, takes_subject)
