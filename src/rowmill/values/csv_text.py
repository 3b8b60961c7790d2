"""Cells as a CSV line holds them, quoted just where Polars' writer would."""

from collections.abc import Sequence

import polars as pl

from rowmill.values.cells import blank_to_null
from rowmill.values.octets import places

QUOTE = '"'


def in_csv(cells: pl.DataFrame, delimiter: str, names: Sequence[str]) -> pl.DataFrame:
    """The frame, with quotes where they are needed in these text columns."""
    special = f'["\\r\\n\\x{ord(delimiter):02x}]'
    for name in names:
        column = cells[name]
        if _may_need_quotes(column, delimiter) and len(at := places(column.str.contains(special) | (column == ""))):
            inner = column[at].str.replace_all(QUOTE, 2 * QUOTE, literal=True)
            cells = cells.with_columns(column.clone().scatter(at, QUOTE + inner + QUOTE))
    return cells


def _may_need_quotes(column: pl.Series, delimiter: str) -> bool:
    """Searching all the text at once is three times as fast as searching each cell."""
    if not column.count():
        return False
    octets = column.cast(pl.Binary).cast(pl.List(pl.UInt8)).explode(empty_as_null=False, keep_nulls=False)
    return any((octets == ord(sign)).any() for sign in f'"\r\n{delimiter}') or (column == "").any()


def from_csv(quoted: pl.Series, quote: str) -> pl.Series:
    """Cells that are all in quotes."""
    bare = pl.first().str.slice(1).str.head(-1).str.replace_all(2 * quote, quote, literal=True)
    return quoted.to_frame().select(blank_to_null(bare)).to_series()
