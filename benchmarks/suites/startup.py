"""What a small run costs beyond starting Python and importing Polars."""

import subprocess
import sys
from collections.abc import Iterator, Sequence
from functools import partial

from benchmarks import markdown
from benchmarks.data import Dataset, remove
from benchmarks.jobs import JOBS, ROWMILL
from benchmarks.options import Options
from benchmarks.race import Entrant, process, race
from benchmarks.results import Case

JOB_NAMES = ("split", "rollup", "spellings", "report")
ROWS = 1000
# These runs are short, so chance counts for more.
MORE_REPEATS = 3
FLOOR, HELP = 'python -c "import polars"', "rowmill --help"


def measure(options: Options) -> Iterator[Case]:
    if not (jobs := options.chosen_jobs(JOB_NAMES)):
        return
    dataset, output = Dataset(options.data, ROWS, "few"), options.scratch / "result.csv"
    entrants = {
        FLOOR: Entrant(process(sys.executable, "-c", "import polars")),
        HELP: Entrant(process(ROWMILL, "--help")),
        **{f"rowmill run {job}": Entrant(process(*JOBS[job].command(dataset, output))) for job in jobs},
    }
    timings = race(entrants, options.repeats * MORE_REPEATS, partial(remove, output))
    if "polars" in _imported_by("--help"):
        timings[HELP].fault = "imports Polars"
    yield Case("startup", dataset.rows, dataset.values, timings)


def _imported_by(*arguments: str) -> set[str]:
    done = subprocess.run([sys.executable, "-X", "importtime", ROWMILL, *arguments], capture_output=True, text=True)
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def report(cases: Sequence[Case]) -> str:
    (case,) = cases

    def beyond(name: str) -> str:
        own, floor = case.median(name), case.median(FLOOR)
        return f"{own - floor:+.2f}" if own and floor and name != FLOOR else ""

    rows = ([name, markdown.seconds(case, name), beyond(name), markdown.megabytes(case, name)] for name in case.timings)
    table = markdown.table(["Command", "Seconds", "Beyond importing Polars", "Peak MB"], rows)
    return f"{table}\n\nEach run is on {case.rows:,} rows. Medians of {len(case.timings[FLOOR].seconds)} runs."
