"""How long the workbench takes to show a file and an edit."""

from collections.abc import Iterator, Sequence

from benchmarks import markdown
from benchmarks.data import warm
from benchmarks.options import Options
from benchmarks.results import Case, Timing

JOB_NAMES = ("workbench",)


def measure(options: Options) -> Iterator[Case]:
    for dataset in options.datasets([3_000_000]) if options.chosen_jobs(JOB_NAMES) else ():
        timings: dict[str, Timing] = {}
        try:
            from benchmarks.workbench import measure as drive_browser

            for _ in range(options.repeats):
                for moment, seconds in drive_browser(warm(dataset.plain())).items():
                    timings.setdefault(moment, Timing()).seconds.append(seconds)
        except Exception as error:
            timings["the workbench"] = Timing(fault=f"raised {type(error).__name__}: {error}")
        yield Case("workbench", dataset.rows, dataset.values, timings)


def report(cases: Sequence[Case]) -> str:
    rows = ([moment, f"{case.rows:,}", markdown.seconds(case, moment)] for case in cases for moment in case.timings)
    return markdown.table(["Until", "Rows", "Seconds"], rows)
