"""Chooses the audio tracks to transcribe. Those that complement each other are mixed, and dubs and echoes left out."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from av.stream import Disposition

from domain.files import fsync_path
from domain.media import audio_streams, open_media
from domain.protocols import Progress, sub_progress
from domain.report import Notice, Span
from domain.spans import format_time, merge, subtract, total_length
from domain.time_range import WHOLE_RECORDING, TimeRange
from speech.audio import AudioFile, Samples, decode_track
from speech.plan import SPEECH_PADDING_S, Track
from speech.track_comparison import TrackSound, find_added_speech, take_turns
from speech.vad import STEP_S, detect_voice, find_speech_spans, pack_windows

# A track with speech in this share of the recording is never replaced by an alternative.
_ENOUGH_SPEECH_SHARE = 0.25
# Otherwise an alternative needs this many times as much speech to be preferred to the default.
_MIN_SPEECH_RATIO = 1.5
_ALTERNATIVE_DISPOSITIONS = (
    Disposition.dub | Disposition.comment | Disposition.visual_impaired | Disposition.descriptions
)
_VOICE_FILE = "voice.npy"


def chosen_audio(folder: Path) -> AudioFile:
    """Return the decoded audio that `choose_track` wrote to the folder."""
    return AudioFile(folder / "sound.pcm")


def load_voice_probabilities(folder: Path) -> Samples:
    """Return the voice detector's output that `choose_track` wrote to the folder."""
    return np.asarray(np.load(folder / _VOICE_FILE), np.float32)


@dataclass
class _Selection:
    """The tracks that have been taken so far, as one sound."""

    numbers: list[int]
    language: str | None
    """The language tag of the first of them."""
    sound: TrackSound
    damaged: list[Span]
    separate_speech: list[list[Span]]

    @property
    def speech_s(self) -> float:
        return total_length(find_speech_spans(self.sound.voice))

    def add(self, other: "_Selection", spans: list[Span]) -> None:
        """Mix these spans of another track in."""
        padded = merge((max(start - SPEECH_PADDING_S, 0), end + SPEECH_PADDING_S) for start, end in spans)
        self.sound.audio.mix_in(other.sound.audio, padded)
        added = other.sound.voice
        voice = np.pad(self.sound.voice, (0, max(len(added) - len(self.sound.voice), 0)))
        for start, end in padded:
            steps = slice(int(start / STEP_S), min(int(end / STEP_S), len(added)))
            voice[steps] = np.maximum(voice[steps], added[steps])
        self.sound = self.sound._replace(voice=voice)
        self.numbers += other.numbers
        self.damaged = merge([*self.damaged, *other.damaged])


class _Stream(NamedTuple):
    stream_index: int
    number: int
    language: str | None
    is_alternative: bool
    """Whether the file marks it as a dub, a commentary or an audio description."""


def choose_track(
    media: Path, duration: float, folder: Path, progress: Progress, time_range: TimeRange = WHOLE_RECORDING
) -> Track:
    """Choose the tracks to transcribe, and write their mix and its voice probabilities to `folder`."""
    start, end = time_range.within(duration)
    track_count, streams = _list_streams(media)
    audio = chosen_audio(folder)
    trial = AudioFile(folder / "trial.pcm")
    chosen: _Selection | None = None
    for position, stream in enumerate(streams):
        if chosen and chosen.speech_s >= _ENOUGH_SPEECH_SHARE * (end - start) and _is_marked_apart(stream, chosen):
            continue
        own_progress = sub_progress(progress, position / len(streams), (position + 1) / len(streams))
        damaged = decode_track(
            media, stream.stream_index, trial, duration, sub_progress(own_progress, 0, 0.5), time_range
        )
        voice = detect_voice(trial, sub_progress(own_progress, 0.5, 1), start)
        sound = TrackSound(trial, voice)
        candidate = _Selection([stream.number], stream.language, sound, damaged, [find_speech_spans(voice)])
        if chosen and not _is_marked_apart(stream, chosen) and _combine(chosen, candidate):
            continue
        if not chosen or _is_better(candidate, chosen, end - start):
            trial.path.replace(audio.path)
            chosen = replace(candidate, sound=TrackSound(audio, voice))
    trial.path.unlink(missing_ok=True)
    if not chosen:
        return Track(number=0, windows=[], coverage=[(start, end)], warnings=[])

    np.save(folder / _VOICE_FILE, chosen.sound.voice)
    for path in (audio.path, folder / _VOICE_FILE):
        fsync_path(path)
    windows = pack_windows(chosen.sound.voice, start)
    warnings = [_choice_warning(chosen.numbers, track_count)] if windows and len(chosen.numbers) < track_count else []
    if chosen.damaged:
        warnings.append(_damage_warning(chosen.damaged))
    return Track(
        number=chosen.numbers[0],
        mixed_in=chosen.numbers[1:],
        separate_speech=chosen.separate_speech if len(chosen.separate_speech) > 1 else [],
        windows=windows,
        coverage=subtract([(start, end)], chosen.damaged),
        warnings=warnings,
    )


def _list_streams(media: Path) -> tuple[int, list[_Stream]]:
    """Return the number of audio tracks, and those that can be decoded, with the default one first."""
    with open_media(media) as container:
        indexes = [stream.index for stream in container.streams.audio]
        return len(indexes), [
            _Stream(
                stream_index=stream.index,
                number=indexes.index(stream.index) + 1,
                language=None if stream.language == "und" else stream.language,
                is_alternative=bool(stream.disposition & _ALTERNATIVE_DISPOSITIONS),
            )
            for stream in audio_streams(container)
        ]


def _is_marked_apart(stream: _Stream, chosen: _Selection) -> bool:
    """Return whether the file's own tags say that a track is not to be played together with the chosen one."""
    return stream.is_alternative or bool(stream.language and chosen.language and stream.language != chosen.language)


def _combine(chosen: _Selection, candidate: _Selection) -> bool:
    """Mix in the speech that only the candidate has, and return whether the two belong to one conversation."""
    if not chosen.speech_s or not candidate.speech_s:
        return False
    if take_turns(chosen.sound, candidate.sound):
        chosen.add(candidate, candidate.separate_speech[0])
        chosen.separate_speech += candidate.separate_speech
        return True
    added = find_added_speech(chosen.sound, candidate.sound)
    if added:
        chosen.add(candidate, added)
        chosen.separate_speech = []
    return added is not None


def _is_better(candidate: _Selection, chosen: _Selection, duration: float) -> bool:
    return (
        chosen.speech_s < _ENOUGH_SPEECH_SHARE * duration and candidate.speech_s > chosen.speech_s * _MIN_SPEECH_RATIO
    )


def _choice_warning(numbers: list[int], track_count: int) -> Notice:
    chosen = f"track {numbers[0]} was" if len(numbers) == 1 else f"tracks {', '.join(map(str, sorted(numbers)))} were"
    message = f"Of {track_count} audio tracks, {chosen} transcribed; the others were not."
    return Notice(code="audio_track_chosen", message=message)


def _damage_warning(damaged: list[Span]) -> Notice:
    seconds = max(total_length(damaged), 0.1)
    message = f"{seconds:.1f} s of the sound is damaged and was skipped, first at {format_time(damaged[0][0])}."
    return Notice(code="damaged_audio", message=message)
