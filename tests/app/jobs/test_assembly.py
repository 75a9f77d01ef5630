def test_participants_are_listed_with_their_speaking_time_longest_first(server, tmp_path):
    (captions := tmp_path / "call.vtt").write_text(
        "WEBVTT\n\n00:00.000 --> 00:02.000\n<v Ann>Is the casing ready?\n\n"
        "00:02.000 --> 00:09.000\n<v Bo>The casing arrives on Friday.\n\n"
        "00:10.000 --> 00:11.000\n<v Ann>Good.\n\n00:12.000 --> 00:30.000\nNobody knows who says this.\n"
    )
    report = server.report(server.upload(captions))
    origin = {"source": "captions", "evidence": []}
    assert report["participants"] == [{"name": "Bo", "seconds": 7, **origin}, {"name": "Ann", "seconds": 3, **origin}]


def test_captions_of_a_longer_recording_do_not_lengthen_the_video(server, talk, tmp_path):
    (captions := tmp_path / "other.vtt").write_text(
        "WEBVTT\n\n00:02.000 --> 00:07.000\nWelcome.\n\n05:00.000 --> 05:06.000\nWe close the office.\n"
    )
    report = server.report(server.upload(talk, captions=captions))
    assert (round(report["video"]["duration"]), [each["text"] for each in report["transcript"]]) == (15, ["Welcome."])
    assert "captions_too_long" in [warning["code"] for warning in report["warnings"]]
