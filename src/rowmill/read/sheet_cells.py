"""A workbook's values as the text that a person takes them for."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import chain, islice
from math import isfinite
from typing import Any

import polars as pl

from rowmill.values.cells import slot

# Spreadsheets show 15 digits, which hides what binary fractions add: 0.1 + 0.2 is 0.3.
SHOWN_DIGITS = 15
_EXACT_WHOLE = 2**53
_FIRST_BATCH, _BATCH = 50, 10_000


def as_frames(rows: Iterator[list[Any]], width: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The cells as text, and which of them were numbers. A batch whose column has one type is converted at once."""
    texts: list[list[pl.Series]] = [[] for _ in range(width)]
    numbers: list[list[pl.Series]] = [[] for _ in range(width)]
    size = _FIRST_BATCH
    for first in rows:
        # One flat list, since thousands of rows kept as lists would busy the garbage collector.
        batch = list(chain(first, chain.from_iterable(islice(rows, size - 1))))
        for position in range(width):
            text, number = _column(batch[len(first) - width + position :: len(first)])
            texts[position].append(text)
            numbers[position].append(number)
        size = _BATCH
    cells, true_numbers = (
        pl.DataFrame({slot(position): pl.concat(parts, rechunk=True) for position, parts in enumerate(columns)})
        for columns in (texts, numbers)
    )
    return cells.select(pl.all().replace("", None)), true_numbers


def _column(values: Sequence[Any]) -> tuple[pl.Series, pl.Series]:
    types = set(map(type, values)) - {type(None)}
    if types == {float}:
        floats = pl.Series(values, dtype=pl.Float64)
        return _float_text(floats), floats.is_not_null()
    if types <= {str}:
        text = pl.Series(values, dtype=pl.String)
    elif types == {date}:
        text = pl.Series(values, dtype=pl.Date).cast(pl.String)
    else:
        text = pl.Series([cell_text(value) for value in values], dtype=pl.String)
        return text, pl.Series([type(value) in (int, float) for value in values])
    return text, text.is_null() & False


def _float_text(floats: pl.Series) -> pl.Series:
    text = floats.cast(pl.String).str.strip_suffix(".0")
    awkward = text.str.contains(f"e|^-0$|^.{{{SHOWN_DIGITS + 1}}}").arg_true()
    if awkward.is_empty():
        return text
    return text.scatter(awkward, [number_text(number) for number in floats.gather(awkward)])


def number_text(number: float) -> str:
    if not isfinite(number):
        return str(number)
    if number.is_integer() and abs(number) <= _EXACT_WHOLE:
        return str(int(number))
    text = f"{number:.{SHOWN_DIGITS}g}"
    return format(Decimal(text), "f") if "e" in text else text


def cell_text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return number_text(value)
    if isinstance(value, datetime | time):
        return value.isoformat(timespec="milliseconds" if value.microsecond else "seconds")
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds()), 3), 60)
        sign = "-" if value < timedelta(0) else ""
        return f"{sign}{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
    # A whole number, a date, or an error such as #DIV/0!
    return str(getattr(value, "value", value))
