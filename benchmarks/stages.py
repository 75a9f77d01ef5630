"""One stage alone, timed without imports and model loading. Runs in Showtell's environment: stages.py STAGE VIDEO."""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from app.settings import Settings
from domain.media import open_media
from domain.probe import probe
from domain.protocols import no_progress
from domain.recording import Options
from inference.cache import ModelCache
from speech.loading import load_engine, whisper_configs
from speech.sentences import to_segments
from speech.settings import SpeechSettings
from speech.track_selection import choose_track, chosen_audio
from speech.transcriber import Transcriber
from vision.decoding import SparseDecoder
from vision.ocr import OcrReader
from vision.ocr_models import OcrModels
from vision.shots import ShotDetector
from vision.stage import extract_frames


def decode_all(video: Path, duration: float, scratch: Path) -> Callable[[], object]:
    def work() -> int:
        with open_media(video) as container:
            container.streams.video[0].thread_type = "AUTO"
            return sum(1 for _ in container.decode(video=0))

    return work


def find_frames(video: Path, duration: float, scratch: Path) -> Callable[[], object]:
    finder = ShotDetector()
    return lambda: sum(
        s.sample.to_image().size for s in finder.shots(SparseDecoder(video, finder.compare).samples(), duration)
    )


def speech(video: Path, duration: float, scratch: Path) -> Callable[[], object]:
    """Prepare a run of the speech stage, with word times and with the spelling checked against the screen."""
    models = ModelCache(Settings().model_dir)
    screen = extract_frames(video, duration, scratch / "frames", "", OcrReader(OcrModels(models.folder)), no_progress)
    transcriber = Transcriber(
        load_engine(whisper_configs(SpeechSettings("auto", "base", "cpu")), models, no_progress).engine
    )

    def work() -> object:
        track = choose_track(video, duration, scratch, no_progress)
        plan = transcriber.plan(track, chosen_audio(scratch), None, no_progress)
        pieces = (
            transcriber.transcribe(plan, n, scratch, screen, Options(), no_progress) for n in range(len(plan.pieces))
        )
        return to_segments([word for piece in pieces for word in piece], plan.language)

    return work


if __name__ == "__main__":
    stage, video = {f.__name__: f for f in (decode_all, find_frames, speech)}[sys.argv[1]], Path(sys.argv[2])
    with tempfile.TemporaryDirectory() as folder:
        work = stage(video, probe(video, no_progress).readable, Path(folder))
        started = time.perf_counter()
        work()
        print(time.perf_counter() - started)
