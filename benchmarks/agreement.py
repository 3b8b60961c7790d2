"""Whether two results are the same table, without holding either in memory.

Every cell counts. Quoting, the order of columns, and the spelling of a figure (12.5 or 12.50) do not.
"""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import polars as pl

from benchmarks.rows import FIGURES

# Figures are compared to four places. The cut is not at a half, where floats and decimals fall on different sides.
_STEPS_PER_UNIT, _CUT = 10_000, 0.318309886
_WHOLE_ROWS = "(whole rows)"


class Fingerprint(NamedTuple):
    rows: int
    columns: dict[str, int]

    def difference(self, expected: "Fingerprint") -> str | None:
        if odd := self.columns.keys() ^ expected.columns.keys():
            return f"only one has {', '.join(sorted(odd))}"
        if self.rows != expected.rows:
            return f"{self.rows:,} rows against {expected.rows:,}"
        if wrong := [name for name, digest in self.columns.items() if digest != expected.columns[name]]:
            return f"other cells in {', '.join(wrong)}"
        return None


def fingerprint(
    result: Path | pl.DataFrame, *, ordered: bool = True, figures: Collection[str] = FIGURES
) -> Fingerprint:
    table = _scan(result)
    names = sorted(table.collect_schema())
    table = table.select(_cell(name, name in figures).hash() for name in names)
    if ordered:
        place = pl.col("(place)").hash()
        digests = table.with_row_index("(place)").select(pl.len(), *((pl.col(n) ^ place).hash().sum() for n in names))
    else:
        whole_rows = pl.struct(names).hash().sum().alias(_WHOLE_ROWS)
        digests = table.select(pl.len(), pl.col(names).sum(), whole_rows)
    columns = digests.collect(engine="streaming").row(0, named=True)
    return Fingerprint(columns.pop("len"), columns)


def _scan(result: Path | pl.DataFrame) -> pl.LazyFrame:
    if isinstance(result, pl.DataFrame):
        return result.lazy()
    if result.suffix == ".xlsx":
        # One tool writes a day as a date and another as text.
        days = pl.selectors.temporal().cast(pl.Date)
        return pl.read_excel(result, infer_schema_length=None).lazy().with_columns(days)
    return pl.scan_csv(result, infer_schema=False, glob=False)


def _cell(name: str, is_figure: bool) -> pl.Expr:
    text = pl.col(name).cast(pl.String).fill_null("")
    if not is_figure:
        return text
    steps = (text.cast(pl.Float64, strict=False) * _STEPS_PER_UNIT + _CUT).floor().cast(pl.Int64, strict=False)
    return pl.when(steps.is_null()).then(text.hash()).otherwise(steps.hash()).alias(name)
