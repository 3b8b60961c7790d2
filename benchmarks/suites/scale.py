"""How time and memory grow with the input, and whether steps that need all the rows finish in less memory than it."""

import sys
from collections.abc import Iterator, Sequence
from functools import partial

from benchmarks import markdown
from benchmarks.data import Dataset, remove, warm
from benchmarks.jobs import JOBS, PEERS, Job
from benchmarks.options import Options
from benchmarks.race import Entrant, process, race
from benchmarks.results import Case
from benchmarks.suites.peers import race_tools

SIZES = (3_000_000, 30_000_000)
# Polars needs about 400 MB just to stream, so the cap can be met only on inputs of several gigabytes.
CAP_SHARE_OF_INPUT = 0.5
_GROWING = ("split", "rollup")
_CAPPED = {
    "sort": Job("sort", "Sort by cost", "sort"),
    "distinct": Job("distinct", "Distinct by day and campaign", "distinct"),
    "join": JOBS["lookup"]._replace(ordered=True),
}
JOB_NAMES = (*_GROWING, *_CAPPED)


def measure(options: Options) -> Iterator[Case]:
    for dataset in options.datasets(SIZES):
        for name in options.chosen_jobs(_GROWING):
            yield race_tools(JOBS[name], dataset, ["rowmill", "polars"], options)
    largest = max(options.sizes or SIZES)
    # The cap is kept by watching /proc.
    for values in options.values or ("few", "distinct") if sys.platform == "linux" else ():
        for name in options.chosen_jobs(_CAPPED):
            yield _under_a_cap(name, Dataset(options.data, largest, values), options)


def _under_a_cap(name: str, dataset: Dataset, options: Options) -> Case:
    job, output = _CAPPED[name], options.scratch / "result.csv"
    input_mb = warm(job.source(dataset)).stat().st_size / 1e6
    cap_mb = int(input_mb * CAP_SHARE_OF_INPUT)
    # A run that is killed cannot remove what it spilled, so that goes where the benchmark will.
    spill = str(options.scratch)
    small_machine = {"POLARS_OVERRIDE_TOTAL_MEMORY_MB": str(cap_mb), "POLARS_OOC_SPILL_DIR": spill, "TMPDIR": spill}
    result = partial(job.fingerprint, output)
    entrants = {
        "polars": Entrant(process(*PEERS["polars"].command(job, dataset, output)), result),
        "rowmill": Entrant(process(*job.command(dataset, output), env=small_machine, cap_mb=cap_mb), result),
    }
    timings = race(entrants, 1, partial(remove, output))
    return Case(name, dataset.rows, dataset.values, timings, {"input": input_mb, "cap": cap_mb})


def report(cases: Sequence[Case]) -> str:
    growing, capped = ([case for case in cases if case.job in jobs] for jobs in (_GROWING, _CAPPED))
    return "\n\n".join([*(_growth(growing) if growing else []), *(_caps(capped) if capped else [])])


def _costs(case: Case, tool: str) -> list[str]:
    return [markdown.seconds(case, tool), markdown.megabytes(case, tool)]


def _growth(cases: Sequence[Case]) -> list[str]:
    rows = []
    smallest: dict[tuple[str, str], float | None] = {}
    for case in sorted(cases, key=lambda case: (_GROWING.index(case.job), case.values, case.rows)):
        own = case.median("rowmill")
        base = smallest.setdefault((case.job, case.values), own)
        growth = f"{own / base:.1f}x" if own and base else markdown.NOT_RUN
        rows.append([*markdown.describe(case), *_costs(case, "rowmill"), growth, *_costs(case, "polars")])
    header = ["Job", "Rows", "Values", "rowmill (s)", "Peak MB", "Growth in time", "Polars (s)", "Polars' peak MB"]
    return [markdown.table(header, rows)]


def _caps(cases: Sequence[Case]) -> list[str]:
    header = ["Job", "Rows", "Values", "Input MB", "Cap MB", "rowmill (s)", "Peak MB", "Polars (s)", "Polars' peak MB"]
    rows = (
        [
            *markdown.describe(case),
            *(f"{case.megabytes[size]:,.0f}" for size in ("input", "cap")),
            *_costs(case, "rowmill"),
            *_costs(case, "polars"),
        ]
        for case in cases
    )
    method = (
        "Single runs. rowmill is told that the machine has only the cap (`POLARS_OVERRIDE_TOTAL_MEMORY_MB`), and is "
        "killed if its resident memory, less mapped files, passes it. Polars has no cap, and its peak includes "
        "mapped files."
    )
    return [markdown.table(header, rows), method]
