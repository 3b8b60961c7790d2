"""A progress bar, on a terminal and only once a run has taken a while."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_SECONDS_BEFORE_SHOWING = 0.7


@contextmanager
def progress_bar(quiet: bool) -> Iterator[Callable[[int, int], None] | None]:
    if quiet or not sys.stderr.isatty():
        yield None
        return
    started, lock = time.monotonic(), threading.Lock()
    bar: Any = None

    def update(rows: int, expected: int) -> None:
        nonlocal bar
        if time.monotonic() - started < _SECONDS_BEFORE_SHOWING:
            return
        with lock:
            bar = bar or _start()
            bar.update(bar.task_ids[0], completed=rows, total=max(rows, expected))

    try:
        yield update
    finally:
        if bar:
            bar.stop()


def _start() -> Any:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

    columns = (BarColumn(), TaskProgressColumn(), "{task.completed:,} rows read", TimeRemainingColumn())
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False, redirect_stderr=False)
    bar.add_task("")
    bar.start()
    return bar
