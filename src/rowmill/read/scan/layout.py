"""From a block's bytes to the columns that are asked for, with every record checked."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import polars as pl

from rowmill.read.body import parse
from rowmill.read.grid import blank_records, echo_records, echoed_name
from rowmill.read.quoting import Dialect
from rowmill.read.rows import Row
from rowmill.read.scan.block import Block
from rowmill.read.scan.cells import Cells
from rowmill.read.scan.spans import Text
from rowmill.read.source import Reread
from rowmill.values.cells import slot
from rowmill.values.csv_text import in_csv
from rowmill.values.octets import buffer_of, check_utf8, every

# Polars' parser is the faster for more than this share of the columns, or with quotes closer together than this.
_MOST_OF_COLUMNS_CUT = 0.65
_FEWEST_BYTES_A_QUOTE = 50


class Wanted(NamedTuple):
    columns: list[int]  # positions in the file, rising
    stretches: list[range]  # as CSV text


class Parsed(NamedTuple):
    columns: list[pl.Series]
    stretches: list[pl.Series]
    heights: list[int]  # of each span's rows


class Layout(NamedTuple):
    dialect: Dialect
    width: int
    positions: Sequence[int]  # the columns that are read
    header: Row
    surveyed: bool  # if not, a record that may be no plain data raises Reread

    def is_like(self, other: "Layout") -> bool:
        return self._replace(header=other.header) == other and self.header.cells == other.header.cells

    def read(self, text: Text, wanted: Wanted) -> Parsed:
        cuts = bool(wanted.stretches) or self._gains_by_cutting(text, wanted)
        block = Block(text.octets, self.dialect, quotes_only=not cuts)
        if not self.surveyed and not block.is_regular():
            raise Reread
        if cuts and (cut := self._cut(block, text.ends, wanted)):
            return cut
        edges = pairwise([0, *text.ends])
        frames = [self._parse(block, text.octets.slice(start + 1, end - start)) for start, end in edges]
        frame = pl.concat(frames, rechunk=len(frames) > 1)
        stretches = [self._as_csv(frame, stretch) for stretch in wanted.stretches]
        return Parsed([frame[slot(at)] for at in wanted.columns], stretches, [frame.height for frame in frames])

    def _gains_by_cutting(self, text: Text, wanted: Wanted) -> bool:
        start = text.octets.slice(0, 1 << 16)
        few_quotes = (start == ord(self.dialect.quote or "\0")).sum() * _FEWEST_BYTES_A_QUOTE <= len(start)
        return few_quotes and len(wanted.columns) <= _MOST_OF_COLUMNS_CUT * self.width

    def _cut(self, block: Block, ends: list[int], wanted: Wanted) -> Parsed | None:
        if (wanted.stretches and len(block.lone_returns)) or not block.is_rectangular(self.width):
            return None
        check_utf8(block.octets)
        heights = [block.records] if len(ends) == 1 else self._heights(block, ends)
        cells = Cells(block.without_needless_quotes() if wanted.stretches else block, self.width)
        if not self.surveyed and self._may_be_odd(cells):
            return None
        return Parsed(cells.columns(wanted.columns), list(map(cells.stretch, wanted.stretches)), heights)

    def _heights(self, block: Block, ends: list[int]) -> list[int]:
        record_ends = every(block.separators, self.width)
        records = record_ends.search_sorted(pl.Series(ends, dtype=pl.UInt32))
        if record_ends[records].to_list() != ends:
            raise Reread  # a quote that one file opens and another closes
        return [stop - start for start, stop in pairwise([0, *records])]

    def _may_be_odd(self, cells: Cells) -> bool:
        echoed = echoed_name(self.header)
        return (
            cells.may_have_blank_records()
            or (echoed is not None and cells.holds(*echoed))
            or any(column.count() for column in cells.columns(self._unread()))
        )

    def _parse(self, block: Block, octets: pl.Series) -> pl.DataFrame:
        if block.quote_pairs and len(octets) + 1 < len(block.octets) and int((octets == block.quote).sum()) % 2:
            raise Reread
        frame = parse(buffer_of(octets), self.dialect, self.width, 0, truncate=self.surveyed)
        if not self.surveyed and (
            blank_records(frame)
            or echo_records(frame, self.header)
            or any(frame[slot(at)].count() for at in self._unread())
        ):
            raise Reread
        return frame

    def _unread(self) -> list[int]:
        return sorted(set(range(self.width)).difference(self.positions))

    def _as_csv(self, frame: pl.DataFrame, stretch: range) -> pl.Series:
        delimiter = self.dialect.delimiter
        names = list(map(slot, stretch))
        cells = in_csv(frame[names], delimiter, names)
        return cells.select(pl.concat_str(pl.all().fill_null(""), separator=delimiter)).to_series()
