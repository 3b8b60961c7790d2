"""Some whole records of CSV, and where their quotes and separators are."""

from functools import cached_property

import polars as pl

from rowmill.read.quoting import Dialect
from rowmill.values.octets import all_but, counting, every, places

LF, CR = b"\n\r"
_NO_QUOTE = 0xFF  # not in UTF-8


class Block:
    """The text starts with the line end before its first record, and ends with that of its last.

    It is passed over once, for its marks: the few bytes that may matter. All else is worked out from those.
    """

    def __init__(self, octets: pl.Series, dialect: Dialect, *, quotes_only: bool = False) -> None:
        """With `quotes_only`, it is quicker, but can tell only whether it is regular."""
        self.octets, self.dialect = octets, dialect
        self.delimiter, self.quote = ord(dialect.delimiter), ord(dialect.quote) if dialect.quote else _NO_QUOTE
        is_mark = self._marks_among(octets, quotes_only)
        self._places = places(is_mark)
        self._marks = octets[self._places] if quotes_only else octets.filter(is_mark)
        self._is_quote = self._marks == self.quote
        self._quotes = self._places.filter(self._is_quote)
        self.quote_pairs = len(self._quotes) // 2
        self.returns = self._places.filter(self._marks == CR)
        self.lone_returns = self.returns.filter(octets[self.returns + 1] != LF) if len(self.returns) else self.returns

    def _marks_among(self, octets: pl.Series, quotes_only: bool) -> pl.Series:
        if quotes_only:
            return (octets == self.quote) | (octets == CR)
        # One comparison finds all the signs that come before the digits and letters.
        signs = [self.delimiter, *self.dialect.quote.encode()]
        is_mark = octets <= max(CR, *(sign * (sign < ord("-")) for sign in signs))
        for sign in signs:
            is_mark = is_mark if sign < ord("-") else is_mark | (octets == sign)
        return is_mark

    @cached_property
    def _around_pairs(self) -> tuple[pl.Series, pl.Series]:
        """The byte before each pair of quotes, and the one after. To this, `"a""b"` is two pairs that touch."""
        opening, closing = _by_turns(self._quotes)
        return self.octets[opening - 1], self.octets[closing + 1]

    def is_regular(self) -> bool:
        """Whether there is nothing for `mend` to do. Polars would read `"a" and "b"` as `a and b` without a word."""
        if len(self._quotes) % 2:
            return False
        if len(self.lone_returns) and (self._quotes.search_sorted(self.lone_returns) % 2 == 0).any():
            return False
        if not self.quote_pairs:
            return True
        before, after = self._around_pairs
        return (self._borders(before) & (self._borders(after) | (after == CR))).all()

    def _borders(self, octets: pl.Series) -> pl.Series:
        return (octets == self.delimiter) | (octets == LF) | (octets == self.quote)

    @cached_property
    def _is_line_end(self) -> pl.Series:
        return self._marks == LF

    @cached_property
    def _is_separator(self) -> pl.Series:
        return (self._marks == self.delimiter) | self._is_line_end

    @cached_property
    def _separators_before(self) -> tuple[pl.Series, pl.Series]:
        """How many separators come before each opening quote, and before each closing one."""
        among_both = places(self._is_quote.filter(self._is_separator | self._is_quote))
        return _by_turns(among_both - counting(len(among_both)))

    @cached_property
    def _is_outside(self) -> pl.Series:
        """For each mark, whether it is a separator outside quotes."""
        if not self.quote_pairs:
            return self._is_separator
        first, stop = self._separators_before
        if not (holds := first < stop).any():
            return self._is_separator
        opening, closing = (quotes.filter(holds) for quotes in _by_turns(places(self._is_quote)))
        inside = pl.int_ranges(opening, closing, dtype=pl.UInt32, eager=True).explode()
        return self._is_separator & all_but(len(self._marks), inside)

    @cached_property
    def separators(self) -> pl.Series:
        """The places of the delimiters and line ends that are outside quotes."""
        return self._places.filter(self._is_outside)

    @cached_property
    def records(self) -> int:
        return int((self._is_line_end & self._is_outside).sum()) - 1

    def is_rectangular(self, width: int) -> bool:
        if len(self.separators) != self.records * width + 1:
            return False
        ending_records = places(self._is_line_end.filter(self._is_outside))
        return ending_records.equals(counting(self.records + 1) * width)

    @cached_property
    def quoted_cells(self) -> pl.Series:
        """Cells count from 0 through the whole block."""
        first, stop = self._separators_before
        return (stop - (stop - first).cum_sum() - 1).filter(self._around_pairs[0] != self.quote)

    def without_needless_quotes(self) -> "Block":
        """The same cells, quoted only if they hold a separator or a quote. It must have no lone returns."""
        if not self.quote_pairs:
            return self
        (first, stop), (before, after) = self._separators_before, self._around_pairs
        needless = (first == stop) & (before != self.quote) & (after != self.quote)
        if not needless.any():
            return self
        dropped = pl.concat([quotes.filter(needless) for quotes in _by_turns(self._quotes)])
        return Block(self.octets.filter(all_but(len(self.octets), dropped)), self.dialect)


def _by_turns(column: pl.Series) -> tuple[pl.Series, pl.Series]:
    return every(column, 2), every(column, 2, 1)
