"""Finding a spoken warning."""

import re

_ANNOUNCED = re.compile(
    r"(?i)\b(?:(?:a|one|of|fair) warning|^warning|beware|caveat|be (?:very )?careful|watch out|whatever you do"
    r"|(?:common|classic) (?:mistake|trap)|word of caution|keep in mind)\b"
)
_COMMANDED = re.compile(
    r"(?i)(?:^|[,;:] )(?:(?:and|but|so|please|just) )*(?=(?:never|always|do not|don't|make sure|remember to|avoid) "
    r"(?!worry|know|think|mind|you\b|we\b|they\b|be\b|have\b|really|\w+(?:ed|ing)\b))"
)


def warning_in(sentence: str) -> str | None:
    """The sentence from its warning on, if it has one."""
    if found := _COMMANDED.search(sentence):
        condition = re.match(
            r"(?i)(?:if|when|before|after|once|while|for|with|in|on) (?!that)[^,]*$", sentence[: found.start()]
        )
        return sentence if condition else sentence[found.end() :]
    return sentence if is_announced(sentence) else None


def is_announced(sentence: str) -> bool:
    return bool(_ANNOUNCED.search(sentence))
