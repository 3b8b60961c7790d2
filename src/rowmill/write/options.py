"""The settings under `output`."""

from typing import Literal

from rowmill.declare import Column, Declared, TableName, param


class OutputOptions(Declared):
    """How the result is written."""

    format: Literal["csv", "tsv", "xlsx", "parquet", "jsonl"] | None = param(
        "The format, where the file's extension does not say it.", default=None
    )
    delimiter: str | None = param("CSV: the character between cells; tab for a tab.", default=None)
    encoding: str = param("CSV: the text encoding.", default="utf-8")
    newline: Literal["lf", "crlf"] = param("CSV: the line ends.", default="lf")
    quoting: Literal["minimal", "all"] = param("CSV: which cells are quoted.", default="minimal")
    excel: bool = param("CSV for a spreadsheet: with a BOM, and formula-like text neutralised.", default=False)
    split_by: Column | None = param("Write a file for each value of this column.", default=None)
    sheets: dict[str, TableName] = param("Sheet names, each with its table: main or a subtable.", default={})
    formats: dict[str, str] = param("xlsx: column names, each with an Excel cell format such as 0.0%.", default={})
    table: str | None = param("Database: the table to load.", default=None)
    if_exists: Literal["fail", "replace", "append", "merge"] = param(
        "Database: what to do when the table exists.", default="fail"
    )
    key: list[Column] = param("Database: the columns that identify the rows that a merge replaces.", default=[])
