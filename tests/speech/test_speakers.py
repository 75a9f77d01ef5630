"""Telling voices apart, with the real voice model and with made-up embeddings."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from domain.errors import Outage
from domain.protocols import no_progress
from domain.recording import Options
from inference.embeddings import normalize_rows
from speech.captions.reader import read_caption_words
from speech.sentences import Word, to_segments
from speech.speakers.turns import assign_voices
from speech.speakers.word_tracks import find_word_tracks, speech_shares
from speech.transcript import TranscriptMaker
from tests.support.clips import SAMPLE, dialogue, write_clip

TURNS = ["Speaker 1", "Speaker 2", "Speaker 1", "Speaker 2"]


@pytest.fixture(scope="module")
def talk_of_two(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("dialogue") / "two.mka", 42, None, sum(dialogue()))


def turns(transcript):
    speakers = [segment.speaker for segment in transcript.segments]
    return [speaker for index, speaker in enumerate(speakers) if speakers[index - 1 : index] != [speaker]]


def test_two_voices_are_found_and_numbered_in_order(transcribe, talk_of_two):
    transcript = transcribe(talk_of_two, mode="full")
    assert turns(transcript) == TURNS
    assert "honey" in " ".join(each.text for each in transcript.segments if each.speaker == "Speaker 2")


def test_one_voice_stays_one(transcribe):
    assert turns(transcribe(SAMPLE, mode="full")) == ["Speaker 1"]


@pytest.mark.parametrize(("count", "expected"), [(None, [None]), (1, ["Speaker 1"]), (2, TURNS)])
def test_quick_mode_labels_voices_only_if_their_number_is_given(transcribe, talk_of_two, count, expected):
    assert turns(transcribe(talk_of_two, mode="quick", speakers=count)) == expected


def caption_file(folder, *cues):
    path = folder / "captions.vtt"
    path.write_text("WEBVTT\n" + "".join(f"\n00:{a:02}.000 --> 00:{b:02}.000\n{text}\n" for a, b, text in cues))
    return read_caption_words(path, "en")


SPOKEN_AT = [(1, 9), (12, 19), (23, 30), (32, 41)]
SENTENCE = "This is a sentence that goes on for as long as its speaker does."


@pytest.mark.parametrize(("label", "expected"), [("", TURNS), ("<v Host>", ["Host"])])
def test_captions_get_speakers_from_the_sound_unless_they_have_their_own(
    tmp_path, load_voices, talk_of_two, label, expected
):
    captions = caption_file(tmp_path, *((start, end, label + SENTENCE) for start, end in SPOKEN_AT))
    maker = TranscriptMaker(tmp_path, Options(mode="full"), load_voices)
    assert turns(maker.from_captions(captions, talk_of_two, 42, no_progress)) == expected


def test_the_words_of_overlapping_cues_keep_their_order(tmp_path, load_voices, talk_of_two):
    captions = caption_file(tmp_path, (1, 6, "today we are going to look at"), (3, 9, "how the budget was made"))
    maker = TranscriptMaker(tmp_path, Options(mode="full"), load_voices)
    (segment,) = maker.from_captions(captions, talk_of_two, 42, no_progress).segments
    assert (segment.speaker, segment.text) == ("Speaker 1", "today we are going to look at how the budget was made")


def test_captions_over_silence_get_no_speakers(tmp_path, load_voices):
    silence = write_clip(tmp_path / "silence.mka", 10, None, np.zeros(160_000, np.float32))
    maker = TranscriptMaker(tmp_path, Options(mode="full"), load_voices)
    assert turns(maker.from_captions(caption_file(tmp_path, (1, 9, SENTENCE)), silence, 10, no_progress)) == [None]


def test_without_the_voice_model_the_words_are_kept_with_a_warning(tmp_path, talk_of_two):
    def refuse(progress):
        raise Outage("model_unavailable", "No connection.")

    captions = caption_file(tmp_path, (1, 9, SENTENCE))
    transcript = TranscriptMaker(tmp_path, Options(mode="full"), refuse).from_captions(
        captions, talk_of_two, 42, no_progress
    )
    assert [(segment.speaker, segment.text) for segment in transcript.segments] == [(None, SENTENCE)]
    assert [warning.code for warning in transcript.warnings] == ["speakers_unavailable"]


def made_up_speech(voices, sentence_words=10):
    """Return words of 0.3 s without pauses, and noisy embeddings of the voice that says each."""
    chance = np.random.default_rng(0)
    centres = normalize_rows(chance.normal(size=(max(voices) + 1, 64)))
    embeddings = normalize_rows(centres[voices] + chance.normal(0, 0.07, (len(voices), 64))).astype(np.float32)
    texts = [" word." if index % sentence_words == sentence_words - 1 else " Word" for index in range(len(voices))]
    return [Word(0.3 * index, 0.3 * index + 0.3, text) for index, text in enumerate(texts)], embeddings


@pytest.mark.parametrize("count", [1, 3, 8])
def test_an_hour_of_speech_gives_the_right_count(count):
    voices = np.arange(12_000) // 50 % count
    labels = assign_voices(*made_up_speech(voices), None, times_are_exact=True)
    assert len(set(zip(voices, labels, strict=True))) == len(set(labels)) == count


@pytest.mark.parametrize(("times_are_exact", "sentence_count"), [(True, 11), (False, 10)])
def test_a_sentence_is_split_at_a_change_of_voice_if_the_times_are_exact(times_are_exact, sentence_count):
    words, embeddings = made_up_speech(np.array([0] * 46 + [1] * 54))
    labels = assign_voices(words, embeddings, None, times_are_exact=times_are_exact)
    labelled = [word._replace(speaker=str(label)) for word, label in zip(words, labels, strict=True)]
    assert len(to_segments(labelled, "en")) == sentence_count


def test_a_word_during_crosstalk_stays_with_its_phrase():
    words = [Word(start, start + 1, " word") for start in range(5)]
    assert find_word_tracks(words, [[(1.8, 3.2)], [(0, 5)]]).tolist() == [1] * 5


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.sets(st.integers(0, 40), max_size=10), st.integers(0, 40), st.integers(0, 10))
def test_the_share_of_a_word_in_speech_is_its_overlap(edges, start, length):
    ordered = sorted(edges)
    speech = list(zip(ordered[::2], ordered[1::2], strict=False))
    first, last = start - 0.1, start + length + 0.1
    overlap = sum(max(min(end, last) - max(begin, first), 0) for begin, end in speech)
    assert speech_shares([Word(start, start + length, " a")], speech)[0] == pytest.approx(overlap / (last - first))
