"""Counting the quotes, lines and records of a large file, far faster than parsing it."""

from collections.abc import Iterator

import polars as pl

from rowmill.read import content as contents
from rowmill.read.body import Body

# Polars counts a file by mapping all of it into memory, so it is given one block at a time.
_BLOCKS_AT_ONCE = 8
_CACHED_BYTES = 1 << 18


def count_sign(body: Body, sign: str) -> int:
    """`replace` leaps from one to the next, and beats `count` until they are close together."""
    needle, total, dense = sign.encode(), 0, False
    for block in body.content.blocks(body.start, size=_CACHED_BYTES):
        found = block.count(needle) if dense else len(block) - len(block.replace(needle, b""))
        total, dense = total + found, found * 50 > len(block)
    return total


def count_records(body: Body) -> int:
    """Right only if the quotes are regular."""
    quote = body.dialect.quote
    records, open_quote = 0, b""
    for block in _blocks(body):
        before, quoted = open_quote, bool(open_quote or (quote and quote.encode() in block))
        if quoted:
            open_quote = quote.encode() * ((len(before) + _occurrences(block, quote)) % 2)
        records += _occurrences(block, "\n", quote if quoted else None, before, open_quote)
    return records + (body.content.read(body.content.size - 1, 1) != b"\n")


def _blocks(body: Body) -> Iterator[bytes]:
    return body.content.blocks(body.start, size=_BLOCKS_AT_ONCE * contents.BLOCK_BYTES)


def _occurrences(block: bytes, sign: str, quote: str | None = None, before: bytes = b"", after: bytes = b"") -> int:
    """How often `sign` stands outside quotes. Polars counts line ends at great speed, whatever sign they are."""
    pieces = pl.scan_csv(
        b"".join((b"a", before, block, after, b"a")),
        has_header=False,
        schema={"text": pl.String},
        separator="\x1e",
        quote_char=quote,
        eol_char=sign,
        extra_columns="ignore",
    )
    return int(pieces.select(pl.len()).collect().item()) - 1
