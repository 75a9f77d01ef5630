"""Naming speakers by their introductions and their name tags, with the real models."""

import gc

import pytest

from domain.evidence import NameTag, SpeakerOrigin, Transcript
from domain.protocols import no_progress
from inference.cache import ModelCache
from speech.speakers.naming import SpeakerNamer
from tests.support.transcripts import make_segments


def transcript_of(*lines):
    """Take pairs of a speaker's number and a sentence. Each sentence lasts about 5 s."""
    segments = [
        segment.model_copy(update={"speaker": f"Speaker {number}"})
        for segment, (number, _) in zip(make_segments(*(text for _, text in lines)), lines, strict=True)
    ]
    return Transcript(segments=segments, language="en", speakers={each.speaker: SpeakerOrigin() for each in segments})


def named(models, transcript, read_tags=None):
    result = SpeakerNamer(transcript, models, None, read_tags, no_progress).name_speakers()
    assert {segment.speaker for segment in result.segments} == set(result.speakers)
    return {name: (origin.source, *origin.evidence) for name, origin in result.speakers.items()}


def test_only_a_speakers_own_introduction_names_them(models):
    transcript = transcript_of(
        (1, "Please welcome our guest, Ada Lovelace."),
        (2, "Thank you, Charles."),
        (2, "I'm Ada Lovelace, and I work with Mary Somerville."),
        (3, "I'm French, and I agree with Ada."),
        (4, "Hello, my name is Ada Lovelace."),
        (5, "Alan here."),
        (6, "Hi, I'm Irène Joliot-Curie."),
    )
    assert named(models, transcript) == {
        "Speaker 1": ("voice",),
        "Ada Lovelace": ("introduction", "s10"),
        "Speaker 3": ("voice",),
        "Speaker 4": ("voice",),
        "Alan": ("introduction", "s25"),
        "Irène Joliot-Curie": ("introduction", "s30"),
    }


def test_the_models_leave_memory_with_the_job_and_need_no_garbage_collection(models):
    def count_sessions():
        return sum(type(each).__name__ == "InferenceSession" for each in gc.get_objects())

    gc.collect()
    gc.disable()
    try:
        before = count_sessions()
        assert list(named(models, transcript_of((1, "My name is Ada Lovelace.")))) == ["Ada Lovelace"]
        assert count_sessions() == before
    finally:
        gc.enable()


def tag(text, left=0.01, bottom=0.99, is_highlighted=False):
    return NameTag(text=text, left=left, bottom=bottom, is_highlighted=is_highlighted)


def gallery(active):
    return [tag(name, left, is_highlighted=name == active) for name, left in (("Ada Lovelace", 0), ("iPhone", 0.5))]


NUMBERED = ["Speaker 1", "Speaker 2"]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ([tag("Ada Lovelace"), tag("Leave", 0.9)], [tag("iPhone"), tag("Leave", 0.9)], ["Ada Lovelace", "iPhone"]),
        (gallery("Ada Lovelace"), gallery("iPhone"), ["Ada Lovelace", "iPhone"]),
        (gallery(None), gallery(None), NUMBERED),
        ([tag("Ada Lovelace")], [tag("Ada Lovelace")], NUMBERED),
        ([tag("Related Work")], [tag("Results")], NUMBERED),
        ([tag("Isaac Newton", 0.4, 0.5)], [tag("Alan Turing")], NUMBERED),
    ],
    ids=["speaker view", "gallery", "gallery without a border", "pinned", "section titles", "names on slides"],
)
def test_a_tag_names_a_speaker_only_if_it_follows_the_voice(models, first, second, expected):
    transcript = transcript_of(*((1 + index % 2, "We are on time.") for index in range(6)))
    names = named(models, transcript, lambda times: {time: (first, second)[int(time // 5) % 2] for time in times})
    assert list(names) == expected
    if expected != NUMBERED:
        assert list(names.values()) == [("name_tag", "s0"), ("name_tag", "s5")]


def test_a_tag_spells_the_name_that_was_heard_but_gives_way_to_another(models):
    transcript = transcript_of((1, "My name is Aida Loveless."), (2, "My name is Alan Turing."))
    tags = [[tag("Ada Lovelace")], [tag("iPhone")]]
    assert named(models, transcript, lambda times: {time: tags[int(time // 5)] for time in times}) == {
        "Ada Lovelace": ("name_tag", "s0"),
        "Alan Turing": ("introduction", "s5"),
    }


def test_without_the_models_speakers_keep_their_numbers_with_a_warning(tmp_path, hub):
    transcript = transcript_of((1, "My name is Ada Lovelace."))
    result = SpeakerNamer(transcript, ModelCache(tmp_path, hub.address), None, None, no_progress).name_speakers()
    assert (result.segments, [each.code for each in result.warnings]) == (transcript.segments, ["speakers_unavailable"])
