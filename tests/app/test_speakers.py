"""Speakers from the sound, as users meet them."""

import pytest

from tests.support.clips import call_picture, dialogue, showing, write_clip
from tests.support.processes import ForkedServer

NAMES = ["Ada Lovelace", "Alan Turing"]


@pytest.fixture(scope="module")
def full_server(tmp_path_factory):
    """A server in the full mode whose writer has no budget, so that the notes take no time."""
    with ForkedServer(tmp_path_factory.mktemp("full"), mode="full", llm_max_calls=0) as server:
        yield server


def test_the_speakers_of_a_call_are_named_in_the_report_the_exports_and_search(tmp_path, full_server):
    pictures = {start: call_picture([NAMES[turn % 2]]) for turn, start in enumerate([0, 11, 22.5, 31.5])}
    route = full_server.upload(write_clip(tmp_path / "call.mp4", 42, showing(pictures), sum(dialogue()), fps=2))
    report = full_server.report(route)
    speakers = {segment["id"]: segment["speaker"] for segment in report["transcript"]}
    found = {(each["name"], each["source"], speakers[each["evidence"][0]]) for each in report["participants"]}
    assert found == {(name, "name_tag", name) for name in NAMES}
    assert "<v Alan Turing>" in full_server.http.get(f"{route}/report?format=vtt").text
    assert "**Participants:** A" in full_server.http.get(f"{route}/report?format=md").text
    assert '"speaker":"Alan Turing"' in full_server.http.get("/v1/search?q=honey").text


def test_a_lone_voice_is_labelled_in_the_report_but_not_in_captions(full_server, talk):
    route = full_server.upload(talk)
    assert {segment["speaker"] for segment in full_server.report(route)["transcript"]} == {"Speaker 1"}
    for export in ("vtt", "srt", "md"):
        assert "Speaker 1" not in full_server.http.get(f"{route}/report?format={export}").text
