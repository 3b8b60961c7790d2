"""Figures as Markdown tables."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from benchmarks.race import RAN_ONCE
from benchmarks.results import Case

NOT_RUN = "–"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, *rows]
    widths = [max(4, *map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    padded = ([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])] for line in lines)
    text = "\n".join(f"| {' | '.join(cells)} |" for cells in padded)
    return f"{text}\n\n{RAN_ONCE}" if "\\*" in text else text


def by_dataset(cases: Sequence[Case]) -> list[tuple[str, list[Case]]]:
    """The cases in groups, each with its heading."""
    ordered = sorted(cases, key=lambda case: (case.rows, case.values != "few"))
    groups = groupby(ordered, lambda case: f"### {case.rows:,} rows, {case.values} values")
    return [(heading, list(group)) for heading, group in groups]


def speedups(cases: Sequence[Case], slower: tuple[str, str], faster: tuple[str, str]) -> str:
    """Two entrants, each with its heading, and how many times as fast the second is."""
    header = ["Job", "Rows", "Values", f"{slower[1]} (s)", f"{faster[1]} (s)", "Times as fast"]
    rows = (
        [*describe(case), seconds(case, slower[0]), seconds(case, faster[0]), times(case.ratio(slower[0], faster[0]))]
        for case in cases
    )
    return table(header, rows)


def describe(case: Case) -> list[str]:
    return [case.job, f"{case.rows:,}", case.values]


def seconds(case: Case, tool: str) -> str:
    timing = case.timings.get(tool)
    if timing is None or timing.median is None:
        return "FAILED" if timing else NOT_RUN
    once = len(timing.seconds) == 1 and any(len(other.seconds) > 1 for other in case.timings.values())
    places = 3 if timing.median < 0.1 else 2 if timing.median < 10 else 1
    return f"{timing.median:.{places}f}" + ("\\*" if once else "")


def times(ratio: float | None) -> str:
    return NOT_RUN if ratio is None else f"{ratio:.{2 if ratio < 10 else 0}f}x"


def megabytes(case: Case, tool: str) -> str:
    timing = case.timings.get(tool)
    return f"{timing.peak_mb:,.0f}" if timing and timing.peak_mb and not timing.fault else NOT_RUN
