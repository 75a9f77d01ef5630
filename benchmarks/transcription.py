"""Word error rates in both modes, and whether unsaid terms get into a transcript."""

import json
import re
from pathlib import Path

import jiwer
from whisper.normalizers import BasicTextNormalizer, EnglishTextNormalizer

from benchmarks import recordings
from benchmarks.commands import ROOT, WORK, Json, analyze, openai_whisper, print_table, transcribe
from benchmarks.scoring import means, scored

_NORMALIZERS = {True: EnglishTextNormalizer(), False: BasicTextNormalizer()}


def spoken(report: Json) -> str:
    return " ".join(segment["text"] for segment in report["transcript"])


def error_rate(clips: list[Json], engine: str) -> float:
    pairs = [[_NORMALIZERS[clip["language"] == "en"](clip[side]) for clip in clips] for side in ("text", engine)]
    return 100 * jiwer.wer(*pairs)


def _read_clips(data: Path) -> tuple[list[Json], Json]:
    """Return the clips with their right texts, and the LibriSpeech ones joined into one recording."""
    folder = data / "data/speech"
    lines = (folder / "references.jsonl").read_text().splitlines()
    clips = [clip | {"audio": folder / clip["audio"]} for clip in map(json.loads, lines)]
    read = [clip for clip in clips if _is_librispeech(clip)]
    joined = recordings.joined([clip["audio"] for clip in read], "speech", "joined.wav")
    return clips, {"audio": joined, "language": "en", "text": " ".join(clip["text"] for clip in read)}


def _is_librispeech(clip: Json) -> bool:
    return clip["audio"].parent.name.startswith("librispeech")


def _print_error_rates(title: str, clips: list[Json], whole: Json, *engines: str) -> None:
    sets = {
        "All 150 clips": clips,
        "LibriSpeech test-other": [clip for clip in clips if _is_librispeech(clip)],
        "FLEURS": [clip for clip in clips if not _is_librispeech(clip)],
        "LibriSpeech, joined": [whole],
    }
    print_table(title, {name: {e: error_rate(some, e) for e in engines} for name, some in sets.items()})


def speech(data: Path) -> None:
    """The default mode: word errors, the terms of the scripted talks, and a language that Parakeet lacks."""
    clips, whole = _read_clips(data)
    for clip, report in zip((*clips, whole), transcribe(*(c["audio"] for c in (*clips, whole))).lines, strict=True):
        clip["Showtell"] = spoken(report)
    _print_error_rates("Word error rate in the default mode, %", clips, whole, "Showtell")

    talks = scored(data, data.glob("data/scripted/*.mp4"), transcribe)
    terms_heard = means((scores for *_, scores in talks.values()), "terms_heard")["terms_heard"]
    print_table("Talks in the default mode", {"scripted": {"terms_heard": f"{terms_heard:.3f}"}})

    (report,) = transcribe(data / "data/videos/spoken_linux_commands_hi.ogv").lines
    usage = report["usage"]["speech"]
    row = {"model": usage["method"], "length, s": report["video"]["duration"], "transcribed in, s": usage["seconds"]}
    print_table("Hindi, whose first sentences follow", {"screencast": row})
    print("", *(segment["text"] for segment in report["transcript"][:12]), sep="\n")


def transcription(data: Path) -> None:
    """The quick mode beside openai-whisper with the same weights."""
    clips, whole = _read_clips(data)
    long = whole["audio"]
    files = [clip["audio"] for clip in (*clips, whole)]
    theirs = WORK / "speech/openai-whisper.jsonl"  # Kept, since its version and its seed are fixed.
    if not theirs.exists():
        theirs.write_text(openai_whisper("default", *files).output)
    for clip, report, line in zip((*clips, whole), analyze(*files).lines, theirs.read_text().splitlines(), strict=True):
        clip |= {"Showtell": spoken(report), "openai-whisper": json.loads(line)["text"]}
    _print_error_rates("Word error rate in the quick mode, %", clips, whole, "Showtell", "openai-whisper")

    said = set(re.findall(r"\w+", f"{whole['text']} {whole['Showtell']}".lower()))
    terms = [t for t in (ROOT / "benchmarks/unsaid_terms.txt").read_text().split() if t.lower() not in said]
    whole["hinted"] = spoken(analyze(long, "--vocabulary", ",".join(terms)).lines[0])
    invented = [word for word in re.findall(r"\w+", whole["hinted"]) if word in terms]
    row = {"terms": len(terms), "words": len(whole["hinted"].split()), "unsaid terms written": len(invented)}
    print_table("A vocabulary that is never said", {"LibriSpeech, joined": row | {"which": " ".join(invented)}})
