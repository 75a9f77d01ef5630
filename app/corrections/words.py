"""Replacing whole words and names in a text."""

import re
from collections.abc import Mapping

from domain.text import UNSPACED

# Accents and the vowel signs of Indian scripts are parts of a word, although `\w` leaves them out.
_LETTER = rf"(?:[^\W{UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0966-\u0dff])"


def _whole(phrase: str) -> str:
    """Return a pattern for a phrase that is no part of a longer word or number, such as `don't` or `2.5`.

    Scripts without spaces have no such limit.
    """
    before = f"(?<!{_LETTER})" if re.match(_LETTER, phrase[0]) else ""
    after = rf"(?!{_LETTER}|['’]t\b)" if re.match(_LETTER, phrase[-1]) else ""
    before += r"(?<!\d[.,])" if phrase[0].isdigit() else ""
    after += r"(?![.,]\d)" if phrase[-1].isdigit() else ""
    return before + re.escape(phrase) + after


def contains(text: str, phrase: str) -> bool:
    """Return whether a text has a phrase as whole words, in any case."""
    return re.search(_whole(phrase), text, re.IGNORECASE) is not None


def replace_word(text: str, old: str, new: str) -> str:
    """Replace a phrase in any case. Doing so twice changes nothing more, even if `new` contains `old`."""

    def substitute(match: re.Match[str]) -> str:
        if match["done"]:
            return match[0]
        keeps_capital = new.islower() and match[0][0].isupper() and old[0].islower()
        return new[0].upper() + new[1:] if keeps_capital else new

    done = _whole(new) if len(new) > len(old) else "(?!)"
    return re.sub(f"(?P<done>{done})|{_whole(old)}", substitute, text, flags=re.IGNORECASE)


def replace_names(text: str, names: Mapping[str, str]) -> str:
    """Replace several names at once, in their exact case, since a name such as `Marketing` may also be a word."""
    # A new name that contains the old one may be in the text already.
    names = {new: new for old, new in names.items() if old in new} | dict(names)
    pattern = "|".join(map(_whole, sorted(names, key=len, reverse=True)))
    return re.sub(pattern, lambda match: names[match[0]], text) if names else text
