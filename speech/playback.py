"""Converts a recording's audio to a WAV file, which every browser can play."""

import wave
from collections.abc import Sequence
from pathlib import Path

from domain.errors import NotFound
from domain.media import audio_streams, open_media
from domain.protocols import Progress
from speech.audio import BYTES_PER_SAMPLE, SAMPLE_RATE, AudioFile, decode_track

# Samples are copied one minute at a time.
_BLOCK_SAMPLES = 60 * SAMPLE_RATE


def write_wav(media: Path, tracks: Sequence[int], duration: float, target: Path, progress: Progress) -> None:
    """Write the mix of some audio tracks to `target` as a WAV file whose times match the report's.

    `tracks` count from 1; without any, the default track is used. `target` must be in a temporary folder, because the
    decoded samples are left beside it.
    """
    with open_media(media) as container:
        streams = [container.streams.audio[track - 1] for track in tracks] or audio_streams(container)[:1]
        if not streams:
            raise NotFound("sound_not_found", "This recording has no sound.")
        first_index, *other_indexes = [stream.index for stream in streams]
    mix = AudioFile(target.with_suffix(".samples"))
    decode_track(media, first_index, mix, duration, progress)
    for stream_index in other_indexes:
        other = AudioFile(target.with_suffix(".other"))
        decode_track(media, stream_index, other, duration, progress)
        mix.mix_in(other, [(0, duration)])
    with mix.path.open("rb") as samples, wave.open(str(target), "wb") as file:
        file.setnchannels(1)
        file.setsampwidth(BYTES_PER_SAMPLE)
        file.setframerate(SAMPLE_RATE)
        sample_count = round(duration * SAMPLE_RATE)
        for first in range(0, sample_count, _BLOCK_SAMPLES):
            size = BYTES_PER_SAMPLE * min(_BLOCK_SAMPLES, sample_count - first)
            file.writeframes(samples.read(size).ljust(size, b"\0"))
