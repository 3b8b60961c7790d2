"""xlsx, xlsm, xlsb, xls and ods, through calamine."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import polars as pl
from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from rowmill.errors import DataError
from rowmill.read import limits
from rowmill.read.archives import ZIP, open_zip
from rowmill.read.content import BLOCK_BYTES, Content
from rowmill.read.faults import damaged
from rowmill.read.sheet_cells import as_frames
from rowmill.read.sheets import Sheet

if TYPE_CHECKING:
    from zipfile import ZipFile, ZipInfo

_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="(?:[A-Z]+\d+:)?([A-Z]{1,3})(\d{1,9})"')
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\b[^>]*? r="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)><(?!/)')
_SHEET_PART = re.compile(r"xl/worksheets/[^/]+\.xml", re.IGNORECASE)
# A sheet this small is always measured, since its stated size may be wrong.
_MEASURED_BYTES = 2 * limits.MB
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")


class Workbook:
    def __init__(self, content: Content) -> None:
        self.format = "xls"
        if content.read(0, 4).startswith(ZIP):
            with _calamine_faults(), open_zip(content) as archive:
                self.format = _checked_format(archive)
        elif _ENCRYPTED in content.read(0, BLOCK_BYTES):
            raise _locked()
        # From a stream, calamine goes by the bytes and not by the file's name.
        with _calamine_faults(), content.open() as file:
            self.book = CalamineWorkbook.from_filelike(file)
        sheets = [sheet for sheet in self.book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        self.names = [sheet.name for sheet in sheets]
        self.visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]

    def sheet(self, name: str) -> Sheet:
        with _calamine_faults():
            sheet = self.book.get_sheet_by_name(name, load_merged_cells=False)
            if sheet.start is None or not sheet.width:
                return Sheet(pl.DataFrame())
            # The rows come from the sheet's top, and the columns from the first that is used.
            cells, numbers = as_frames(sheet.iter_rows(preserve_errors=True, empty_as_none=True), sheet.width)
        top = cells.height - sheet.height
        return Sheet(cells.slice(top), sheet.start[0] + 1, numbers.slice(top))


@contextmanager
def _calamine_faults() -> Iterator[None]:
    from zipfile import BadZipFile

    try:
        yield
    except PasswordError:
        raise _locked() from None
    except (CalamineError, BadZipFile, NotImplementedError, ValueError, OverflowError) as fault:
        raise (_locked() if "password" in str(fault).lower() else damaged("workbook", fault)) from None
    except BaseException as fault:
        # A panic in Rust is no Exception, and its class cannot be imported.
        if type(fault).__name__ != "PanicException":
            raise
        raise damaged("workbook", fault) from None


def _checked_format(archive: "ZipFile") -> str:
    parts = archive.infolist()
    size = sum(part.file_size for part in parts)
    limits.check_growth(sum(part.compress_size for part in parts), size)
    if size > limits.WORKBOOK_BYTES:
        cause = (
            f"The workbook unpacks to {limits.megabytes(size)}; the limit is {limits.megabytes(limits.WORKBOOK_BYTES)}."
        )
        raise DataError(cause, "Save it as CSV.")
    if any(part.flag_bits & 1 for part in parts):
        raise _locked()
    names = {part.filename.lower().replace("\\", "/") for part in parts}
    if "content.xml" in names:
        return "ods"
    if not any(name.startswith("xl/") for name in names):
        raise DataError("The file is an Office document, but not a workbook.", "Export the report as CSV or xlsx.")
    for part in parts:
        if _SHEET_PART.fullmatch(part.filename):
            _check_area(archive, part)
    return "xlsb" if "xl/workbook.bin" in names else "xlsx"


def _check_area(archive: "ZipFile", part: "ZipInfo") -> None:
    """calamine sets memory aside for every cell up to the farthest filled one, and ends the process if it cannot."""
    with archive.open(part) as file:
        block = file.read(4096)
        stated = _DIMENSION.search(block)
        if part.file_size > _MEASURED_BYTES and (not stated or _area(stated[1], int(stated[2])) <= limits.SHEET_CELLS):
            return
        column, row = b"A", 1
        while block:
            if cells := _FILLED_CELL.findall(block):
                column = max({column, *(letters for letters, _ in cells)}, key=lambda letters: (len(letters), letters))
                row = max(row, int(cells[-1][1]))
            more = file.read(BLOCK_BYTES)
            block = more and block[-200:] + more
    if _area(column, row) > limits.SHEET_CELLS:
        raise DataError(
            f"A sheet has values as far as {column.decode()}{row}; the limit is {limits.SHEET_CELLS:,} cells.",
            "Press Ctrl+End to find the stray cell and delete it, or save the sheet as CSV.",
        )


def _area(letters: bytes, row: int) -> int:
    return row * sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _locked() -> DataError:
    return DataError("The workbook is protected with a password.", "Open it, and save a copy without the password.")
