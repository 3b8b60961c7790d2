"""Bytes as a Polars column and back, without a copy. Polars compares and counts such a column at memory speed."""

import nanoarrow as arrow
import polars as pl

Buffer = bytes | bytearray | memoryview

_OCTETS, _BINARY, _TEXT = (arrow.c_schema(kind) for kind in (arrow.uint8(), arrow.binary(), arrow.string()))
_counted = pl.Series(dtype=pl.UInt32)


def octets_of(data: Buffer) -> pl.Series:
    return pl.Series(arrow.c_array_from_buffers(_OCTETS, len(data), [None, data]))


def counting(length: int) -> pl.Series:
    """0, 1, 2 and so on."""
    global _counted
    counted = _counted
    if len(counted) < length:
        counted = _counted = pl.int_range(length + length // 16, dtype=pl.UInt32, eager=True)
    return counted.slice(0, length)


def places(mask: pl.Series) -> pl.Series:
    """Where a mask is true. Ten times as fast as `arg_true`."""
    return counting(len(mask)).filter(mask)


def every(column: pl.Series, step: int, start: int = 0) -> pl.Series:
    """As `gather_every`, but without a query. Here and in the scan, `column[places]` stands for `gather` likewise."""
    return column[counting(len(range(start, len(column), step))) * step + start]


def all_but(length: int, excluded: pl.Series) -> pl.Series:
    """A mask that is false in just these places."""
    return pl.Series([True]).new_from_index(0, length).scatter(excluded, False)


def check_utf8(octets: pl.Series) -> None:
    _between(octets, pl.Series([0, len(octets)], dtype=pl.UInt32), _BINARY).cast(pl.String)


def texts_between(octets: pl.Series, offsets: pl.Series) -> pl.Series:
    """The text from each offset to the next. The octets must be UTF-8, and the offsets in order, between characters."""
    return _between(octets, offsets, _TEXT)


def _between(octets: pl.Series, offsets: pl.Series, kind: object) -> pl.Series:
    return pl.Series(arrow.c_array_from_buffers(kind, len(offsets) - 1, [None, buffer_of(offsets), buffer_of(octets)]))


def buffer_of(integers: pl.Series) -> memoryview:
    (array,) = arrow.c_array_stream(integers.rechunk())
    return memoryview(array.view().buffer(1))[array.offset : array.offset + len(array)].cast("B")
