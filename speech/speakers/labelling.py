"""Labels words with numbered speakers, from their voices and from the audio tracks that they are on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from domain.protocols import Progress
from domain.report import Span
from inference.embeddings import Vectors
from speech.audio import AudioFile
from speech.sentences import Word
from speech.speakers.phrases import embed_words
from speech.speakers.turns import Labels, assign_voices
from speech.speakers.voice_encoder import VoiceEncoder
from speech.speakers.word_tracks import find_word_tracks


@dataclass(frozen=True)
class Diarizer:
    """Tells the voices in one recording apart."""

    audio: AudioFile
    encoder: VoiceEncoder
    count: int | None = None
    """The number of speakers, if the user knows it."""
    times_are_exact: bool = True

    def label(self, words: Sequence[Word], tracks: Sequence[Sequence[Span]], progress: Progress) -> list[Word]:
        """Return the words with speakers. `tracks` has the speech on each track, if people have their own tracks."""
        if self.count == 1:
            return _with_speakers(words, np.zeros(len(words), np.intp))
        if self.count == len(tracks):
            return label_by_track(words, tracks)
        embeddings = embed_words(words, self.audio, self.encoder, progress)
        if self.count or not tracks:
            return _with_speakers(words, self._assign(words, embeddings))
        # A track may hold several people, such as the far side of a call, but no person is on two tracks.
        word_tracks = find_word_tracks(words, tracks)
        labels = np.zeros(len(words), np.intp)
        for track in np.unique(word_tracks):
            indexes = np.flatnonzero(word_tracks == track).tolist()
            labels[indexes] = labels.max() + 1 + self._assign([words[index] for index in indexes], embeddings[indexes])
        return _with_speakers(words, labels)

    def _assign(self, words: Sequence[Word], embeddings: Vectors) -> Labels:
        return assign_voices(words, embeddings, self.count, times_are_exact=self.times_are_exact)


def label_by_track(words: Sequence[Word], tracks: Sequence[Sequence[Span]]) -> list[Word]:
    """Return the words with one speaker for each track."""
    return _with_speakers(words, find_word_tracks(words, tracks))


def _with_speakers(words: Sequence[Word], labels: Labels) -> list[Word]:
    """Number the speakers in the order in which they first speak."""
    names = {label: f"Speaker {number}" for number, label in enumerate(dict.fromkeys(labels.tolist()), 1)}
    return [word._replace(speaker=names[label]) for word, label in zip(words, labels.tolist(), strict=True)]
