"""Recordings with several audio tracks, and speech under a rumble."""

import numpy as np
import pytest

from speech.rumble import remove_rumble
from tests.support.clips import FIRE, GLAZE, RATE, RUB, SLICE, soundtrack, write_clip

FIRST, SECOND = soundtrack(14, {1: RUB}), soundtrack(14, {7: GLAZE})


def heard(transcript):
    text = " ".join(segment.text for segment in transcript.segments)
    return [text.count(word) for word in ("brown sugar", GLAZE.word, SLICE.word)]


def test_people_with_tracks_of_their_own_are_all_heard_and_told_apart(tmp_path, transcribe):
    transcript = transcribe(write_clip(tmp_path / "a.mka", 14, None, FIRST, SECOND))
    assert (heard(transcript), transcript.mixed_tracks, transcript.warnings) == ([1, 1, 0], [2], [])
    assert (transcript.segments[0].speaker, transcript.segments[-1].speaker) == ("Speaker 1", "Speaker 2")


@pytest.mark.parametrize(
    "tracks",
    [
        (FIRST + SECOND, np.roll(FIRST + SECOND, RATE // 4) / 2),
        (FIRST, FIRST + SECOND),
        (FIRST + SECOND / 30, SECOND + FIRST / 30),
        (FIRST + SECOND, soundtrack(14, {0: SLICE, 7: SLICE})),
    ],
    ids=["echo", "microphone and mix", "each picks up the other", "dub"],
)
def test_nothing_is_heard_twice(tmp_path, transcribe, tracks):
    assert heard(transcribe(write_clip(tmp_path / "a.mka", 14, None, *tracks))) == [1, 1, 0]


@pytest.mark.parametrize("times_as_loud", [3, 12])
def test_speech_under_a_rumble_is_heard(tmp_path, transcribe, times_as_loud):
    speech = soundtrack(22, {1: RUB, 6: GLAZE, 13: FIRE})
    spectrum = np.fft.rfft(np.random.default_rng(0).normal(size=len(speech)))
    frequencies = np.fft.rfftfreq(len(speech), 1 / RATE)
    rumble = np.fft.irfft(spectrum * (frequencies > 30) / (1 + (frequencies / 80) ** 3))
    mix = speech / speech.std() + times_as_loud * rumble / rumble.std()
    clean, noisy = (
        {word for segment in transcribe(path).segments for word in segment.text.lower().replace(",", "").split()}
        for path in (
            write_clip(tmp_path / "clean.mka", 22, None, speech),
            write_clip(tmp_path / "noisy.mka", 22, None, (mix / np.abs(mix).max()).astype(np.float32)),
        )
    )
    assert len(clean & noisy) >= 0.8 * len(clean) > 20


def test_clean_speech_is_not_filtered():
    assert np.array_equal(remove_rumble(FIRST), FIRST)


@pytest.mark.parametrize("length", [7168 * 9 - 1, 7168 * 9, 100_001])
def test_a_rumble_is_removed_evenly_and_the_rest_is_kept(length):
    times = np.arange(length) / RATE
    tone = 0.1 * np.sin(2 * np.pi * 1000 * times)
    cleaned = remove_rumble((tone + 0.5 * np.sin(2 * np.pi * 70 * times)).astype(np.float32))
    assert len(cleaned) == length
    assert np.abs(cleaned - tone)[RATE // 4 : -RATE // 4].max() < 0.01
