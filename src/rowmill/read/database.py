"""A table or a query in SQLite or PostgreSQL, as an input.

The query runs once, read-only, and its rows stream into scratch files. A run that scans twice then sees the same rows,
and a column's type is settled from all its values.
"""

import os
from pathlib import Path

import polars as pl

from rowmill.databases import database_at, is_database
from rowmill.errors import RecipeError, printable
from rowmill.read.options import InputOptions
from rowmill.read.source import Input, Source
from rowmill.read.typed import TypedSource, numbered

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
    from rowmill.read.database_rows import fetch

    database = database_at(input.location)
    header, rows, points = fetch(database, options, scratch)
    format = "SQLite" if database.is_sqlite else "PostgreSQL"
    height = rows.select(pl.len()).collect().item()
    source = TypedSource(input, number, options, format, header, numbered(rows, number), height)
    source.point_columns = frozenset(source.names[position] for position in points)
    return source
