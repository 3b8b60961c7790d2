"""The text under a header, as regular CSV."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from rowmill.read import content as contents
from rowmill.read import limits
from rowmill.read.content import Content, store
from rowmill.read.lines import line_at, whole_lines
from rowmill.read.quoting import Dialect, mend, regular_line
from rowmill.values.cells import ORIGIN, slot

_UNCLOSED_KEPT = 1000


class Body(NamedTuple):
    content: Content
    start: int  # the offset of its first record
    line: int  # that record's line in the input
    dialect: Dialect
    unclosed: tuple[int, ...] = ()  # the lines on which a quote opens and never closes
    empty_quotes: bool = True  # whether a cell may be `""`; looking for them slows a scan

    def parse(self, text: bytes, width: int, first_record: int, *, truncate: bool = False) -> pl.DataFrame:
        # A row in front keeps Polars from taking the first bytes for a mark or a compressed stream.
        settings = self._settings(width, truncate)
        frame = pl.read_csv(b"-\n" + text, **settings).slice(1)
        records = pl.int_range(first_record, first_record + frame.height, dtype=pl.UInt32, eager=True)
        return frame.hstack([records.alias(ORIGIN)], in_place=True)

    def scan(self, width: int, *, skip: int = 0, first_record: int = 0, truncate: bool = False) -> pl.LazyFrame:
        """The records from the one `skip` lines down."""
        records = pl.scan_csv(
            self.content.held,
            glob=False,
            skip_lines=self.lines_above + skip,
            row_index_name=ORIGIN,
            row_index_offset=first_record,
            **self._settings(width, truncate),
        )
        return records.select(*map(slot, range(width)), ORIGIN)

    @property
    def lines_above(self) -> int:
        return sum(block.count(b"\n") for block in self.content.blocks(0, self.start))

    def _settings(self, width: int, truncate: bool) -> dict[str, Any]:
        return {
            "has_header": False,
            "separator": self.dialect.delimiter,
            "quote_char": self.dialect.quote or None,
            "schema": {slot(position): pl.String() for position in range(width)},
            "null_values": [""] if self.empty_quotes else None,
            "missing_columns": "insert",
            "extra_columns": "ignore" if truncate else "raise",
            "raise_if_empty": False,
        }

    def chunks(self) -> Iterator[bytes]:
        """Whole records, a block at a time."""
        quote = self.dialect.quote.encode()
        held: list[bytes] = []
        inside = False
        for block in whole_lines(self.content, self.start):
            held.append(block)
            if self.content.path is None:
                continue
            inside ^= bool(quote) and quote in block and block.count(quote) % 2 == 1
            if not inside:
                yield b"".join(held)
                held = []
        if held:
            yield b"".join(held)


def regular(body: Body, width: int, scratch: Path) -> Body:
    """The body itself if a parser reads it right, else a mended copy."""
    scannable = body.content.path is None or _can_be_scanned(body)
    unclosed: list[int] = []
    pieces = _mended(body, width, unclosed)
    same = body.start
    for mended, unchanged in pieces:
        if not (unchanged and scannable):
            copy = store(_copy(body, same, mended, pieces), scratch)
            return Body(copy, len(codecs.BOM_UTF8), body.line, body.dialect._replace(skip_spaces=False), (*unclosed,))
        same += len(mended)
    return body


def _copy(body: Body, same: int, first: bytes, rest: Iterator[tuple[bytes, bool]]) -> Iterator[bytes]:
    yield codecs.BOM_UTF8
    yield from body.content.blocks(body.start, same)
    yield first
    yield from (mended for mended, _ in rest)


def _mended(body: Body, width: int, unclosed: list[int]) -> Iterator[tuple[bytes, bool]]:
    """Each block mended, and whether that left it as it was."""
    line, left, rest = body.line, body.content.size - body.start, b""
    for block in whole_lines(body.content, body.start):
        left -= len(block)
        text = rest + block
        mended = mend(text, body.dialect, width=width, final=not left or len(rest) > limits.ROW_BYTES)
        rest = text[mended.used :]
        for offset in mended.unclosed[: _UNCLOSED_KEPT - len(unclosed)]:
            unclosed.append(line + mended.text.count(b"\n", 0, offset))
        line += mended.text.count(b"\n") if left else 0
        yield mended.text, mended.text == text[: mended.used]


def _can_be_scanned(body: Body) -> bool:
    """Polars skips lines by their LF, drops a byte order mark after them, and takes a first `x^` for zlib."""
    before = body.content.read(max(0, body.start - 4), min(4, body.start))
    after_line = before in (b"", codecs.BOM_UTF8) or before.endswith(b"\n")
    return after_line and body.content.read(0, 2) != b"x^" and body.content.read(body.start, 3) != codecs.BOM_UTF8


def is_regular(body: Body) -> bool:
    """Whether a scan of the body, with its settings, reads every cell right."""
    d, q = re.escape(body.dialect.delimiter), re.escape(body.dialect.quote)
    empty = re.compile(rf"{q}{q}(?<![^{d}\n]{q}{q})(?![^{d}\r\n])".encode())
    pieces = _mended(body, 0, [])
    return all(unchanged and (body.empty_quotes or not empty.search(text)) for text, unchanged in pieces)


def has_plain_lines(body: Body) -> bool:
    """Whether the body is in a file that Polars can scan as it is, quotes apart."""
    if body.content.path is None or body.dialect.skip_spaces or not _can_be_scanned(body):
        return False
    size = contents.BLOCK_BYTES // 8
    ends = (body.content.read(body.start, size), body.content.read(max(body.start, body.content.size - size), size))
    if any(b"\r" in end.replace(b"\r\n", b"")[:-1] for end in ends):
        return False
    _check_line_lengths(body)
    return True


def quickly_checked(body: Body) -> Body | None:
    """A body with plain lines, if Polars can vouch for its quotes. It cannot where cells have several lines."""
    quote = body.dialect.quote
    if not quote or not any(quote.encode() in block for block in body.content.blocks(body.start)):
        return body._replace(empty_quotes=False)
    line = pl.col("line")
    lines = pl.scan_lines(body.content.held, name="line", glob=False).slice(body.lines_above)
    with_quotes = line.filter(line.str.contains(quote, literal=True))
    return body if lines.select(with_quotes.str.contains(regular_line(body.dialect)).all()).collect().item() else None


def _check_line_lengths(body: Body) -> None:
    """Only a line that is long where a stride starts can be too long, so most of the file is not read."""
    for start in range(body.start, body.content.size - limits.ROW_BYTES, limits.ROW_BYTES // 8):
        if b"\n" not in body.content.read(start, 4096) and b"\n" not in body.content.read(start, limits.ROW_BYTES):
            raise limits.row_too_long(line_at(body.content, start))
