"""The same recipe with rewrites off and on, inside one process. The results must be the same to the character."""

from collections.abc import Iterator, Sequence
from functools import partial

import rowmill
from benchmarks import markdown
from benchmarks.agreement import fingerprint
from benchmarks.data import Dataset, remove, warm
from benchmarks.jobs import JOBS, Job
from benchmarks.options import Options
from benchmarks.race import Entrant, call, race
from benchmarks.results import Case
from rowmill.engine.job import Job as Request
from rowmill.engine.run import run_job

_AGGREGATES = {
    "rollup": JOBS["rollup"],
    "months": Job("months", "Sum printed figures by month", "months", Dataset.printed),
    "creatives": Job("creatives", "Unnest, then sum", "creatives"),
}
# The other jobs run only when they are named, to show what a rewrite costs where it does not help.
_JOBS = _AGGREGATES | JOBS
JOB_NAMES = tuple(_JOBS)


def measure(options: Options) -> Iterator[Case]:
    for dataset in options.datasets([3_000_000], ["few", "distinct"]):
        for job in (_JOBS[name] for name in options.chosen_jobs(_JOBS if options.jobs else _AGGREGATES)):
            yield _off_and_on(job, job.sized(dataset), options)


def _off_and_on(job: Job, dataset: Dataset, options: Options) -> Case:
    recipe, source = rowmill.load(job.recipe, job.params(dataset)), warm(job.source(dataset))
    output = options.scratch / f"result{job.suffix}"
    entrants = {
        name: Entrant(
            call(partial(run_job, Request(recipe, [source], output, rewrites=rewrites))),
            partial(fingerprint, output, figures=()),
        )
        for name, rewrites in {"off": False, "on": True}.items()
    }
    return Case(job.name, dataset.rows, dataset.values, race(entrants, options.repeats, partial(remove, output)))


def report(cases: Sequence[Case]) -> str:
    return markdown.speedups(cases, ("off", "Off"), ("on", "On"))
