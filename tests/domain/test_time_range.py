import pytest

from domain.errors import BadInput
from domain.recording import Options, parse_options
from domain.time_range import WHOLE_RECORDING, TimeRange


@pytest.mark.parametrize(
    ("text", "seconds"), [("65", 65), ("1.5", 1.5), ("1:05", 65), ("90:00.5", 5400.5), ("1:02:05", 3725)]
)
def test_a_time_is_seconds_or_what_a_player_shows(text, seconds):
    assert parse_options(start=text).start == Options(end=text).end == seconds


@pytest.mark.parametrize("text", ["-5", "1:75", "1:5", "nan", "inf", "1:02:03:04", "soon"])
def test_other_times_are_refused_with_an_example(text):
    with pytest.raises(BadInput, match=r"^end: .*such as 1:05"):
        parse_options(end=text)


@pytest.mark.parametrize("fields", [{"start": "2:00", "end": "1:00"}, {"start": "5", "end": "5.5"}, {"end": "0"}])
def test_the_end_must_come_after_the_start(fields):
    with pytest.raises(BadInput, match="at least a second after the start"):
        parse_options(**fields)


def test_the_start_must_lie_in_the_recording_but_the_end_need_not():
    TimeRange(10, 500).check(60)
    WHOLE_RECORDING.check(0.2)
    with pytest.raises(BadInput, match="ends at 1:00"):
        TimeRange(60).check(60)
