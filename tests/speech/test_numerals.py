"""Number words in Parakeet's text become digits only where that cannot change their meaning."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from domain.text import number_words_to_digits
from speech.engines.parakeet.numerals import write_numerals
from speech.sentences import join_words, split_into_words, spread_over_time


def convert(text, language="en"):
    return write_numerals(spread_over_time(split_into_words(text), 0, 9), language)


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("en", "At two hundred and fifty degrees.", "At 250 degrees."),
        ("en", "One hundred and forty, which is sixty.", "140, which is 60."),
        ("en", "From twenty to forty-five, or two point five.", "From 20 to 45, or 2.5."),
        ("en", "It has three hundred and ten million rows.", "It has 310 million rows."),
        ("en", "The back one wants seventy five.", "The back one wants 75."),
        ("de", "Es sind zweihundertfünfzig Grad.", "Es sind 250 Grad."),
        ("fr", "Il y a quatre-vingt-dix places.", "Il y a 90 places."),
    ],
)
def test_plain_numbers_become_digits(language, text, expected):
    assert join_words(convert(text, language)).strip() == expected


@pytest.mark.parametrize(
    "text",
    [
        "No one has two.",
        "In nineteen eighty four.",
        "It costs seventeen fifty.",
        "Two or three hundred people.",
        "A hundred and ten times.",
        "A twenty second timeout.",
        "The ninety ninth percentile.",
        "One and a half million.",
        "It was 20 or 30.",
    ],
)
def test_other_numbers_stay_as_they_are(text):
    assert join_words(convert(text)).strip() == text


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(["two", "ten", "forty", "hundred", "thousand", "or", "cats", "six,"]), min_size=1))
def test_the_values_and_the_time_span_are_kept(texts):
    words = convert(" ".join(texts))
    assert number_words_to_digits(join_words(words).strip(), "en") == number_words_to_digits(" ".join(texts), "en")
    assert (words[0].start, words[-1].end) == pytest.approx((0, 9))
