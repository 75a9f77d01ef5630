"""Divides words into phrases, which are likely to have one speaker, and gives each word the voice around it."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from domain.protocols import Progress
from inference.embeddings import Vectors
from speech.audio import SAMPLE_RATE, AudioFile, Samples
from speech.plan import Window
from speech.sentences import Word
from speech.speakers.voice_encoder import CLIP_S, VoiceEncoder
from speech.vad import read_window

# A phrase ends at a pause of this length.
_MIN_PAUSE_S = 0.3
# A longer phrase is cut, which bounds the audio that is read at once.
_MAX_PHRASE_S = 20.0
# Word times are exact to about this much, so a phrase's sound is taken with this margin.
_MARGIN_S = 0.08
# Within a phrase, a clip starts about this often.
_HOP_S = 0.5
# The encoder is given at least this many clips at a time.
_BATCH_CLIPS = 64
_SENTENCE_ENDS = tuple(".?!…。？！।؟")


def ends_sentence(word: Word) -> bool:
    return word.text.rstrip("\"'”’)»").endswith(_SENTENCE_ENDS)


def is_pause(previous: Word, word: Word) -> bool:
    return word.start - previous.end >= _MIN_PAUSE_S


def split_phrases(words: Sequence[Word]) -> Iterator[slice]:
    """Yield the slices of words that lie between pauses and the ends of sentences."""
    first = 0
    for index, (previous, word) in enumerate(pairwise(words), 1):
        is_too_long = word.end - words[first].start > _MAX_PHRASE_S
        if ends_sentence(previous) or is_pause(previous, word) or is_too_long:
            yield slice(first, index)
            first = index
    if words:
        yield slice(first, len(words))


def embed_words(words: Sequence[Word], audio: AudioFile, encoder: VoiceEncoder, progress: Progress) -> Vectors:
    """Return for each word the embedding of the nearest clip. No clip reaches beyond its phrase."""
    embeddings = []
    clips: list[Samples] = []
    clip_of_word: list[int] = []
    for phrase in split_phrases(words):
        start = max(words[phrase.start].start - _MARGIN_S, 0)
        length = min(max(word.end for word in words[phrase]) + _MARGIN_S - start, _MAX_PHRASE_S)
        samples = read_window(Window(spans=[(start, start + length)]), audio)
        slack = max(length - CLIP_S, 0)
        offsets = np.linspace(0, slack, math.ceil(slack / _HOP_S) + 1)
        centres = start + offsets + CLIP_S / 2
        clip_of_word += [len(clips) + int(np.abs(centres - _middle(word)).argmin()) for word in words[phrase]]
        clips += [samples[round(offset * SAMPLE_RATE) :][: round(CLIP_S * SAMPLE_RATE)] for offset in offsets]
        if len(clips) >= _BATCH_CLIPS or phrase.stop == len(words):
            embeddings.append(encoder.embed(clips)[clip_of_word])
            clips, clip_of_word = [], []
            progress(phrase.stop / len(words))
    return np.concatenate(embeddings)


def _middle(word: Word) -> float:
    return (word.start + word.end) / 2
