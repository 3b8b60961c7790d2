"""What the command line asks of a suite."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.data import Dataset


@dataclass(frozen=True)
class Options:
    """An empty filter leaves the choice to the suite."""

    data: Path
    scratch: Path
    repeats: int = 3
    jobs: Sequence[str] = ()
    tools: Sequence[str] = ()
    sizes: Sequence[int] = ()
    values: Sequence[str] = ()

    def chosen_jobs(self, names: Iterable[str]) -> list[str]:
        """`addfield` also chooses its variants, such as `addfield:by`."""
        return [name for name in names if not self.jobs or {name, name.partition(":")[0]} & set(self.jobs)]

    def datasets(self, sizes: Sequence[int], values: Sequence[str] = ("few",)) -> list[Dataset]:
        return [Dataset(self.data, rows, kind) for rows in self.sizes or sizes for kind in self.values or values]
