"""Time rowmill beside other tools, check that their results agree, and print Markdown tables."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType

from benchmarks import markdown, results
from benchmarks.jobs import TOOLS
from benchmarks.options import Options
from benchmarks.suites import SUITES


def words(text: str) -> list[str]:
    return text.split(",")


def count(text: str) -> int:
    number = int(text.lower().replace("k", "000").replace("m", "000000"))
    if number < 1:
        raise ValueError(text)
    return number


def counts(text: str) -> list[int]:
    return [count(word) for word in words(text)]


def parse(arguments: Sequence[str] | None) -> tuple[Namespace, dict[str, ModuleType]]:
    parser = ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help=f"{', '.join(SUITES)} (default: all)")
    add("--jobs", type=words, default=[], help="only these jobs or steps, such as split,rollup")
    add("--sizes", type=counts, default=[], help="rows, such as 1000,300k,3m (default: each suite's own)")
    add("--values", type=words, default=[], help="few, distinct or few,distinct (default: each suite's own)")
    add("--tools", type=words, default=[], help=f"in the peers suite, only some of {','.join(TOOLS)}")
    add("--repeats", type=count, default=3, help="runs of which to take the median (default: 3)")
    add("--json", type=Path, metavar="FILE", help="also write every timing here")
    add("--data", type=Path, default=Path(__file__).with_name("data"), metavar="DIR", help="where inputs are kept")
    given = parser.parse_args(arguments)

    def require(kind: str, names: Sequence[str], known: Sequence[str]) -> None:
        for name in set(names) - set(known):
            parser.error(f"{name} is not among the {kind}: {', '.join(dict.fromkeys(known))}")

    require("suites", given.suites, SUITES)
    require("tools", given.tools, list(TOOLS))
    require("values", given.values, ["few", "distinct"])
    suites = {name: import_module(f"benchmarks.suites.{name}") for name in given.suites or SUITES}
    require("jobs", given.jobs, [job for suite in suites.values() for job in suite.JOB_NAMES])
    return given, suites


def main(arguments: Sequence[str] | None = None) -> int:
    """A failure does not end a long run: it shows at once, in its table, at the end, and in the exit status."""
    given, suites = parse(arguments)
    given.data.mkdir(parents=True, exist_ok=True)
    measured: dict[str, list[results.Case]] = {}
    print("; ".join(f"{name} {value}" for name, value in results.machine().items()).removeprefix("machine "))
    print(f"\nMedians of {given.repeats} runs." if given.repeats > 1 else "\nSingle runs.")
    with TemporaryDirectory(prefix="outputs-", dir=given.data.resolve()) as scratch:
        filters = given.jobs, given.tools, given.sizes, given.values
        options = Options(given.data.resolve(), Path(scratch), given.repeats, *filters)
        for name, suite in suites.items():
            cases = measured[name] = []
            for case in suite.measure(options):
                cases.append(case)
                show_progress(case)
                if given.json:
                    results.save(given.json, measured)
            if cases:
                print(f"\n## {name}\n\n{suite.__doc__}\n\n{suite.report(cases)}", flush=True)
    faults = [fault for cases in measured.values() for case in cases for fault in case.faults]
    if faults:
        print("\n## FAILED\n", *(f"- {fault}" for fault in faults), sep="\n")
    return 1 if faults else 0


def show_progress(case: results.Case) -> None:
    times = ", ".join(f"{tool} {markdown.seconds(case, tool)}" for tool in case.timings).replace("\\", "")
    print(f"{case.label}: {times}", *case.faults, sep="\n  FAILED ", file=sys.stderr, flush=True)


if __name__ == "__main__":
    sys.exit(main())
