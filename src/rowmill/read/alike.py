"""Many small exports with the same header, parsed in one call.

One file is read in full. If it is a bare table, a file with the same first line needs no search for its header, and
no more than a check that it has nothing to mend or set aside. A file that fails a check is left to `open_source`.
"""

from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import polars as pl

from rowmill.errors import RowmillError
from rowmill.read import content as contents
from rowmill.read.added import added_columns
from rowmill.read.dialect import DELIMITERS
from rowmill.read.ending import stands_out
from rowmill.read.formats import is_text, open_source
from rowmill.read.grid import blank_records, echo_records, sheet_rows
from rowmill.read.header import is_keyed
from rowmill.read.options import InputOptions
from rowmill.read.quoting import mend
from rowmill.read.source import Input, OnRows, Reading, Source
from rowmill.read.table_source import counted
from rowmill.read.text import TextSource
from rowmill.values.cells import ORIGIN, RECORDS_PER_INPUT

_FEWEST_FILES = 4
_BLOCKS_AT_ONCE = 4

Numbered = tuple[int, Input]


class AlikeSource(Source):
    complete = True

    def __init__(self, model: TextSource, number: int, input: Input, sample: pl.DataFrame) -> None:
        self.model, self.number, self.input, self.sample = model, number, input, sample
        self.options, self.names, self.header = model.options, model.names, model.header
        self.comma_separated, self.expected_rows = model.comma_separated, sample.height
        self.added = added_columns(input, self.options, self.names)

    def scan(self, on_rows: OnRows | None = None) -> pl.LazyFrame:
        return counted(self.sample.lazy(), on_rows)

    def lines(self, records: list[int]) -> list[int]:
        return open_source(self.input, self.number, self.options, self.model.scratch).lines(records)

    def reading(self) -> Reading:
        return replace(self.model.reading(), file=self.input.name, rows=self.sample.height)


def open_alike(numbered: Sequence[Numbered], options: InputOptions, scratch: Path) -> dict[int, Source]:
    """By number, those inputs that could be opened here, just as `open_source` would. It reports no fault."""
    opened: dict[int, Source] = {}
    models: dict[bytes, TextSource] = {}
    for batch in _batches(numbered) if len(numbered) >= _FEWEST_FILES else ():
        groups: dict[bytes, dict[Numbered, bytes]] = {}
        for (number, input), text in batch:
            first_line = text[: text.find(b"\n") + 1]
            if first_line not in models:
                with suppress(RowmillError):
                    opened[number] = source = open_source(input, number, options, scratch)
                    if isinstance(source, TextSource) and _is_bare(source, first_line):
                        models[first_line] = source
            elif is_text(input, text) and mend(text, models[first_line].body.dialect).text == text:
                groups.setdefault(first_line, {})[number, input] = text if text.endswith(b"\n") else text + b"\n"
        for first_line, texts in groups.items():
            with suppress(RowmillError, pl.exceptions.PolarsError):
                opened |= {source.number: source for source in _together(models[first_line], texts)}
    return opened


def _batches(numbered: Sequence[Numbered]) -> Iterator[list[tuple[Numbered, bytes]]]:
    batch, size = [], 0
    for number, input in numbered:
        if (path := input.local_path) and not input.member and 0 < input.size <= contents.SMALL_BYTES:
            with suppress(OSError):
                batch.append(((number, input), path.read_bytes().removeprefix(BOM_UTF8)))
                size += input.size
        if size > _BLOCKS_AT_ONCE * contents.BLOCK_BYTES:
            yield batch
            batch, size = [], 0
    yield batch


def _is_bare(source: TextSource, first_line: bytes) -> bool:
    """Whether the line is a header whatever rows follow it, provided that none is longer."""
    header, dialect = source.table.header, source.body.dialect
    return (
        source.body.content is source.content
        and source.content.read(0, source.body.start).removeprefix(BOM_UTF8) == first_line
        and source.guesses[0].value == "utf-8"
        and len(header.filled) == len(header.cells)
        and header.is_split
        and header.is_names
        and not is_keyed(header)
        and not any(sign in cell for cell in header.cells for sign in DELIMITERS)
        and f"{dialect.delimiter} ".encode() not in first_line
        and not source.table.asides.counts
        and not source.table.remarks
    )


def _together(model: TextSource, texts: dict[Numbered, bytes]) -> Iterator[Source]:
    """The files' own header lines show where each starts. Polars refuses extra cells, and text that is not UTF-8."""
    header, width = model.table.header, len(model.names)
    frame = model.body.parse(b"".join(texts.values()), width, 0)
    tops = echo_records(frame, header)
    if len(tops) != len(texts):
        return
    spans = [range(top + 1, stop) for top, stop in zip(tops, [*tops[1:], frame.height], strict=True)]
    cells, blanks = frame.drop(ORIGIN), set(blank_records(frame))
    ends = sheet_rows(cells[[min(at, span.stop - 1) for span in spans for at in (span.start, span.stop)]], 0)
    records = frame[ORIGIN].cast(pl.UInt64)
    for (number, input), span, first, last in zip(texts, spans, ends[::2], ends[1::2], strict=True):
        if span and not (blanks and blanks.intersection(span)) and not stands_out(first) and not stands_out(last):
            origin = records.slice(0, len(span)) + number * RECORDS_PER_INPUT
            yield AlikeSource(model, number, input, cells.slice(span.start, len(span)).hstack([origin], in_place=True))
