from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.llm.chunking import PromptLine, chunk_lines
from agents.llm.verification import find_support_problem
from inference.llm.endpoint import estimate_tokens

POOL = "We set the pool size to sixty connections, and the idle timeout is a minute and a half."
PLUG = "Never unplug the charger first, because the battery can spark."


@pytest.mark.parametrize(
    ("text", "source", "fault"),
    [
        ("The pool holds 60 connections.", POOL, None),
        ("Idle connections time out after 90 seconds.", POOL, None),
        ("Unplugging the charger first can make the battery spark, so avoid it.", PLUG, None),
        ("The pool holds 80 connections.", POOL, "number 80"),
        ("The pool holds eighty connections.", POOL, "number 80"),
        ("The pool holds 60 to 70 connections.", POOL, "number 60"),
        ("The idle timeout is 1.5 hours.", POOL, "number 1.5 hours"),
        ("The pool size of 60 connections is in ticket INC-4471.", POOL, "number INC-4471"),
        ("The pool size was set to 60 connections by Oracle.", POOL, "names Oracle"),
        ("Backups go to object storage every night.", POOL, "not what its evidence says"),
        ("The pool size was not set to 60 connections.", POOL, "opposite"),
        ("Unplug the charger first.", PLUG, "opposite"),
        ("The drug has side effects.", "The drug has no side effects.", "opposite"),
        ("The drug has no side effects.", "The drug has side effects.", "opposite"),
        ("A car may hold no more than 225 riders.", "A car may hold no more than 225 riders.", None),
        ("Mix bleach with ammonia.", "Avoid mixing bleach with ammonia.", "opposite"),
        ("Avoid mixing bleach and ammonia.", "Avoid mixing bleach with ammonia.", None),
        ("Store it at 20 degrees.", "Store it at -20 degrees.", "sign"),
        ("Store it at -20 degrees.", "Store it at minus twenty degrees.", None),
        ("The pool size is 60 GB.", POOL, "number 60"),
        ("The pool size is 1 connection.", POOL, "number 1"),
        ("AWS set the pool size to 60 connections.", POOL, "names AWS"),
    ],
)
def test_a_claim_must_stand_in_its_evidence(embedder, text, source, fault):
    desk = SimpleNamespace(embedder=embedder, language="en", translates=False, evidence=SimpleNamespace(language="en"))
    found = find_support_problem(text, [source], source, desk)
    assert fault in (found or "") if fault else found is None


@given(st.lists(st.text("ab 1好", min_size=1, max_size=300).filter(str.strip), max_size=20), st.integers(20, 200))
def test_packs_fit_and_lose_nothing(texts, room):
    packs = chunk_lines([PromptLine(f"s{number}", text) for number, text in enumerate(texts)], room)
    assert all(sum(estimate_tokens(str(line)) for line in pack) <= room for pack in packs)
    assert "".join(line.text for pack in packs for line in pack).replace(" ", "") == "".join(texts).replace(" ", "")
