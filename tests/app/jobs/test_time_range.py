"""Jobs that analyse only a part of a recording."""

import pytest

from tests.support.processes import json_lines, showtell, status_and_code
from tests.support.transcripts import PLANETS, TAXES, write_three_subjects


@pytest.fixture(scope="module")
def lecture(tmp_path_factory):
    """Captions of 2:59, with a minute on each of three subjects."""
    return write_three_subjects(tmp_path_factory.mktemp("captions") / "lecture.vtt")


def titles(report):
    return [frame["title"] for frame in report["frames"]]


def said(report):
    return " ".join(segment["text"] for segment in report["transcript"])


def test_a_part_keeps_the_whole_clock_and_no_output_is_reused_for_another_part(server, talk):
    job = server.upload(talk, start="0:05.3")
    late = server.report(job)
    duration = late["video"]["duration"]
    assert (late["status"], round(duration)) == ("succeeded", 15)
    assert late["coverage"] == {"heard": [[5.3, duration]], "seen": [[5.3, duration]]}
    assert (titles(late), late["frames"][0]["start"]) == (["Fire and smoke"], 5.3)
    assert "250" in said(late) and "sugar" not in said(late) and late["transcript"][0]["start"] >= 5.3
    assert "conflict" in [correlation["kind"] for correlation in late["correlations"]]

    early = server.report(server.upload(talk, end="5"))
    assert titles(early) == ["The rub"] and "250" not in said(early)

    server.http.post(f"{job}/reanalyze", json={"start": None, "end": "0:04.9"}).raise_for_status()
    again = server.report(job)
    assert titles(again) == ["The rub"] and again["coverage"] == {"heard": [[0, 4.9]], "seen": [[0, 4.9]]}


def test_topics_fill_the_rest_which_notes_leave_out_and_corrections_keep(server, lecture):
    job = server.upload(lecture, start="1:00", end="2:00")
    report = server.report(job)
    assert said(report) == " ".join(PLANETS) and report["coverage"]["heard"] == [[60, 120]]
    before, *chapters, after = report["topics"]
    assert [(each["id"], each["start"], each["end"]) for each in (before, after)] == [
        ("before", 0, 60),
        ("after", 120, 179),
    ]
    assert (chapters[0]["start"], chapters[-1]["end"]) == (60, 120)
    notes = server.http.get(f"{job}/report?format=md").text
    assert "Only the part from 1:00 to 2:00" in notes and "Not analysed" not in notes and "Not heard" not in notes

    server.http.patch(job, json={"segments": {"s1": "The planets go round."}}).raise_for_status()
    assert [topic["start"] for topic in server.report(job)["topics"]] == [topic["start"] for topic in report["topics"]]


def test_a_part_without_words_still_gives_a_report(server, tmp_path):
    (captions := tmp_path / "pause.vtt").write_text(
        "WEBVTT\n\n00:01.000 --> 00:03.000\nHello.\n\n01:00.000 --> 01:03.000\nBye.\n"
    )
    report = server.report(server.upload(captions, start="1", end="1:02"))
    assert (report["topics"][0]["start"], report["topics"][-1]["end"], report["topics"][0]["id"]) == (0, 63, "t1")
    report = server.report(server.upload(captions, start="10", end="20"))
    assert (report["status"], report["transcript"], report["coverage"]["heard"]) == ("succeeded", [], [[10, 20]])
    assert [topic["title"] for topic in report["topics"]] == ["Not analysed", "The analysed part", "Not analysed"]


def test_bad_ranges_are_refused(server, lecture):
    assert status_and_code(server.post(lecture, start="2:00", end="1:00")) == (422, "invalid_time_range")
    job = server.finished(server.upload(lecture, start="1:00:00"))
    assert (job["status"], job["error"]["code"]) == ("failed", "invalid_time_range")
    assert "ends at 2:59" in job["error"]["message"]


def test_the_commands_take_a_part_and_clear_it(tmp_path, lecture):
    (report,) = json_lines(showtell(tmp_path, "analyze", lecture, "--json", "--start", "1:00", "--end", "120"))
    assert report["coverage"]["heard"] == [[60, 120]]
    assert showtell(tmp_path, "reanalyze", report["job_id"], "--start", "2:00", "--end", "").returncode == 0
    (report,) = json_lines(showtell(tmp_path, "export", report["job_id"], "--format", "json"))
    assert said(report) == " ".join(TAXES)
