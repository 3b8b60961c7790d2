"""A table or a query in SQLite or PostgreSQL, as an input.

The query runs once, read-only, and its rows stream into scratch files. A run that scans twice then sees the same rows,
and a column's type is settled from all its values.
"""

import os
from pathlib import Path

import polars as pl

from rowmill.databases import database_at, is_database
from rowmill.errors import RecipeError, printable
from rowmill.names import header_names
from rowmill.read.options import InputOptions
from rowmill.read.source import SAMPLE_ROWS, Input, OnRows, Reading, Source
from rowmill.values.cells import ORIGIN, RECORDS_PER_INPUT

__all__ = ["database_input", "is_database", "open_database"]


def database_input(url: str) -> Input:
    database = database_at(url)
    if database.is_sqlite and not os.path.isfile(database.location):
        raise RecipeError(
            f'There is no database file "{printable(database.location)}".',
            "Write sqlite:///data.db for a path from this folder, or sqlite:////home/me/data.db for a full one.",
        )
    return Input(database.name, url)


def open_database(input: Input, number: int, options: InputOptions, scratch: Path) -> Source:
    return _DatabaseSource(input, number, options, scratch)


class _DatabaseSource(Source):
    counts_lines = False

    def __init__(self, input: Input, number: int, options: InputOptions, scratch: Path) -> None:
        from rowmill.read.database_rows import fetch

        self.input, self.number, self.options = input, number, options
        database = database_at(input.location)
        self._format = "sqlite" if database.is_sqlite else "postgresql"
        self.header, frame, points = fetch(database, options, scratch)
        self.names = header_names(self.header)
        self.point_columns = frozenset(self.names[position] for position in points)
        self.added = _added(input, options)
        self.expected_rows = frame.select(pl.len()).collect().item()
        origin = pl.col(ORIGIN).cast(pl.UInt64) + pl.lit(number * RECORDS_PER_INPUT, pl.UInt64)
        self._frame = frame.with_row_index(ORIGIN).select(pl.exclude(ORIGIN), origin)
        self.sample = self._frame.head(SAMPLE_ROWS).collect()
        self.complete = self.expected_rows <= SAMPLE_ROWS

    def scan(self, on_rows: OnRows | None = None) -> pl.LazyFrame:
        if on_rows is None:
            return self._frame

        def count(batch: pl.DataFrame) -> pl.DataFrame:
            on_rows(batch.height)
            return batch

        return self._frame.map_batches(
            count, streamable=True, predicate_pushdown=False, projection_pushdown=False, slice_pushdown=False
        )

    def lines(self, records: list[int]) -> list[int]:
        return [record + 1 for record in records]

    def reading(self) -> Reading:
        return Reading(self.input.name, self._format, self.expected_rows)


def _added(input: Input, options: InputOptions) -> dict[str, str | None]:
    added: dict[str, str | None] = {options.filename: input.name} if options.filename else {}
    return added | dict.fromkeys(filter(None, [options.modified, *options.preamble]))
