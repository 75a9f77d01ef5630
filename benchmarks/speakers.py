"""The speakers of the default mode, and its time for speech with speakers beside faster-whisper's for speech alone."""

from collections import defaultdict
from pathlib import Path

from benchmarks.commands import PEERS, Json, print_table, run, transcribe, weights
from benchmarks.conversations import conversation
from benchmarks.speaker_scores import SpeakerScore, Turn, score_speakers


def speakers(data: Path) -> None:
    rows, seconds = {}, {}
    for count in (2, 4, 8):
        path, truth = conversation(data, count)
        (report,) = transcribe(path).lines
        rows[f"{count} voices"] = _row([report], [truth]) | {"speakers found": len(report["participants"])}
        seconds[f"{count} voices"] = {"Showtell, with speakers": report["usage"]["speech"]["seconds"]}
        if count == 4:
            seconds["4 voices"] |= _peer_seconds(path)
    truths = _read_rttm(data / "data/speakers/speakers.rttm")
    reports = transcribe(*(data / f"data/speakers/{name}.flac" for name in truths)).lines
    rows["AMI clips, outside overlaps"] = _row(reports, list(truths.values()))
    as_one = [{"transcript": [each | {"speaker": "one"} for each in report["transcript"]]} for report in reports]
    rows["The same, if all were one speaker"] = _row(as_one, list(truths.values()))
    print_table("Speech with the right speaker", rows)
    print_table("Seconds for ten minutes of speech", seconds)


def _row(reports: list[Json], truths: list[list[Turn]]) -> dict[str, object]:
    scores = [
        score_speakers([(each["start"], each["end"], each["speaker"]) for each in report["transcript"]], truth)
        for report, truth in zip(reports, truths, strict=True)
    ]
    total = SpeakerScore(*map(sum, zip(*scores, strict=True)))
    return {
        "of the time in sentences": total.right / total.labelled,
        "of the time in turns": total.right / total.spoken,
    }


def _peer_seconds(path: Path) -> dict[str, float]:
    command = [PEERS / "python", "-m", "benchmarks.peer_faster_whisper", weights("faster-whisper", "small")]
    return {
        f"faster-whisper small, {decoding}": run([*command, decoding, path]).lines[0]["seconds"]
        for decoding in ("default", "greedy")
    }


def _read_rttm(path: Path) -> dict[str, list[Turn]]:
    turns = defaultdict(list)
    for line in path.read_text().splitlines():
        _, name, _, start, length, _, _, speaker, *_ = line.split()
        turns[name].append((float(start), float(start) + float(length), speaker))
    return turns
