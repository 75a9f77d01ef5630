"""The sample with the models that the SHOWTELL_* variables name, by default the built-in writer: make test-live."""

import json
import os
import re
import subprocess
from types import SimpleNamespace

import pytest

from agents.llm.verification import find_unsupported_number
from domain.text import number_words_to_digits
from tests.support.clips import FIRE, GLAZE, RUB, SAMPLE, SLICE
from tests.support.processes import SHOWTELL

KEY_FIGURES = {
    "brining time": r"\b12[- ]hour",
    "salt in the brine": r"\b60 ?g",
    "grill temperature shown": r"\b225\b",
    "grill temperature said": r"\b250\b",
    "cooking time": r"\b90[- ]min|\b1\.5[- ]hour|hour and a half",
    "internal temperature": r"\b140\b",
    "resting time": r"\b15[- ]min",
}
ENGLISH = SimpleNamespace(language="en", evidence=SimpleNamespace(language="en"))


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    env = os.environ | {"SHOWTELL_DATA_DIR": str(tmp_path_factory.mktemp("data"))}
    subprocess.run([SHOWTELL, "doctor"], env=env, check=True)
    report = json.loads(subprocess.check_output([SHOWTELL, "analyze", "--json", SAMPLE], env=env))
    print(report["summary"], *note_texts(report), *report["warnings"], *report["usage"].items(), sep="\n")
    return report


def note_texts(report):
    return [*(topic["summary"] for topic in report["topics"]), *(note["text"] for note in report["insights"])]


def test_the_models_were_reached_and_their_replies_used(report):
    codes = {warning["code"] for warning in report["warnings"]}
    assert report["status"] == "succeeded", report["warnings"]
    assert not codes & {"writer_unavailable", "replies_rejected", "checks_weaker", "budget_spent"}, report["warnings"]
    others = ("topic_identifier", "correlator") if os.environ.get("SHOWTELL_LLM_MODEL") else ()
    assert all(report["usage"][agent]["tokens"] for agent in ("synthesizer", *others))


def test_parakeet_hears_the_one_speaker_with_times_and_confidence(report):
    assert report["usage"]["speech"]["method"].startswith("parakeet")
    assert [participant["name"] for participant in report["participants"]] == ["Speaker 1"]
    for utterance in (RUB, FIRE, GLAZE, SLICE):
        during = [
            each for each in report["transcript"] if each["start"] < utterance.end and each["end"] > utterance.start
        ]
        assert any(utterance.word in each["text"] and each["confidence"] > 0.8 for each in during), utterance


def test_most_notes_are_written(report):
    written = [note for note in report["insights"] if note["written"]]
    assert report["summary"] and len(written) > len(report["insights"]) / 2


def test_the_key_figures_are_in_the_notes(report):
    notes = " ".join(note_texts(report))
    notes += " " + number_words_to_digits(notes, "en")
    assert [name for name, pattern in KEY_FIGURES.items() if not re.search(pattern, notes)] == []


def test_each_number_in_a_written_text_is_in_its_evidence(report):
    sources = {source["id"]: source["text"] for source in (*report["transcript"], *report["frames"])}
    texts = [
        (report["summary"], report["summary_evidence"]),
        *((topic["summary"], topic["evidence"]) for topic in report["topics"]),
        *((note["text"], note["evidence"]) for note in report["insights"] if note["written"]),
    ]
    for text, cited in texts:
        assert cited or not text, text
        assert find_unsupported_number(text, " ".join(sources[key] for key in cited), ENGLISH) is None, text


def test_the_one_conflict_is_reported(report):
    assert [c["shown"] for c in report["correlations"] if c["kind"] == "conflict"] == ["Grill temperature: 225 °F"]
    (note,) = [note["text"] for note in report["insights"] if note["kind"] == "conflict"]
    assert "225" in note and "250" in number_words_to_digits(note, "en")
