"""The settings under `input`."""

from typing import Literal

from rowmill.declare import Declared, NewColumn, Pattern, param


class InputOptions(Declared):
    """How inputs are read. Whatever is not set is worked out from each file."""

    encoding: str | None = param("The text encoding, such as utf-8, utf-16 or cp1252.", default=None)
    delimiter: str | None = param("The character between cells; tab for a tab.", default=None)
    quote: str | None = param("The character around quoted cells, or none.", default=None)
    skip_spaces: bool | None = param("Ignore a space after every separator.", default=None)
    header: int | None = param("The header's line or sheet row, from 1; 0 if there is none.", default=None, minimum=0)
    sheet: str | None = param("The workbook's sheet, by name or number (from 1).", default=None)
    table: int | None = param("Which table to read from a file with several, from 1.", default=None, minimum=1)
    totals: Literal["drop", "keep"] = param("Whether totals rows are set aside or kept as data.", default="drop")
    notes: Literal["drop", "keep"] = param("Whether notes below the table are set aside or kept.", default="drop")
    decimal: Literal[".", ","] | None = param("The decimal mark of numbers.", default=None)
    dayfirst: bool | None = param("Whether 04/05/2026 is 4 May (true) or April 5 (false).", default=None)
    filename: NewColumn | None = param("Add a column of this name with the file's name.", default=None)
    modified: NewColumn | None = param("Add a column of this name with the file's time, in UTC.", default=None)
    preamble: dict[str, Pattern] = param("Add columns with values captured from the title lines.", default={})
    from_table: str | None = param("For a database: the table to read.", default=None)
    query: str | None = param("For a database: the query to read.", default=None)
