"""Replacing whole words and names in a text."""

import re
from collections.abc import Mapping

from domain.text import UNSPACED

_LETTER = rf"[^\W{UNSPACED}]"


def _whole(phrase: str) -> str:
    """Return a pattern for a phrase that is no part of a longer word. Scripts without spaces have no such limit."""
    before = f"(?<!{_LETTER})" if re.match(_LETTER, phrase[0]) else ""
    after = f"(?!{_LETTER})" if re.match(_LETTER, phrase[-1]) else ""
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
    pattern = "|".join(map(_whole, sorted(names, key=len, reverse=True)))
    return re.sub(pattern, lambda match: names[match[0]], text) if names else text
