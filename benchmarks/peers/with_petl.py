"""The jobs in petl."""

import sys
from collections.abc import Iterator
from datetime import date, datetime
from functools import cache
from pathlib import Path
from typing import Any

import petl


def read(source: str | Path) -> petl.Table:
    return petl.fromcsv(str(source), encoding="utf-8")


def write(table: petl.Table, target: str) -> None:
    table.tocsv(target, encoding="utf-8", lineterminator="\n")


def split_campaign(table: petl.Table) -> petl.Table:
    return table.split("Campaign", "_", ["Quarter", "Name", "ID"], maxsplit=2)


def split(source: str, target: str) -> None:
    write(split_campaign(read(source)), target)


def unnest(source: str, target: str) -> None:
    write(read(source).splitdown("Media Buy Key", ";").splitdown("Creative", r"\|"), target)


def rollup(source: str, target: str) -> None:
    table = (
        read(source)
        .cut("Account", "Campaign", "Placement", "Impressions", "Clicks", "Cost")
        .capture("Campaign", r"_([A-Z]{2}) ", ["Market"])
        .capture("Placement", r"(\d+x\d+)", ["Size"])
        .sub("Account", r"\s+(Ltd|GmbH|Inc\.)$", "")
    )
    sums = {
        "Impressions": ("Impressions", lambda cells: sum(map(int, cells))),
        "Clicks": ("Clicks", lambda cells: sum(map(int, cells))),
        "Cost": ("Cost", lambda cells: round(sum(map(float, cells)), 2)),
    }
    write(table.aggregate(("Account", "Market", "Size"), sums), target)


def share(source: str, target: str) -> None:
    table = read(source)
    header = table.header()
    key_at, cost_at = header.index("Media Buy Key"), header.index("Cost")

    def pieces(row: tuple[str, ...]) -> Iterator[list[Any]]:
        keys = row[key_at].split(";")
        each, left_over = divmod(round(float(row[cost_at]) * 100), len(keys))
        for place, key in enumerate(keys):
            piece: list[Any] = [*row, len(keys)]
            piece[key_at], piece[cost_at] = key, (each + (place < left_over)) / 100
            yield piece

    write(table.rowmapmany(pieces, [*header, "Buys"], failonerror=True), target)


def spellings(source: str, target: str) -> None:
    @cache
    def day(text: str) -> date:
        return datetime.strptime(text, "%b %d, %Y").date()

    def whole(text: str) -> int | None:
        return None if text == "--" else int(text.replace(",", ""))

    converters = {
        "Date": day,
        "Impressions": whole,
        "Clicks": whole,
        "CTR": lambda text: round(float(text.rstrip("%")) / 100, 4),
        "Cost": lambda text: float(text.lstrip("$").replace(",", "")),
    }
    write(read(source).convert(converters, failonerror=True), target)


def lookup(source: str, target: str, owners: str) -> None:
    write(read(source).hashleftjoin(read(owners), key="Campaign"), target)


def report(source: str, target: str) -> None:
    lines = read(source)
    skip = next(at for at, row in enumerate(lines, 1) if row and row[0].startswith("Report Fields"))
    table = (
        split_campaign(lines.skip(skip))
        .addfield("Site", lambda row: row["Placement"].partition("/")[0])
        .addfield("Buys", lambda row: row["Media Buy Key"].count(";") + 1)
    )
    write(table.splitdown("Media Buy Key", ";"), target)


def folder(source: str, target: str) -> None:
    write(split_campaign(petl.stack(*map(read, sorted(Path(source).glob("*.csv"))))), target)


def utf16(source: str, target: str) -> None:
    write(split_campaign(petl.fromtsv(source, encoding="utf-16")), target)


def xlsx_in(source: str, target: str) -> None:
    write(split_campaign(petl.fromxlsx(source, read_only=True)).convert("Date", datetime.date), target)


def xlsx_out(source: str, target: str) -> None:
    types = {"Date": date.fromisoformat, "Impressions": int, "Clicks": int, "CTR": float, "Cost": float}
    split_campaign(read(source)).convert(types).toxlsx(target)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
