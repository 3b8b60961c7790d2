"""Proof, gathered during the scan, that a large file has no stray quotes.

Polars reads `"a" and "b"` as `a and b` without a word. But a cell that comes out holding the delimiter has used up
at least one pair of quotes. If there are as many such cells as the file has pairs, then each has used just one,
around its ends, and no other cell has any. Only if the numbers differ is the text itself checked.
"""

from threading import Lock

import polars as pl

from rowmill.read.body import is_regular
from rowmill.read.source import Reread
from rowmill.read.text_grid import Ends
from rowmill.values.cells import ORIGIN


class QuoteTally:
    def __init__(self, ends: Ends, columns: list[str]) -> None:
        body = self.body = ends.full
        self.columns = columns
        quote = body.dialect.quote.encode()
        outside = body.content.read(0, body.start).count(quote) + ends.text.count(quote)
        self.unexplained = body.count(body.dialect.quote) - outside
        self.next, self.stop = ends.seam, ends.seam + ends.between
        self.settled = False
        self._batches: dict[int, tuple[int, int]] = {}  # by first record: where it stops, and its quoted cells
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
        start, stop = max(first, self.next), min(first + frame.height, self.stop)
        if start >= stop:
            return
        delimiter = self.body.dialect.delimiter
        cells = (frame[name].slice(start - first, stop - start) for name in self.columns)
        quoted = sum(int(column.str.contains(delimiter, literal=True).sum()) for column in cells)
        with self._lock:
            self._batches[start] = stop, quoted
            while self.next in self._batches:
                self.next, quoted = self._batches.pop(self.next)
                self.unexplained -= 2 * quoted
            if self.next == self.stop and not self.settled:
                if self.unexplained and not is_regular(self.body):
                    raise Reread
                self.settled = True
