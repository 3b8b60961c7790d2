"""Taking columns, or stretches of them, out of a block whose records all have the same number of cells."""

from collections.abc import Sequence
from functools import cached_property, lru_cache

import polars as pl

from rowmill.read.scan.block import CR, Block
from rowmill.values.csv_text import from_csv
from rowmill.values.octets import counting, every, texts_between

_LAST_UNSURE = ord('"')  # spaces and control characters come before it


class Cells:
    """The text is not copied, and a column that nobody takes costs nothing."""

    def __init__(self, block: Block, width: int) -> None:
        self.block, self.width, self.height = block, width, block.records

    def stretch(self, positions: range) -> pl.Series:
        """The CSV text of some neighbouring columns."""
        return every(self._with_gaps((positions.start, positions.stop)), 2)

    def columns(self, positions: Sequence[int]) -> list[pl.Series]:
        """The positions must rise."""
        if not positions:
            return []
        with_gaps = self._with_gaps(tuple(edge for position in positions for edge in (position, position + 1)))
        if (is_empty := with_gaps == "").any():
            with_gaps = with_gaps.set(is_empty, None)
        columns = (every(with_gaps, 2 * len(positions), 2 * at) for at in range(len(positions)))
        return list(map(self._without_quotes, columns, positions))

    def _with_gaps(self, edges: tuple[int, ...]) -> pl.Series:
        """Row by row, the text between each two edges, and then what lies before the next two."""
        block, count = self.block, len(edges) * self.height
        wanted, is_start = _pattern(self.width, edges, 1 << self.height.bit_length())
        offsets = block.separators[wanted.slice(0, count)] + is_start.slice(0, count)
        if edges[-1] == self.width and len(block.returns):
            offsets -= (block.octets[offsets - 1] == CR).cast(pl.UInt32)
        return texts_between(block.octets, offsets)

    @cached_property
    def _quoted_positions(self) -> pl.Series:
        return self.block.quoted_cells % self.width

    def _without_quotes(self, cells: pl.Series, position: int) -> pl.Series:
        if not self.block.quote_pairs or not (here := self._quoted_positions == position).any():
            return cells
        rows = self.block.quoted_cells.filter(here) // self.width
        return cells.scatter(rows, from_csv(cells[rows], self.block.dialect.quote))

    def _first_bytes(self, position: int) -> pl.Series:
        return self.block.octets[every(self.block.separators, self.width, position).slice(0, self.height) + 1]

    def may_have_blank_records(self) -> bool:
        block, unsure = self.block, None
        for position in range(self.width):
            first = self._first_bytes(position)
            here = (first <= _LAST_UNSURE) | (first == block.delimiter) | (first == block.quote)
            unsure = here if unsure is None else unsure & here
            if not unsure.any():
                return False
        return True

    def holds(self, position: int, text: str) -> bool:
        first = self._first_bytes(position)
        likely = (first == text.encode()[0]) | (first == self.block.quote)
        return likely.any() and (self.columns([position])[0] == text).any()


@lru_cache(maxsize=16)
def _pattern(width: int, edges: tuple[int, ...], height: int) -> tuple[pl.Series, pl.Series]:
    """Row by row, which separators lie at the edges; and 1 for those that the text starts after."""
    place = counting(height * len(edges))
    return place // len(edges) * width + pl.Series(edges, dtype=pl.UInt32)[place % len(edges)], 1 - place % 2
