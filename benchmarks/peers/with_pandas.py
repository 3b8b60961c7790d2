"""The jobs in pandas, with its fastest engines: Arrow to read CSV and hold text, calamine and XlsxWriter for xlsx."""

import sys
from pathlib import Path
from typing import Any

import pandas as pd


def read(source: str | Path, **settings: Any) -> pd.DataFrame:
    return pd.read_csv(source, engine="pyarrow", dtype_backend="pyarrow", **settings)


def split_campaign(table: pd.DataFrame) -> pd.DataFrame:
    parts = table.pop("Campaign").str.split("_", n=2)
    return table.assign(Quarter=parts.list[0], Name=parts.list[1], ID=parts.list[2])


def explode(table: pd.DataFrame, column: str, delimiter: str, count: str | None = None) -> pd.DataFrame:
    table[column] = table[column].str.split(delimiter)
    if count:
        table[count] = table[column].list.len()
    return table.explode(column)


def split(source: str, target: str) -> None:
    split_campaign(read(source)).to_csv(target, index=False)


def unnest(source: str, target: str) -> None:
    explode(explode(read(source), "Media Buy Key", ";"), "Creative", "|").to_csv(target, index=False)


def rollup(source: str, target: str) -> None:
    table = read(source, usecols=["Account", "Campaign", "Placement", "Impressions", "Clicks", "Cost"])
    table["Market"] = table["Campaign"].str.extract(r"_(?P<Market>[A-Z]{2}) ", expand=False)
    table["Size"] = table["Placement"].str.extract(r"(?P<Size>\d+x\d+)", expand=False)
    table["Account"] = table["Account"].str.replace(r"\s+(Ltd|GmbH|Inc\.)$", "", regex=True)
    sums = table.groupby(["Account", "Market", "Size"], sort=False)[["Impressions", "Clicks", "Cost"]].sum()
    sums.round(2).to_csv(target)


def share(source: str, target: str) -> None:
    table = explode(read(source), "Media Buy Key", ";", count="Buys")
    cents, buys = (table["Cost"] * 100).round().astype("int64"), table["Buys"].astype("int64")
    table["Cost"] = (cents // buys + (table.groupby(level=0).cumcount() < cents % buys)) / 100
    table.to_csv(target, index=False)


def spellings(source: str, target: str) -> None:
    table = read(source, na_values=["--"])
    table["Date"] = pd.to_datetime(table["Date"], format="%b %d, %Y")
    for column in ("Impressions", "Clicks"):
        table[column] = table[column].str.replace(",", "").astype("int64[pyarrow]")
    table["CTR"] = (table["CTR"].str.rstrip("%").astype("double[pyarrow]") / 100).round(4)
    table["Cost"] = table["Cost"].str.lstrip("$").str.replace(",", "").astype("double[pyarrow]")
    table.to_csv(target, index=False)


def lookup(source: str, target: str, owners: str) -> None:
    read(source).merge(read(owners), on="Campaign", how="left").to_csv(target, index=False)


def report(source: str, target: str) -> None:
    with open(source, "rb") as file:
        while not file.readline().startswith(b"Report Fields"):
            pass
        table = split_campaign(pd.read_csv(file, engine="pyarrow", dtype_backend="pyarrow"))
    table["Site"] = table["Placement"].str.split("/", n=1).list[0]
    explode(table, "Media Buy Key", ";", count="Buys").to_csv(target, index=False)


def folder(source: str, target: str) -> None:
    table = pd.concat(map(read, sorted(Path(source).glob("*.csv"))), ignore_index=True)
    split_campaign(table).to_csv(target, index=False)


def utf16(source: str, target: str) -> None:
    split_campaign(read(source, sep="\t", encoding="utf-16")).to_csv(target, index=False)


def xlsx_in(source: str, target: str) -> None:
    table = pd.read_excel(source, engine="calamine", dtype_backend="pyarrow")
    table["Date"] = table["Date"].dt.date
    split_campaign(table).to_csv(target, index=False)


def xlsx_out(source: str, target: str) -> None:
    split_campaign(read(source)).to_excel(target, engine="xlsxwriter", index=False)


def postgres(source: str, url: str) -> None:
    url = url.replace("postgresql:", "postgresql+psycopg2:")
    split_campaign(read(source)).to_sql("report", url, index=False, chunksize=50_000)


def postgres_adbc(source: str, url: str) -> None:
    from adbc_driver_postgresql import dbapi

    with dbapi.connect(url) as connection:
        split_campaign(read(source)).to_sql("report", connection, index=False)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
