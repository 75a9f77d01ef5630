"""The full mode against llama.cpp's wheel on the same weights, and against faster-whisper before it."""

import tempfile
from pathlib import Path

from benchmarks.commands import OURS, PEERS, Json, Run, print_table, run, weights


def full_mode(recording: Path, data_dir: Path | str, *options: object) -> Run:
    command = [OURS / "showtell", "analyze", "--json", recording, *options]
    return run(command, SHOWTELL_MODE="full", SHOWTELL_DATA_DIR=data_dir, SHOWTELL_DEVICE="cpu")


def llama_seconds(report: Json) -> float:
    """Return the wheel's time to read the report's transcript once, and to write as many words as its notes have."""
    sections = [*report["topics"], *report["parts"]]
    texts = [report["summary"], *(f"{own['title']} {own['summary']}" for own in sections)]
    texts += [note["text"] for note in report["insights"] if note["written"]]
    with tempfile.NamedTemporaryFile("w") as transcript:
        print(*(segment["text"] for segment in report["transcript"]), file=transcript, flush=True)
        command = [OURS / "python", "-m", "benchmarks.peer_llama", transcript.name, len(" ".join(texts).split())]
        return float(run(command).lines[-1]["seconds"])


def compare(ours: float, theirs: float, **more: object) -> Json:
    return {"Showtell": ours, "the other": theirs, "ratio": ours / theirs, **more}


def writer(captions: Path, key: Path) -> None:
    with tempfile.TemporaryDirectory() as library:
        result = full_mode(captions, library)
        (report,) = result.lines
        own = report["usage"]["synthesizer"]["seconds"]
        notes = compare(own, llama_seconds(report), **{"peak MB": round(result.megabytes)})
        print_table(f"The writer on {captions.name}, seconds", {"Notes": notes})
        answers = run([OURS / "python", "-m", "benchmarks.answer_speed", library, key]).lines[-1]
    print_table("Warm answers, seconds", {"An answer": compare(**answers)})


def full(video: Path) -> None:
    with tempfile.TemporaryDirectory() as library:
        result = full_mode(video, library)
    (report,) = result.lines
    peer = [PEERS / "python", "-m", "benchmarks.peer_faster_whisper", weights("faster-whisper", "small"), "default"]
    stages = {name: report["usage"][name]["seconds"] for name in ("frames", "speech", "synthesizer")}
    heard, written = run([*peer, video]).seconds, llama_seconds(report)
    more = {**stages, "faster-whisper": heard, "llama.cpp": written, "peak MB": round(result.megabytes)}
    rows = {video.name: compare(result.seconds, heard + written, **more)}
    print_table("Full mode, seconds", rows | {"Its notes": compare(stages["synthesizer"], written)})
    _growth(video, result)


def _growth(video: Path, whole: Run) -> None:
    """Compare a recording with its own first tenth. In a repeated one, the writer would reuse its replies."""
    with tempfile.TemporaryDirectory() as library:
        tenth = full_mode(video, library, "--end", round(whole.lines[0]["video"]["duration"] / 10))
    rows = {
        "seconds": compare(whole.seconds, tenth.seconds),
        "peak MB": compare(whole.megabytes, tenth.megabytes),
    }
    print_table("Full mode, against the first tenth", rows)
