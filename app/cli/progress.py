"""Progress on standard error: a bar in a terminal, and a few plain lines anywhere else."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console

from domain.protocols import Progress
from domain.text import one_line

_LINE_EVERY_S = 5.0


@contextmanager
def progress_bar(name: str, measured: bool = True) -> Iterator[Progress]:
    console, name = Console(stderr=True), one_line(name)
    if not console.is_terminal:
        yield _lines(name, measured)
        return
    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeElapsedColumn(),
        bars.TextColumn("{task.fields[detail]}", markup=False),
    )
    with bars.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(name[-40:], total=1 if measured else None, detail="")

        def show(share: float, detail: str | None = None) -> None:
            bar.update(task, completed=share, detail=detail or "")

        yield show


def _lines(name: str, measured: bool) -> Progress:
    printed_at, subject = 0.0, ""

    def show(share: float, detail: str | None = None) -> None:
        nonlocal printed_at, subject
        now_about = (detail or "").partition(":")[0]
        if now_about != subject or time.monotonic() - printed_at > _LINE_EVERY_S:
            printed_at, subject = time.monotonic(), now_about
            print(f"{name}:", *([f"{share:.0%}"] if measured else []), detail or "", file=sys.stderr, flush=True)

    return show
