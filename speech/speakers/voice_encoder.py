"""Turns short clips of speech into voice embeddings, which are similar for the same speaker."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from inference.embeddings import Vectors, normalize_rows
from inference.runtime import open_onnx_session
from speech.audio import SAMPLE_RATE, Samples
from speech.speakers.voice_model import MEL_COUNT
from speech.spectrogram import mel_spectrogram

# The model was trained on clips of this length.
CLIP_S = 1.6

# A periodic Hann window of 25 ms.
_WINDOW = np.hanning(401)[:-1].astype(np.float32)
# The model reads power and not its logarithm, so each clip is brought to this root mean square.
_LEVEL = 0.05


class VoiceEncoder:
    """An LSTM that was trained with the generalized end-to-end loss (GE2E) for speaker verification."""

    def __init__(self, folder: Path) -> None:
        self._session = open_onnx_session(folder / "model.onnx")

    def embed(self, clips: Sequence[Samples]) -> Vectors:
        """Return a unit vector for each clip. A clip that is shorter than `CLIP_S` is repeated to that length."""
        spectrograms = []
        for clip in clips:
            levelled = np.resize(clip, round(CLIP_S * SAMPLE_RATE)) * np.float32(_LEVEL / max(clip.std(), 1e-6))
            spectrograms.append(mel_spectrogram(levelled, _WINDOW, MEL_COUNT))
        return normalize_rows(self._session.run(None, {"spectrograms": np.stack(spectrograms, axis=1)})[0])
