"""Keys for lookups, which ignore surrounding spaces and Unicode normal form."""

import polars as pl

from rowmill.table.buckets import pairwise
from rowmill.table.table import Table, slots_of
from rowmill.values.cells import blank_to_null


def lookup_key(text: pl.Expr) -> pl.Expr:
    """Null for a blank key, which matches nothing."""
    return blank_to_null(text.map_batches(normal_form, pl.String, is_elementwise=True))


def normal_form(text: pl.Series) -> pl.Series:
    if text.str.len_bytes().sum() != text.str.len_chars().sum():
        text = text.str.normalize("NFC")
    return text.str.strip_chars()


def left_join(table: Table, lookup: pl.LazyFrame, keys: dict[str, pl.Expr], *, count_as: str | None = None) -> None:
    """Bring in the other columns of `lookup`, whose key columns must equal the expressions. Row order is kept.

    With `count_as`, a row gets only its first match, and a column of that name with the number of matches. `lookup`
    is then read twice, so it must have been stored.
    """
    sought = slots_of(*(table.let(expr.alias(table.run.new_slot())) for expr in keys.values()))

    def join(rows: pl.LazyFrame, known: pl.LazyFrame) -> pl.LazyFrame:
        if count_as and not known.select(pl.struct(list(keys)).hash().n_unique() < pl.len()).collect().item():
            known = known.with_columns(pl.lit(1, pl.UInt32).alias(count_as))
        elif count_as:
            known = known.group_by(list(keys)).agg(pl.all().first(), pl.len().alias(count_as))
        return rows.join(known, how="left", left_on=sought, right_on=list(keys), maintain_order="left_right")

    table.frame = pairwise(table.run, (table.frame, sought), (lookup, list(keys)), join)
