"""Removes descriptions of sounds, such as `[Music]`, from caption text."""

import re

from domain.text import one_line
from speech.captions.cues import TURN_MARK, looks_like_name

# This matches text in square brackets, but not an index as in `list[item]`.
BRACKETED_TEXT = re.compile(r"(?<![\w\]])\[([^\W\d][^\[\]]{1,80})\]")

_COMMON_SOUND = re.compile(
    r"\b(?:m[uú][sz]i(?:[ck]a?|que|ek)|applau\w+|aplausos|laugh\w*|risas|risos|rires?|gelächter|lachen|chuckl\w+"
    r"|(?:in|un)(?:audible|distinct|discernible|intelligible)|cross ?talk|silence|noises?|blank_audio|foreign|throat"
    r"|(?:cough|sigh|gasp|groan|cheer|clap+|sing|scream|whisper|beep|bleep|ring|knock|slam+|bark|chatter)(?:s|ing)?"
    r"|claps|slams|sneez\w+|музыка|аплодисменты|смех|音楽|音乐|拍手|掌声|笑|음악|박수|웃음|संगीत)\b",
    re.I,
)
# Round brackets often hold spoken words, so they count only with at most three words, of which the last is a sound.
# Before a colon they are part of a speaker's label.
_SOUND_IN_ROUND_BRACKETS = re.compile(rf"(?<!\w)\( ?(?:[^\W\d]+ ){{0,2}}{_COMMON_SOUND.pattern} ?\)(?!:)", re.I)
_MUSIC_NOTES = re.compile("[♪♫]")


def remove_sound_tags(line: str) -> str:
    """Remove music notes, brackets that name a common sound, and square brackets that stand outside any sentence.

    Other brackets hold spoken words or a speaker's name, and are kept.
    """
    line = _SOUND_IN_ROUND_BRACKETS.sub("", _MUSIC_NOTES.sub("", line)).strip()
    return one_line(BRACKETED_TEXT.sub(lambda tag: "" if _is_sound(tag, line) else tag[0], line))


def _is_sound(tag: re.Match[str], line: str) -> bool:
    if _COMMON_SOUND.search(tag[1]):
        return True
    before = BRACKETED_TEXT.sub("", TURN_MARK.sub("", line[: tag.start()])).strip()
    after = BRACKETED_TEXT.sub("", line[tag.end() :]).strip()
    follows_sentence_end = not before or before[-1] in ".?!…。"
    follows_label = before.endswith(":") and bool(after)
    sentence_has_begun = not follows_sentence_end and not follows_label
    sentence_continues = after[:1].islower() or after.startswith(tuple(",.;?!"))
    is_speaker_name = not before and looks_like_name(tag[1])
    return not (sentence_has_begun or sentence_continues or is_speaker_name)
