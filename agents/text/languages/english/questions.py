"""English patterns that tell what a question or a request for a guide is asking for."""

import re

from agents.text.units import CURRENCIES

# The opening of an elliptical follow-up, such as "What about the glaze?" or "And the glaze?".
ELLIPSIS = re.compile(r"(?i)^\W*(?:(?:and |but |so )?(?:what|how) about|and (?!how|wh|is|are|do|did|can|should))")

# Words that ask for a summary of a whole recording.
OVERVIEW = re.compile(r"(?i)\b(?:about\W*$|summar\w+|overview|(?:main|key) points?|whole|meetings?|lectures?)")

# A phrase that asks for a measurement, such as "how long".
HOW_MUCH = re.compile(r"(?i)\bhow (?:long|many|much|hot|warm|cold|far|often|old|big|large|high|fast|heavy)\b")

# A request for whatever is said on a subject. No single span of a text answers it.
OPEN_REQUEST = re.compile(
    r"(?i)\b(?:about|summar\w+|discuss\w*|explain|describe|opinions?|views?)\b|^(?!.*\b(?:wh\w+|how)\b)[^?]*$"
)

# A question that asks for more than a yes or a no.
WH_QUESTION = re.compile(r"(?i)\b(?:wh(?:o|om|ose|at|ich|en|ere|y)|how)\b")

# A word that stands for something in an earlier question or answer. The "there" of "is there" does not.
REFERS_BACK = re.compile(
    r"(?i)\b(?:its?|he|him|his|she|her|they|them|their|that|this|those|these|then|(?<!is )(?<!are )there)\b"
)

# The preposition that makes a recording the place to look in, and not the question's subject.
PLACE_PREPOSITION = r"\b(?:in|at|from|during) "
# A recording that is named by its order, as in "the last meeting".
NTH_RECORDING = r"\bthe (first|second|third|fourth|fifth|last|latest|final) (meeting|lecture|recording|video)\b"
RECORDING_INDEX = {"first": 0, "second": 1, "third": 2, "fourth": 3, "fifth": 4, "last": -1, "latest": -1, "final": -1}

# Words that frame a question about a meeting ("What did the team decide on...") and need not occur in its answer.
FRAMING = re.compile(
    r"(?i)\b(?:group|team|members?|deci(?:de|sion)\w*|conclu\w+|opinions?|(?:dis)?agree\w*|recommend\w*|suggest\w*"
    r"|propos\w+|evaluat\w+|elaborate|mainly)\b"
)

# Words that say what kind of answer is wanted. They are not searched for.
REQUEST_WORD = re.compile(
    r"summar(?:y|i[sz]e)|(?:discuss|talk|mention|explain)(?:s|es|ed|ing|ion)?|describe|says?|said|think|thought|tell"
    r"|videos?|recordings?"
)

# The ending of a contraction or a possessive, which is removed before a text is split into terms.
CLITIC = re.compile(r"['’](?:s|t|d|m|re|ve|ll)\b")

# An aspect of a guide that asks for the preparation.
SET_UP = re.compile(r"(?i)set(?:ting)?[- ]?up|prep(?:aration|aring)?|getting started")

# What separates the aspects in a request for a guide. A bare "and" does so only in a list that follows a colon.
ASPECT_SEPARATOR = re.compile(r",(?!\d{3}) *(?:and )?|[;，、]")
ASPECT_SEPARATOR_AFTER_COLON = re.compile(rf"{ASPECT_SEPARATOR.pattern}| and ")

_UNITS_BY_KIND: dict[str, tuple[str, ...]] = {
    "long": ("second", "meter"),
    "hot": ("degree",),
    "temperature": ("degree",),
    "time": ("second",),
    "price": CURRENCIES,
    "cost": CURRENCIES,
    "amount": ("gram", "liter"),
}


def units_of_kind(word: str) -> tuple[str, ...]:
    """Return the units of the kind of quantity that a word such as "Times" names, or none for any other word."""
    return _UNITS_BY_KIND.get(word.lower().removesuffix("s"), ())
