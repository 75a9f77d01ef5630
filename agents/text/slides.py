"""Recovering a slide's bullets from the lines that OCR read. The English cues are applied to every language."""

import re

from agents.text.languages.english import slide_cues
from agents.text.tokens import label_stems
from domain.report import Frame
from domain.text import comparison_key, word_count

# A line with more characters than this is too long to quote.
MAX_LINE_LENGTH = 120
# A line with fewer characters than this was ended by its author, and not by wrapping.
MIN_WRAPPED_LENGTH = 22
# A line with this many characters may be wrapped even if the next one starts with a capital.
MIN_WRAPPED_PARAGRAPH_LENGTH = 42
# A line counts as full when it has this share of the length of the slide's longest line.
FULL_LINE_SHARE = 0.8
# A bullet with fewer words than this is a label and not a statement.
MIN_STATEMENT_WORDS = 6
# A shorter line than this needs the lines around it to be understood.
MIN_WHOLE_LINE_WORDS = 4
# So does an English line with fewer content words than this, with a verb and without one.
MIN_CLAUSE_STEMS, MIN_PHRASE_STEMS = 3, 4
# A line with a smaller share of letters and spaces than this is a formula or data.
MIN_LETTER_SHARE = 0.8

_BULLET_MARK = re.compile(r"^(?:[-–—•·▪■□◦*>]\s*(?=\D)|\d\d?[.)] |o (?=[a-z]))")
_SENTENCE_BREAK = re.compile(r"(?<=[a-z]{3}\.) (?=[A-Z])")


def content_lines(frame: Frame) -> list[str]:
    """Return a frame's lines without overlong lines, table rows and small print such as credits."""
    lines = []
    may_go_on = False
    for line in frame.text.splitlines():
        continues = may_go_on and (line[:1].islower() or "://" in line)
        is_small_print = continues or bool(slide_cues.SMALL_PRINT.search(line))
        may_go_on = is_small_print and len(line) >= MIN_WRAPPED_PARAGRAPH_LENGTH
        if len(line) <= MAX_LINE_LENGTH and " | " not in line and not is_small_print:
            lines.append(line)
    return lines


def strip_bullet_mark(line: str) -> str:
    """Remove the bullet sign or the item number from the start of a line."""
    return _BULLET_MARK.sub("", line)


def bullets(frame: Frame) -> list[str]:
    """Return a frame's bullets without its title. Wrapped lines are joined, and paragraphs are split into sentences."""
    lines = [line for line in content_lines(frame) if comparison_key(line) not in comparison_key(frame.title)]
    full_length = FULL_LINE_SHARE * max(map(len, lines), default=0)
    paragraphs: list[str] = []
    for previous, line in zip(["", *lines], lines, strict=False):
        if paragraphs and _continues(paragraphs[-1], previous, line, previous_is_full=len(previous) >= full_length):
            paragraphs[-1] += f" {line}"
        else:
            paragraphs.append(strip_bullet_mark(line))
    return [sentence for paragraph in paragraphs for sentence in _SENTENCE_BREAK.split(paragraph) if sentence]


def _continues(bullet: str, previous: str, line: str, previous_is_full: bool) -> bool:
    """Return whether `line` continues the bullet whose last line so far is `previous`."""
    if len(previous) < MIN_WRAPPED_LENGTH or previous.endswith(tuple(".:?!")) or _BULLET_MARK.match(line):
        return False
    last_word = previous.split()[-1]
    next_word = line.split()[0]
    if line[0].islower() or line[0] == "(":
        is_linked = is_unfinished(previous) or (previous_is_full and slide_cues.belong_together(last_word, next_word))
        return ": " not in line and (not bullet[:1].islower() or is_linked)
    word_before_last = previous.split()[-2:][0]
    splits_name = last_word.istitle() and next_word.istitle() and word_before_last.islower()
    # A capital mostly starts a new bullet, unless the line before is long or this one is itself left open.
    is_wrapped = len(previous) >= MIN_WRAPPED_PARAGRAPH_LENGTH or is_unfinished(line) or not line[0].isalpha()
    return previous_is_full and is_wrapped and (splits_name or is_unfinished(previous))


def is_unfinished(text: str) -> bool:
    """Return whether a text ends in a punctuation mark or a word that calls for more."""
    last_word = text.split()[-1]
    return last_word.endswith(tuple(",:-")) or slide_cues.needs_continuation(last_word)


def is_statement(bullet: str) -> bool:
    """Return whether a bullet makes a point on its own.

    A heading, a question, a caption, a lead-in and a predicate whose subject is the line above do not.
    """
    words = bullet.split()
    if word_count(bullet) < MIN_STATEMENT_WORDS:
        return False
    is_title_case = sum(word[0].isupper() for word in words) > max(len(words) / 2, 1)
    if is_title_case:
        return False
    lacks_subject = bullet[0].islower() or slide_cues.starts_predicate(words[0])
    return not (lacks_subject or is_unfinished(bullet) or bullet.endswith("?") or slide_cues.CAPTION.match(bullet))


def is_cut_off(bullet: str) -> bool:
    """Return whether a bullet waits for its rest or its answer. A long preposition, such as `inside`, may end one."""
    ends_openly = bullet.endswith(tuple(",:-=?")) or (len(bullet.split()[-1]) <= 4 and is_unfinished(bullet))
    return ends_openly or bullet.count("(") != bullet.count(")")


def _is_prose(bullet: str) -> bool:
    """Return whether a bullet is a finished phrase of several words, unlike a formula, a question or a lead-in."""
    letters = sum(character.isalpha() or character == " " for character in bullet)
    return word_count(bullet) > 1 and letters >= MIN_LETTER_SHARE * len(bullet) and not is_cut_off(bullet)


def is_assertion(bullet: str) -> bool:
    """Return whether a bullet can be true or false, unlike a name for something or a line of code."""
    words = bullet.split()
    is_name = all(word[0].isupper() for word in words) or (bullet[0].islower() and len(words) < MIN_STATEMENT_WORDS)
    return _is_prose(bullet) and "_" not in bullet and (not is_name or ":" in bullet)


def is_whole_line(bullet: str, language: str | None) -> bool:
    """Return whether a bullet means something by itself, unlike a heading, a caption or a part of the line above."""
    is_short = word_count(re.sub(r"\S*[\d&=]\S*", "", bullet)) < MIN_WHOLE_LINE_WORDS
    is_label = is_short or is_heading(bullet) or bool(slide_cues.CAPTION.match(bullet))
    if language == "en" and ":" not in bullet:
        needed = MIN_CLAUSE_STEMS if slide_cues.has_verb(bullet) else MIN_PHRASE_STEMS
        is_label = is_label or len(label_stems(bullet, language)) < needed
    return _is_prose(bullet) and not bullet[0].islower() and not is_label


def is_heading(bullet: str) -> bool:
    """Return whether a bullet has three or more long words, all with capitals, apart from what is in brackets."""
    long_words = re.findall(r"[^\W\d]{4,}", bullet)
    outside_brackets = re.findall(r"[^\W\d]{4,}", re.sub(r"\(.*\)", "", bullet))
    return len(long_words) > 2 and all(word[0].isupper() for word in outside_brackets)


def is_boilerplate(frame: Frame) -> bool:
    """Return whether a frame is a slide with an agenda, thanks, credits or references."""
    return frame.kind == "slide" and bool(slide_cues.BOILERPLATE_TITLE.match(frame.title))
