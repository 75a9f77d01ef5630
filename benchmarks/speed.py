"""Showtell and its peers on the same files and cores: make bench-speed [ONLY='whole growth writer']."""

import os
import sys
import tempfile
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from statistics import median
from typing import TypeVar

from benchmarks import recordings, writer_speed
from benchmarks.commands import OURS, PEERS, ROOT, Json, Run, analyze, openai_whisper, print_table, run, weights

T = TypeVar("T")
ROUNDS, LONG_ROUNDS = (int(os.environ.get(name, 3)) for name in ("ROUNDS", "LONG_ROUNDS"))
PARTS = ["whole", "stages", "engines", "growth", "search", "writer", "full", "agents", "calls"]
STAGES = ("probe", "frames", "speech")


def in_turn(contenders: Mapping[str, Callable[[], T]], video: Path) -> dict[str, list[T]]:
    """Run the commands in turn, so that a slow spell of the machine affects all of them alike."""
    count = ROUNDS if video.name == "postgres.mp4" else LONG_ROUNDS
    rounds = [[contender() for contender in contenders.values()] for _ in range(count)]
    return {name: [results[n] for results in rounds] for n, name in enumerate(contenders)}


def saccade(model: Path, video: Path, *options: str) -> Run:
    with tempfile.TemporaryDirectory() as home:
        command = [PEERS / "saccade", "index", "--offline", "--device", "cpu", "--model", model, *options, video]
        return run(command, HOME=home, XDG_CACHE_HOME=home)


def seconds(runs: list[Run]) -> float:
    return median(one.seconds for one in runs)


def by_stage(runs: list[Run]) -> Json:
    usages = [one.lines[0]["usage"] for one in runs]
    stages = {name: median(float(usage[name]["seconds"]) for usage in usages) for name in STAGES}
    stages["agents"] = median(sum(u["seconds"] for n, u in usage.items() if n not in STAGES) for usage in usages)
    return {"whole": seconds(runs), **stages, "peak MB": round(median(one.megabytes for one in runs))}


def whole(videos: list[Path]) -> None:
    model, totals, stages = weights("faster-whisper"), {}, {}
    for video in videos:
        peer = partial(saccade, model, video)
        runs = in_turn({"ours": partial(analyze, video), "peer": peer}, video)
        ours, theirs = map(seconds, runs.values())
        totals[video.name] = {
            "Showtell": ours,
            "saccade": theirs,
            "ratio": ours / theirs,
            "saccade's peak MB": round(median(one.megabytes for one in runs["peer"])),
        }
        stages[video.name] = by_stage(runs["ours"])
    print_table("Whole command, seconds", totals)
    print_table("Showtell by stage, seconds", stages)


def stage(name: str, video: Path) -> float:
    return float(run([OURS / "python", "-m", "benchmarks.stages", name, video]).output)


def stages(talk: Path, screencast: Path, long_talk: Path) -> None:
    def compare(video: Path, ours: Callable[[], float], theirs: Callable[[], float]) -> Json:
        own, other = map(median, in_turn({"ours": ours, "theirs": theirs}, video).values())
        return {"Showtell": own, "the other": other, "times as fast": other / own}

    rows = {}
    for video in (talk, screencast):
        peer = lambda video=video: openai_whisper("greedy", video).lines[0]["seconds"]  # noqa: E731
        rows[f"Speech against openai-whisper, {video.name}"] = compare(video, partial(stage, "speech", video), peer)
    for video in (talk, long_talk):
        pair = (partial(stage, name, video) for name in ("find_frames", "decode_all"))
        rows[f"Finding frames against decoding all, {video.name}"] = compare(video, *pair)
    print_table("One stage, seconds", rows)


def engines(video: Path) -> None:
    """Compare the two engines that the default install has for Whisper `base`, in the same pipeline."""
    names = ("onnx", "faster-whisper")
    runs = in_turn({name: partial(analyze, video, SHOWTELL_WHISPER_ENGINE=name) for name in names}, video)
    print_table(f"Whisper's engine on {video.name}, seconds", {name: by_stage(runs[name]) for name in names})


def search(captions: Path) -> None:
    with tempfile.TemporaryDirectory() as library:
        analyze(captions, data=Path(library))
        runs = [run([OURS / "showtell", "search", "battery"], SHOWTELL_DATA_DIR=library) for _ in range(5)]
    print_table("From the command line", {"search": {"seconds": seconds(runs)}})


def growth(talk: Path) -> None:
    tenfold = recordings.joined([talk] * 10, "speed", "tenfold.mp4", "-c", "copy")
    with tempfile.TemporaryDirectory() as used:
        analyze(talk, data=Path(used))
        again = partial(analyze, talk, data=Path(used))
        runs = in_turn(
            {talk.name: partial(analyze, talk), "ten times over": partial(analyze, tenfold), "again": again}, tenfold
        )
    once, ten, again_row = map(by_stage, runs.values())
    ratios = {column: ten[column] / once[column] for column in ("whole", "peak MB")}
    print_table(
        "Growth and reuse", {talk.name: once, "ten times over": ten, "ratio": ratios, "the same again": again_row}
    )


def agents(data: Path) -> None:
    rows = {}
    for count in (2000, 20_000):
        seconds = run([OURS / "python", "-m", "benchmarks.agent_growth", data / "data/physics", count]).lines[0]
        rows[f"{count} segments, {count // 10} frames"] = seconds | {"all": sum(seconds.values())}
    small, large = rows.values()
    print_table("Agents, seconds", rows | {"ratio": {name: large[name] / small[name] for name in small}})


def calls(deck: Path) -> None:
    with tempfile.NamedTemporaryFile("w") as report:
        print(analyze(deck).output, file=report, flush=True)
        print_table(
            "With a language model", run([OURS / "python", "-m", "benchmarks.model_calls", report.name]).lines[0]
        )


def main(data: Path, parts: list[str]) -> None:
    talk, screencast = data / "data/scripted/postgres.mp4", data / "data/videos/spoken_linux_commands_en.webm"
    long_talk = recordings.joined([talk] * 6, "speed", "20-minutes.mp4", "-c", "copy")
    meeting = data / "data/meetings/ES2009a.vtt"
    run([OURS / "python", "-m", "compileall", "-q", "-x", r"/(\.|build/)", ROOT])  # As an install does.
    analyze(ROOT / "app/samples/pork-slow.mp4")  # Downloads and compiles the models.
    if "whole" in parts:
        filmed = [recordings.with_presenter(data, name) for name in recordings.PRESENTERS]
        whole([talk, *filmed, screencast, long_talk])
    if "stages" in parts:
        stages(talk, screencast, long_talk)
    if "growth" in parts:
        growth(talk)
    if "engines" in parts:
        engines(talk)
    if "search" in parts:
        search(meeting)
    if "writer" in parts:
        writer_speed.writer(meeting, data / "data/keys/ES2009a.json")
    if "full" in parts:
        writer_speed.full(screencast)
    if "agents" in parts:
        agents(data)
    if "calls" in parts:
        calls(recordings.decks(data) / "mit_short_range.mp4")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:] or PARTS)
