"""Decoding only a part of the sound."""

import numpy as np
import pytest

from domain.protocols import no_progress
from domain.time_range import TimeRange
from speech.track_selection import choose_track, chosen_audio
from tests.support.clips import GLAZE, RUB, soundtrack, write_clip


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp4", "aac"), ("a.mkv", "aac"), ("a.ts", "aac"), ("a.mp3", "mp3"), ("a.wav", "pcm_s16le")]
)
def test_a_part_has_the_same_sound_at_the_same_times_and_nothing_else(tmp_path, name, codec):
    path = write_clip(tmp_path / name, 50, None, soundtrack(50, {1: RUB, 18: GLAZE, 40: RUB}), sound_codec=codec)
    choose_track(path, 50, tmp_path, no_progress)
    whole = chosen_audio(tmp_path).read(20, 30)
    track = choose_track(path, 50, tmp_path, no_progress, TimeRange(20, 30))
    audio = chosen_audio(tmp_path)
    assert audio.duration == pytest.approx(30, abs=0.01) and not audio.read(0, 20).any()

    def loudness(samples):
        return samples.reshape(200, -1).std(axis=1)

    assert np.corrcoef(loudness(whole), loudness(audio.read(20, 30)))[0, 1] > 0.99
    assert (track.coverage, track.warnings) == ([(20, 30)], [])
    assert 20 <= track.windows[0].start < 21
