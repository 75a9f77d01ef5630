"""English words that show what a line on a slide is for, and whether it is complete."""

import re

from agents.text.languages.english.pos_tags import pos_tags

# A credit or a licence notice. A line that only begins with such a word, as `Image size: 200 MB` does, is not one.
SMALL_PRINT = re.compile(
    r"(?i)©|^(?:sources?|images?|licen[sc]e) ?:|^(?:adapted from|courtesy of|images? (?:by|from|courtesy|removed))\b"
    r"|licen[sc]ed under|creative commons|(?-i:\bCC[ -]BY\b)|rights reserved|fair use"
)
# The whole title of a slide with thanks, credits or an agenda. Only a number or a bracket may follow the word.
BOILERPLATE_TITLE = re.compile(
    r"(?i)thank(?:s| you)\b(?! to\b)"
    r"|(?:acknowledge?ments?|credits|questions|the end|agenda|outline|contents|references)[\W\d]*(?:\(.*)?$"
)
CAPTION = re.compile(r"(?i)(?:fig(?:ure|\.)?|table|exhibit) ?\d")
# The end of a title that continues an earlier slide, such as `(cont.)` or `(2 of 3)`.
CONTINUATION_SUFFIX = re.compile(
    r"(?i)[\s,:–-]*(?:\((?:cont\w*\W*\w?|\d+(?: ?(?:/|of) ?\d+)?)\)|\bcont(?:inued|'d|\.))$|[\s:]+$"
)
# A line that must be copied exactly: a reference, a flag, an address, or a line that says it is a command.
VERBATIM_LINE = re.compile(r"\b[A-Z]{2,}-\d+|\s--?[a-z]|https?://|\w@\w+\.\w|^(?:Run|Type|Command): \S")
# A number that identifies something, such as `page 12`.
REFERENCE_NUMBER = re.compile(
    r"(?:(?i:\b(?:pp?\.|no\.|ext\.|(?:page|chapter|section|document|extension|room|exercise)s?))|\b[A-Z]{2,}|#) ?\d"
)
# The words of a line that qualify its figure and do not name its subject.
FIGURE_QUALIFIER = re.compile(
    r"(?i)\b(?:[mb]illion|thousand|(?:hour|day|week|month|year)s?|(?:before|after|until) [^:\d]*$)"
)
# No phrase ends in a word with one of these Penn Treebank tags.
_OPEN_TAGS = {"CC", "DT", "IN", "MD", "PRP$", "TO", "VBZ", "WDT", "WP", "WRB"}


def needs_continuation(word: str) -> bool:
    """Return whether a phrase cannot end in this word, as with `the` or `are`."""
    return word in ("are", "be") or (word.islower() and _tag(word) in _OPEN_TAGS)


def belong_together(word: str, next_word: str) -> bool:
    """Return whether two words are probably in one phrase: an adjective first, or a preposition or verb second."""
    return _tag(word) == "JJ" or _tag(next_word) in ("IN", "VBZ")


def starts_predicate(word: str) -> bool:
    """Return whether a word is an inflected verb, so that a line that starts with it has no subject."""
    return _tag(word) in ("VBZ", "VBD", "VBN")


def has_verb(line: str) -> bool:
    """Return whether a line has a verb that makes it a clause. A participle does not, and a last word may be a noun."""
    return any(tag in ("VB", "VBD", "VBP", "VBZ", "MD") for tag in pos_tags(line.lower().split())[:-1])


def _tag(word: str) -> str:
    return pos_tags([word.lower()])[0]
