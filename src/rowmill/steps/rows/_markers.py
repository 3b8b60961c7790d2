"""Finding the row that starts with a marker, for skipuntil and stopat."""

import polars as pl

from rowmill.errors import DataError, quoted
from rowmill.table.table import Table

PLACE = "place"


def marker_place(table: Table, prefix: str, fieldname: str | None) -> int | None:
    """The number of rows above the first match. The table is stored, since its rows are needed again."""
    cells = [table[name].text for name in ([fieldname] if fieldname else table.names)]
    matches = pl.any_horizontal(cell.str.strip_chars_start().str.starts_with(prefix.lstrip()) for cell in cells)
    table.store()
    return table.frame.with_row_index(PLACE).filter(matches).select(pl.col(PLACE).min()).collect().item()  # type: ignore[no-any-return]


def no_marker(prefix: str, fieldname: str | None) -> DataError:
    return DataError(
        f"No {'cell in the column ' + quoted(fieldname) if fieldname else 'cell'} starts with {quoted(prefix)}.",
        "Check the prefix, whose letter case counts, or give the step strict: false.",
    )
