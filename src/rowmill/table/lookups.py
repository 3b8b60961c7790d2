"""Keys for lookups, which ignore surrounding spaces and Unicode normal form."""

import polars as pl

from rowmill.table.table import Table
from rowmill.values.cells import blank_to_null


def lookup_key(text: pl.Expr) -> pl.Expr:
    """Null for a blank key, which matches nothing."""
    return blank_to_null(text.map_batches(normal_form, pl.String, is_elementwise=True))


def normal_form(text: pl.Series) -> pl.Series:
    if text.str.len_bytes().sum() != text.str.len_chars().sum():
        text = text.str.normalize("NFC")
    return text.str.strip_chars()


def left_join(table: Table, lookup: pl.LazyFrame, keys: dict[str, pl.Expr]) -> None:
    """Bring in the other columns of `lookup`, whose key columns must equal the expressions. Row order is kept."""
    sought = [table.let(expr.alias(table.run.new_slot())) for expr in keys.values()]
    table.frame = table.frame.join(
        lookup, how="left", left_on=sought, right_on=list(keys), coalesce=True, maintain_order="left_right"
    )
