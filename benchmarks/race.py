"""Run tools in turn on one job, time them, and hold their results against each other."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.agreement import Fingerprint
from benchmarks.results import Timing

# A peer that takes this long, and this many times as long as the first tool, runs once.
SLOW_SECONDS, SLOW_TIMES = 5, 3
RAN_ONCE = f"\\* Ran once, since it took over {SLOW_SECONDS} s and over {SLOW_TIMES} times as long as rowmill."


class Failed(Exception):
    pass


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float | None = None


class Entrant(NamedTuple):
    run: Callable[[], Run]
    result: Callable[[], Fingerprint] | None = None  # None where there is nothing to compare


def process(*command: str | Path, env: Mapping[str, str] | None = None, cap_mb: float = 0) -> Callable[[], Run]:
    """A whole process, start-up included."""
    launch: Sequence[str | Path] = [sys.executable, "-S", Path(__file__).with_name("launch.py"), str(cap_mb), *command]

    def run() -> Run:
        done = subprocess.run(
            launch, env={**os.environ, **(env or {})}, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        outcome = json.loads(done.stdout or '{"status": 1}')
        if outcome.get("over_cap"):
            raise Failed(f"went over the cap of {cap_mb:,.0f} MB after {outcome['seconds']:.1f} s")
        if outcome["status"]:
            raise Failed(f"ended with status {outcome['status']}: {done.stderr.strip()[-600:]}")
        return Run(outcome["seconds"], outcome["cpu_seconds"], outcome["peak_mb"])

    return run


def call(work: Callable[[], object]) -> Callable[[], Run]:
    """A call inside this process."""

    def run() -> Run:
        started, cpu_started = time.perf_counter(), time.process_time()
        try:
            work()
        except Exception as error:
            raise Failed(f"raised {type(error).__name__}: {error}") from error
        return Run(time.perf_counter() - started, time.process_time() - cpu_started)

    return run


def race(entrants: Mapping[str, Entrant], repeats: int, clear: Callable[[], object]) -> dict[str, Timing]:
    """Rounds are interleaved, so that a busy moment is shared out. `clear` comes before each run, and after the last.

    In the first round, each result is held against the first one.
    """
    timings = {name: Timing() for name in entrants}
    results: dict[str, Fingerprint] = {}
    for lap in range(repeats):
        for name, entrant in entrants.items():
            timing = timings[name]
            if timing.fault or (lap and _is_slow(timing, next(iter(timings.values())))):
                continue
            clear()
            try:
                _record(timing, entrant.run())
                if lap == 0 and entrant.result:
                    results[name] = _read(entrant.result)
                    first = next(iter(results))
                    if difference := results[name].difference(results[first]):
                        raise Failed(f"disagrees with {first}: {difference}")
            except Failed as failure:
                timing.fault = str(failure)
    clear()
    return timings


def _read(result: Callable[[], Fingerprint]) -> Fingerprint:
    try:
        return result()
    except Exception as error:
        raise Failed(f"left no readable result: {error}") from error


def _record(timing: Timing, run: Run) -> None:
    timing.seconds.append(run.seconds)
    timing.cpu_seconds.append(run.cpu_seconds)
    if run.peak_mb:
        timing.peak_mb = max(timing.peak_mb or 0, run.peak_mb)


def _is_slow(timing: Timing, first: Timing) -> bool:
    return timing.seconds[0] > max(SLOW_SECONDS, SLOW_TIMES * min(first.seconds, default=0))
