"""Conversations that are joined from LibriSpeech clips, with who speaks when."""

import json
import random
import subprocess
import wave
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.commands import WORK
from benchmarks.speaker_scores import Turn

_RATE = 16000
_SECONDS = 600
# This share of the turns is cut down to a remark of a few seconds.
_SHORT_TURN_SHARE = 0.3


def conversation(data: Path, voice_count: int, seed: int = 0) -> tuple[Path, list[Turn]]:
    """Return a recording of ten minutes and its turns. A voice has about 75 s of speech, so its clips recur."""
    path = WORK / "speakers" / f"voices-{voice_count}-{seed}.wav"
    truth = path.with_suffix(".json")
    if not truth.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        samples, turns = _join_turns(data, voice_count, random.Random(f"{voice_count}-{seed}"))
        with wave.open(str(path), "wb") as file:
            file.setparams((1, 2, _RATE, 0, "NONE", ""))
            file.writeframes(samples.tobytes())
        truth.write_text(json.dumps(turns))
    return path, json.loads(truth.read_text())


def _join_turns(data: Path, voice_count: int, chance: random.Random) -> tuple[np.ndarray, list[Turn]]:
    files = defaultdict(list)
    for file in sorted(data.glob("data/speech/librispeech_test_other/*.flac")):
        files[file.name.partition("-")[0]].append(file)
    clips = {
        voice: [_read_speech(file) for file in files[voice]] for voice in chance.sample(sorted(files), voice_count)
    }
    parts, turns, time, voice = [], [], 0.0, None
    while time < _SECONDS:
        voice = chance.choice([other for other in clips if other != voice] or [voice])
        clip = chance.choice(clips[voice])
        if chance.random() < _SHORT_TURN_SHARE:
            clip = clip[: round(chance.uniform(1, 4) * _RATE)]
        pause = np.zeros(round(chance.uniform(0.05, 0.8) * _RATE), np.int16)
        turns.append((time, time + len(clip) / _RATE, voice))
        parts += [clip, pause]
        time += (len(clip) + len(pause)) / _RATE
    return np.concatenate(parts), turns


def _read_speech(file: Path) -> np.ndarray:
    """Return a clip without the silence at its ends."""
    command = ["ffmpeg", "-v", "error", "-i", file, "-f", "s16le", "-ar", str(_RATE), "-ac", "1", "-"]
    samples = np.frombuffer(subprocess.check_output(command), np.int16)
    loud = np.flatnonzero(np.abs(samples.astype(int)) > 0.05 * samples.max())
    return samples[max(loud[0] - _RATE // 10, 0) : loud[-1] + _RATE // 10]
