"""How often `ask` answers rightly, and refuses a near miss, in each mode.

The libraries are built once, in build/bench. The writer's replies are kept in build/bench/replies, so a later run pays
only for prompts that have changed. Each answer is written to build/bench/answers, to be read.
"""

import json
import random
import runpy
import tempfile
import time
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import mean, median

from app.cli.open_library import open_library
from app.library.search.index import Scope
from app.library.service import Library
from app.settings import Settings
from benchmarks.commands import OURS, ROOT, WORK, Json, print_table, run
from domain.spans import format_time

REPLIES = WORK / "replies"
TUTORIAL_QUESTIONS = 100  # A seeded sample of the development set.
SENTENCE_S = 5  # The tutorials have no times, so each sentence gets this long.


@contextmanager
def library_of(name: str, mode: str, *batches: tuple[str, Sequence[Path]]) -> Iterator[tuple[Library, dict[str, str]]]:
    """Open a library that answers in a mode, with its job ids by name. Each batch of files has a mode of analysis."""
    folder = WORK / name
    if not folder.exists():
        for analysis_mode, files in batches:
            variables = {"SHOWTELL_DATA_DIR": folder, "SHOWTELL_REPLY_CACHE_DIR": REPLIES}
            run([OURS / "showtell", "analyze", "--json", "--mode", analysis_mode, *files], **variables)
    settings = Settings(data_dir=folder, mode=mode, reply_cache_dir=REPLIES)
    with open_library(settings, None, None) as (library, everything):
        yield library, {Path(job.name).stem: job.job_id for job in library.index.list_jobs(everything)}


def score(data: Path, library: Library, keys: Mapping[str, Json], scopes: Mapping[str, Scope], name: str) -> Json:
    scorer = runpy.run_path(str(data / "tools/score_keys.py"))
    (WORK / "answers").mkdir(exist_ok=True)
    seconds = []
    with (WORK / "answers" / f"{name}.jsonl").open("w") as log:

        def ask(scope: Scope, question: str) -> Json:
            started = time.perf_counter()
            reply = library.ask(question, scope)
            seconds.append(time.perf_counter() - started)
            print(reply.model_dump_json(), file=log, flush=True)
            return reply.model_dump()

        counts = [scorer["score_answers"](partial(ask, scopes[stem]), key) for stem, key in keys.items()]
    shares = {kind: f"{part / whole:.2f} ({part}/{whole})" for kind, (part, whole) in scorer["total"](counts).items()}
    return shares | {"median seconds": median(seconds)}


def answers(data: Path, mode: str, places: Sequence[str] = ("recording", "library")) -> None:
    """Put the keys' questions to their own recording, and to a library of all five with the pork videos."""
    keys = {file.stem: json.loads(file.read_text()) for file in sorted(data.glob("data/keys/*.json"))}
    recordings = [next(data.glob(f"data/*/{stem}.vtt")) for stem in keys]
    pork = sorted(data.glob("data/scripted/pork-*.mp4"))
    rows = {}
    with library_of(f"keys-{mode}", mode, (mode, recordings), ("quick", pork)) as (library, ids):
        for place in places:
            scopes = {stem: Scope(jobs=(ids[stem],) if place == "recording" else ()) for stem in keys}
            rows[f"In the {place}"] = score(data, library, keys, scopes, f"{mode}-{place}")
    print_table(f"Answers, {mode} mode", rows)


def other_answers(data: Path, mode: str) -> None:
    """Put further questions to two other recordings, which are analysed in quick mode."""
    keys = tomllib.loads((ROOT / "benchmarks/questions.toml").read_text())
    recordings = [next(data.glob(f"data/*/{stem}.vtt")) for stem in keys]
    with library_of("other-questions", mode, ("quick", recordings)) as (library, ids):
        row = score(data, library, keys, {stem: Scope(jobs=(ids[stem],)) for stem in keys}, f"{mode}-other")
    print_table(f"Other questions, {mode} mode", {"In the recording": row})


def tutorials(data: Path) -> None:
    """Put questions to their own tutorial in quick mode, and count the answers that cite a labelled sentence."""
    questions = random.Random(1).sample(json.loads((data / "data/tutorials/dev.json").read_text()), TUTORIAL_QUESTIONS)
    asked = {question["video_id"] for question in questions}
    with tempfile.TemporaryDirectory() as folder:
        for video in json.loads((data / "data/tutorials/videos.json").read_text()):
            if video["video_id"] in asked:
                Path(folder, f"{video['video_id']}.vtt").write_text(_captions(video["transcript"]))
        with library_of("tutorials", "quick", ("quick", [Path(folder)])) as (library, ids):
            replies = [library.ask(own["question"], Scope(jobs=(ids[own["video_id"]],))) for own in questions]
    firsts = [reply.statements[0].citations[0].time // SENTENCE_S if reply.answered else -1 for reply in replies]
    right = [own["answer_start"] <= first <= own["answer_end"] for own, first in zip(questions, firsts, strict=True)]
    row = {"answered": mean(reply.answered for reply in replies), "first citation is labelled": mean(right)}
    print_table(f"{len(questions)} questions on tutorials, quick mode", {"In the recording": row})


def _captions(sentences: Sequence[str]) -> str:
    def clock(index: int) -> str:
        return f"{format_time(index * SENTENCE_S):0>5}.000"

    cues = [f"{clock(n)} --> {clock(n + 1)}\n{text.removeprefix('>> ')}" for n, text in enumerate(sentences)]
    return "\n\n".join(["WEBVTT", *cues]) + "\n"
