"""The languages that Whisper knows."""

_CODES = """
af am ar as az ba be bg bn bo br bs ca cs cy da de el en es et eu fa fi fo fr gl gu ha haw he hi hr ht hu hy
id is it ja jw ka kk km kn ko la lb ln lo lt lv mg mi mk ml mn mr ms mt my ne nl nn no oc pa pl ps pt ro ru sa
sd si sk sl sn so sq sr su sv sw ta te tg th tk tl tr tt uk ur uz vi yi yo yue zh
"""
LANGUAGES = frozenset(_CODES.split())
_OTHER_NAMES = {"fil": "tl", "iw": "he", "jv": "jw", "nb": "no"}


def language_code(tag: str) -> str:
    """Whisper's code for a tag such as `pt-BR`."""
    code = tag.strip().lower().replace("_", "-").split("-")[0]
    code = _OTHER_NAMES.get(code, code)
    if code not in LANGUAGES:
        raise ValueError(f"{tag!r} is not a language code that Whisper knows; use one such as en, de or zh")
    return code


UNREADABLE_SCRIPTS = {
    language: script
    for script, languages in {
        "Arabic": "ar fa ps sd ur",
        "Armenian": "hy",
        "Bengali": "as bn",
        "Burmese": "my",
        "Cyrillic": "ba be bg kk mk mn ru sr tg tt uk",
        "Devanagari": "hi mr ne sa",
        "Ethiopic": "am",
        "Georgian": "ka",
        "Gujarati": "gu",
        "Gurmukhi": "pa",
        "Hebrew": "he yi",
        "Kannada": "kn",
        "Khmer": "km",
        "Korean": "ko",
        "Lao": "lo",
        "Malayalam": "ml",
        "Sinhala": "si",
        "Tamil": "ta",
        "Telugu": "te",
        "Thai": "th",
        "Tibetan": "bo",
    }.items()
    for language in languages.split()
}
"""By language. RapidOCR's bundled model drops these scripts, and its scores give no sign of it."""
