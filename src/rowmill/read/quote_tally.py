"""Proof, gathered during the scan, that a large file has no stray quotes.

Polars reads `"a" and "b"` as `a and b` without a word. But a cell that comes out holding the delimiter has used up
at least one pair of quotes. If there are as many such cells as the file has pairs, then each has used just one,
around its ends, and no other cell has any. Only if the numbers differ is the text itself checked.
"""

from threading import Lock

import polars as pl

from rowmill.read.body import is_regular
from rowmill.read.counting import count_sign
from rowmill.read.source import Reread
from rowmill.read.text_grid import Ends
from rowmill.values.cells import ORIGIN


class QuoteTally:
    def __init__(self, ends: Ends, columns: list[str]) -> None:
        self.body, self.columns = ends.full, columns
        quote = self.body.dialect.quote
        self.unexplained = count_sign(self.body, quote) - ends.text[: ends.head_size].count(quote.encode())
        self.last_row = next(ends.frames(ends.height - 1, ends.height)).row(0)[:-1]
        self.next = ends.seam
        self.settled = False
        # By first record: where the batch stops, its quoted cells, and whether it ends as the file does.
        self._batches: dict[int, tuple[int, int, bool]] = {}
        self._lock = Lock()

    @staticmethod
    def quoted_columns(ends: Ends) -> list[str]:
        """The columns to watch. There are none if the file's ends have quotes that no delimiter explains."""
        (frame,) = ends.frames(0, ends.height)
        dialect = ends.body.dialect
        counts = frame.select(pl.exclude(ORIGIN).str.contains(dialect.delimiter, literal=True).sum()).row(0, named=True)
        explained = dialect.quote and 2 * sum(counts.values()) == ends.text.count(dialect.quote.encode())
        return [name for name, count in counts.items() if count] if explained else []

    def add(self, frame: pl.DataFrame) -> None:
        """Batches may come in any order, and more than once."""
        if self.settled or frame.is_empty():
            return
        first = frame[ORIGIN][0]
        start, stop = max(first, self.next), first + frame.height
        if start >= stop:
            return
        cells = (frame[name].slice(start - first) for name in self.columns)
        quoted = sum(int(column.str.contains(self.body.dialect.delimiter, literal=True).sum()) for column in cells)
        with self._lock:
            self._batches[start] = stop, quoted, frame.row(-1)[:-1] == self.last_row
            while self.next in self._batches and not self.settled:
                self.next, quoted, may_be_last = self._batches.pop(self.next)
                self.unexplained -= 2 * quoted
                if may_be_last and self.unexplained and not is_regular(self.body):
                    raise Reread
                self.settled = may_be_last
