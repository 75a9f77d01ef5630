"""Decoding only a part of a video."""

import pytest

from domain.media import main_video_stream, open_media, packet_time, read_packets, seek_before
from domain.time_range import TimeRange
from tests.support.clips import showing, slide, write_clip
from vision.decoding import SparseDecoder
from vision.seeking import read_video_packets
from vision.shots import ShotDetector

SLIDES = showing({0: slide("One", "Apples"), 11: slide("Second", "Pears: 2"), 16: slide("The third", "Plums")})
FIXED_KEYFRAMES = {"keyframes": 25, "coding": {"sc_threshold": "0"}}


@pytest.mark.parametrize(("name", "start"), [("a.mp4", 0), ("a.mkv", 0), ("late.mkv", 100), ("a.ts", 100)])
def test_only_the_packets_from_the_keyframe_before_the_start_are_decoded(tmp_path, name, start):
    path = write_clip(tmp_path / name, 30, SLIDES, start=start, **FIXED_KEYFRAMES)
    with open_media(path) as container:
        packets = read_video_packets(path, container, main_video_stream(container), TimeRange(13, 18))
        times = [packet_time(packet) for packet in packets]
    assert times[0] == pytest.approx(10) and 17.7 < max(times) < 19.5


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_file_with_an_index_is_entered_by_seeking(tmp_path, name):
    with open_media(write_clip(tmp_path / name, 30, SLIDES, **FIXED_KEYFRAMES)) as container:
        stream = main_video_stream(container)
        seek_before(container, stream, 23)
        assert packet_time(next(read_packets(container, stream))) == pytest.approx(20)


@pytest.mark.parametrize("times", [None, [0, 11, 16, 29]], ids=["constant rate", "a frame for each slide"])
def test_the_slide_that_is_up_at_the_start_is_the_first_shot(tmp_path, times):
    path = write_clip(tmp_path / "a.mp4", 30, SLIDES, times=times, **FIXED_KEYFRAMES)
    finder = ShotDetector()
    shots = list(finder.shots(SparseDecoder(path, finder.compare, time_range=TimeRange(13, 22)).samples(), 22, 13))
    assert [(shot.start, shot.end) for shot in shots] == [(13, 16), (16, 22)]
    assert all(shot.start <= shot.sample.time < shot.end for shot in shots)
