"""The command, `.run` and `.apply`, each beside hand-written Polars used in the same way."""

from collections.abc import Iterator, Sequence
from functools import partial

import polars as pl

import rowmill
from benchmarks import markdown
from benchmarks.data import Dataset, make_room
from benchmarks.jobs import JOBS, Job
from benchmarks.options import Options
from benchmarks.peers import with_polars as by_hand
from benchmarks.race import Entrant, call, race
from benchmarks.results import Case, Timing
from benchmarks.suites.peers import race_tools

_BY_HAND = {"split": by_hand.split_campaign, "unnest": by_hand.unnest_twice, "rollup": by_hand.roll_up}
JOB_NAMES = tuple(_BY_HAND)


def measure(options: Options) -> Iterator[Case]:
    for dataset in options.datasets([1000, 3_000_000]):
        for job in (JOBS[name] for name in options.chosen_jobs(JOB_NAMES)):
            case = partial(Case, rows=dataset.rows, values=dataset.values)
            as_command = race_tools(job, dataset, ["rowmill", "polars"], options).timings
            yield case(f"{job.name}: command", timings=as_command)
            yield case(f"{job.name}: .run", timings=_on_files(job, dataset, options))
            yield case(f"{job.name}: .apply", timings=_on_a_frame(job, dataset, options))


def _on_files(job: Job, dataset: Dataset, options: Options) -> dict[str, Timing]:
    recipe, source, output = rowmill.load(job.recipe), job.source(dataset), options.scratch / "result.csv"
    works = {
        "rowmill": partial(recipe.run, source, output),
        "polars": partial(getattr(by_hand, job.name), str(source), str(output)),
    }
    entrants = {tool: Entrant(call(work), partial(job.fingerprint, output)) for tool, work in works.items()}
    return race(entrants, options.repeats, partial(make_room, output, source))


def _on_a_frame(job: Job, dataset: Dataset, options: Options) -> dict[str, Timing]:
    recipe, frame = rowmill.load(job.recipe), pl.read_csv(job.source(dataset))
    made: list[pl.DataFrame] = []
    works = {
        "rowmill": lambda: made.append(recipe.apply(frame)),
        "polars": lambda: made.append(_BY_HAND[job.name](frame.lazy()).collect()),
    }
    entrants = {tool: Entrant(call(work), lambda: job.fingerprint(made[0])) for tool, work in works.items()}
    return race(entrants, options.repeats, made.clear)


def report(cases: Sequence[Case]) -> str:
    return markdown.speedups(cases, ("polars", "Polars"), ("rowmill", "rowmill"))
