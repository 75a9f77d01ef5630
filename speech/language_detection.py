"""Identifies the spoken language of a recording, and of each window in it."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from domain.errors import BadInput
from domain.languages import LANGUAGES
from domain.protocols import Progress
from domain.report import Notice
from speech.audio import AudioFile
from speech.engine import Engine, most_likely_language
from speech.plan import Window
from speech.recognizer import Recognizer
from speech.sentences import join_words
from speech.vad import read_window

# The places at which the language is sampled, as shares of all speech, in the order in which they vote.
_SAMPLE_POSITIONS = (0.5, 0.1, 0.9, 0.3, 0.7)
# A majority ends the vote early only after this many windows have voted.
_MIN_VOTERS = 3
# A window switches to another language only if that language is more probable than this...
_MIN_SWITCH_PROBABILITY = 0.9
# ...and the recording's language is less probable than this.
_MAX_RULED_OUT_PROBABILITY = 0.02
# A language that the user set is ruled out below this share of the vote. A close relative of the spoken one gets more.
_MAX_MISMATCH_SHARE = 0.005


def sample_windows(windows: Sequence[Window]) -> list[Window]:
    """Return up to five different windows that are spread evenly over the speech."""
    ends = np.cumsum([window.length for window in windows])
    indexes = np.searchsorted(ends, ends[-1] * np.array(_SAMPLE_POSITIONS))
    return [windows[index] for index in dict.fromkeys(indexes.tolist())]


def vote_on_language(
    recognizer: Recognizer, voters: Sequence[Window], audio: AudioFile, progress: Progress
) -> dict[str, float]:
    """Return each language's share of a vote weighted by length. It is empty if the engine cannot detect languages."""
    total_seconds = sum(window.length for window in voters)
    votes: defaultdict[str, float] = defaultdict(float)
    for count, window in enumerate(voters, 1):
        clip = recognizer.prepare_cached(read_window(window, audio), keep=True)
        detected = recognizer.detect_language([clip])
        if detected is None:
            return {}
        for code, probability in detected[0].items():
            votes[code] += probability * window.length
        progress(count / len(_SAMPLE_POSITIONS))
        has_majority = max(votes.values()) > total_seconds / 2
        if has_majority and count >= _MIN_VOTERS:
            break
    total_votes = sum(votes.values())
    return {code: seconds / total_votes for code, seconds in votes.items()}


def check_set_language(language: str, shares: dict[str, float]) -> list[Notice]:
    """Warn if the vote rules out the language that the user set. Whisper then translates instead of transcribing."""
    if shares.get(language, 1) >= _MAX_MISMATCH_SHARE:
        return []
    heard = most_likely_language(shares)
    message = (
        f"The language was set to {LANGUAGES[language]}, but the speech sounds like {LANGUAGES.get(heard, heard)}, "
        "so the transcript may be a translation or wrong. Leave the language out to have it detected."
    )
    return [Notice(code="language_mismatch", message=message)]


def detect_language_from_text(engine: Engine, windows: Sequence[Window], audio: AudioFile) -> str | None:
    """Transcribe the windows and return the language of their text, or None if they have no words."""
    import py3langid

    transcripts = engine.transcribe([read_window(window, audio) for window in windows], None)
    text = " ".join(join_words(words) for words in transcripts).strip()
    return str(py3langid.classify(text)[0]) if text else None


def choose_window_language(probabilities: dict[str, float], main_language: str, *, may_switch: bool) -> str:
    """Return the recording's main language, unless the window is clearly in another one and may switch to it."""
    if main_language not in probabilities:
        message = f"The configured Whisper model does not know the language {main_language!r}."
        raise BadInput("unknown_language", message)
    best = most_likely_language(probabilities)
    is_clearly_other = (
        probabilities[best] > _MIN_SWITCH_PROBABILITY and probabilities[main_language] < _MAX_RULED_OUT_PROBABILITY
    )
    return best if may_switch and is_clearly_other else main_language
