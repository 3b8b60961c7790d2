import os
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime
from decimal import Decimal

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from write.staging import names_in, numbers, table, write

from rowmill.databases import database_at, table_location
from rowmill.errors import DataError, RecipeError, RowmillError
from rowmill.write.options import OutputOptions
from rowmill.write.outputs import Outputs

TYPED = {
    "id": ["007", None],
    "whole": numbers("9007199254740993", None),
    "cost": numbers("12.5", "-0.01"),
    "third": numbers("0.333333333333333333", "1"),
    "count": pl.Series([1, 2], dtype=pl.UInt32),
    "huge": pl.Series([2**64 - 1, 0], dtype=pl.UInt64),
    "day": pl.Series([date(2026, 3, 4), None]),
    "at": pl.Series([datetime(2026, 3, 4, 5, 6, tzinfo=UTC), None]).dt.convert_time_zone("Europe/Paris"),
    "yes": pl.Series([True, None]),
    "float": pl.Series([0.1 + 0.2, None]),
    "bytes": pl.Series([b"\0\1", None]),
    "list": pl.Series([[1], None]),
}


@pytest.mark.parametrize("loads", [1, 2])
def test_types_in_postgres(postgres, loads):
    for _ in range(loads):
        write(postgres.url, TYPED, table="t", if_exists="append")
    assert ", ".join(postgres.types("t").values()) == (
        "text, numeric, numeric, numeric, bigint, text, date, timestamp with time zone, boolean, "
        "double precision, bytea, text"
    )
    first = [cells[0] for cells in TYPED.values()]
    first[5], first[10], first[11] = str(2**64 - 1), memoryview(b"\0\1").cast("c"), "[1]"
    assert postgres.sql("SELECT * FROM t WHERE count = 1") == [tuple(first)] * loads


@pytest.mark.parametrize("loads", [1, 2])
def test_types_in_sqlite(sqlite, loads):
    for _ in range(loads):
        write(sqlite.url, TYPED, table="t", if_exists="append")
    assert (
        " ".join(sqlite.types("t").values())
        == "TEXT INTEGER REAL TEXT INTEGER TEXT DATE DATETIME BOOLEAN REAL BLOB TEXT"
    )
    figures = ("007", 9007199254740993, 12.5, "0.333333333333333333", 1, str(2**64 - 1))
    others = ("2026-03-04", "2026-03-04T06:06:00+01:00", 1, 0.1 + 0.2, b"\0\1", "[1]")
    assert sqlite.sql("SELECT * FROM t WHERE count = 1") == [figures + others] * loads


@settings(max_examples=15)
@given(st.lists(st.tuples(st.integers(-(10**19), 10**19), st.integers(0, 18)), min_size=1, max_size=50))
def test_any_number_arrives_exactly(database, figures):
    values = [Decimal(digits).scaleb(-places) for digits, places in figures]
    write(database.url, {"n": numbers(*values)}, table="t", if_exists="replace")
    assert [Decimal(str(value)) for (value,) in database.sql("SELECT n FROM t")] == values


def test_names_are_quoted(database):
    database.sql("CREATE TABLE x (a text)")
    columns = {name: ["'); drop table x; --"] for name in ('a"; drop table x', "select", "?", "$1", "%s", "*", "Größe")}
    for _ in range(2):
        write(database.url, columns, table='t"; drop table x', if_exists="merge", key=list(columns))
    assert list(database.types('t"; drop table x')) == list(columns)
    assert database.sql('SELECT * FROM "t""; drop table x"') == [("'); drop table x; --",) * len(columns)]
    assert database.sql("SELECT * FROM x") == []


def test_names_that_would_be_cut_or_confused(postgres, sqlite):
    for url, columns, name, words in [
        (postgres.url, ["é" * 32], "t", "cut the column name"),
        (postgres.url, ["a"], "t" * 64, "cut the table name"),
        (sqlite.url, ["Cost", "cost"], "t", "confuse the columns"),
        (sqlite.url, ["a\0"], "t", "cannot have a column"),
    ]:
        with pytest.raises(RecipeError, match=words):
            write(url, {column: ["1"] for column in columns}, table=name)


def test_if_exists(database, tmp_path):
    def load(columns, **settings):
        write(database.url, columns, table="t", **settings)
        return database.sql("SELECT * FROM t")

    assert load({"a": [], "b": []}) == []
    with pytest.raises(RecipeError, match="already exists"):
        Outputs(tmp_path, []).check(database.url, OutputOptions(table="t"))
    assert load({"b": ["2"], "A": ["1"]}, if_exists="append") == [("1", "2")]
    assert load({"b": ["3"]}, if_exists="append") == [("1", "2"), (None, "3")]
    with pytest.raises(DataError, match='has no column "c"'):
        load({"c": ["4"]}, if_exists="append")
    assert load({"c": ["4"]}, if_exists="replace") == [("4",)]


def test_loading_a_week_twice_does_not_double_it(database):
    def merge(days, campaigns, costs):
        week = {"Day": pl.Series([date(2026, 3, day) for day in days]), "Campaign": campaigns, "Cost": numbers(*costs)}
        write(database.url, week, table="t", if_exists="merge", key=["day", "Campaign"])
        return [cost for (cost,) in database.sql('SELECT "Cost" FROM t ORDER BY 1')]

    for _ in range(2):
        assert merge([1, 1, 2, 2], ["a", None, "a", "a"], "1234") == [1, 2, 3, 4]
    assert merge([2, 3], ["a", None], ["5.5", "6"]) == [1, 2, 5.5, 6]


def test_merges_at_the_same_time_take_turns(database):
    def merge(_):
        write(database.url, {"k": pl.int_range(20_000, eager=True)}, table="t", if_exists="merge", key="k")

    database.sql("CREATE TABLE t (k bigint)")
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(merge, range(3)))
    assert database.sql("SELECT count(*) FROM t") == [(20_000,)]


@pytest.mark.parametrize("settings", [{"if_exists": "append"}, {"if_exists": "merge", "key": "n"}])
def test_a_load_that_fails_halfway_changes_nothing(database, tmp_path, settings):
    database.sql("CREATE TABLE t (n bigint CONSTRAINT small CHECK (n < 60000))")
    database.sql("INSERT INTO t VALUES (5)")
    with pytest.raises(RowmillError, match=r"Cannot load into .*small"), Outputs(tmp_path, []) as outputs:
        outputs.stage_text(tmp_path / "report.json", "{}")
        rows = table({"n": pl.int_range(70_000, eager=True)})
        outputs.stage(database.url, {"main": rows}, OutputOptions(table="t", **settings))
        outputs.commit()
    assert database.sql("SELECT * FROM t") == [(5,)]
    assert not (tmp_path / "report.json").exists()


def test_a_replace_that_fails_halfway_changes_nothing(postgres):
    write(postgres.url, {"a": ["earlier"]}, table="t")
    with pytest.raises(RowmillError, match="0x00"):
        write(postgres.url, {"b": ["x"] * 60_000 + ["\0"]}, table="t", if_exists="replace")
    assert postgres.sql("SELECT a FROM t") == [("earlier",)]


def test_sheets_are_tables_in_one_transaction(database):
    sheets = {"sheets": {"spend": "main", "bad": "bad"}, "table": "t", "if_exists": "append"}
    written = write(database.url, {"spend": table({"a": ["1"]}), "bad": table({"b": ["2"]})}, **sheets)
    assert written == [f"{database_at(database.url).name}, table t_{name}" for name in ("spend", "bad")]
    with pytest.raises(DataError):
        write(database.url, {"spend": table({"a": ["1"]}), "bad": table({"c": ["2"]})}, **sheets)
    assert database.sql("SELECT * FROM t_spend, t_bad") == [("1", "2")]


def test_a_failed_first_load_leaves_no_sqlite_file(sqlite, tmp_path):
    with pytest.raises(RowmillError, match="reserved"):
        write(sqlite.url, {"a": ["1"]}, table="sqlite_t")
    assert names_in(tmp_path) == []


def test_a_file_that_is_no_database_is_left_alone(tmp_path):
    (tmp_path / "a.db").write_text("not a database" * 100)
    with pytest.raises(RowmillError, match="not a database"):
        write(f"sqlite:///{tmp_path}/a.db", {"a": ["1"]}, table="t")
    assert (tmp_path / "a.db").read_text() == "not a database" * 100


def test_values_fit_a_table_that_someone_else_made(database):
    database.sql("CREATE TABLE t (a integer, b numeric(10,2), c date, d varchar(5), e text, f real)")
    row = {
        "a": ["12345678"],
        "b": numbers("12.5"),
        "c": ["2026-03-04"],
        "d": ["abcde"],
        "e": numbers("2"),
        "f": ["0.1"],
    }
    for _ in range(2):
        write(database.url, row, table="t", if_exists="merge", key=list(row))
    ((*cells,),) = database.sql("SELECT * FROM t")
    assert [str(cell) for cell in cells] == [
        "12345678",
        "12.5" + "0" * (not database.is_sqlite),
        "2026-03-04",
        "abcde",
        "2",
        "0.1",
    ]


@pytest.mark.parametrize(
    ("kind", "type", "cells"),
    [
        ("postgres", "numeric(10,2)", numbers("1.005")),
        ("postgres", "integer", ["007"]),
        ("postgres", "real", numbers("1234567.89")),
        ("postgres", "varchar(3)", ["abcd"]),
        ("postgres", "date", ["04/05/2026"]),
        ("postgres", "date", pl.Series([datetime(2026, 3, 4, 5)])),
        ("sqlite", "INTEGER", ["007"]),
        ("sqlite", "NUMERIC", ["1e5"]),
        ("sqlite", "REAL", numbers("0.333333333333333333")),
        ("sqlite", "REAL", pl.Series([123456789012345678])),
    ],
)
def test_a_column_that_would_change_a_value_is_an_error(request, kind, type, cells):
    database = request.getfixturevalue(kind)
    database.sql(f"CREATE TABLE t (a {type})")
    with pytest.raises(DataError, match="would change this value"):
        write(database.url, {"a": cells}, table="t", if_exists="append")
    assert database.sql("SELECT * FROM t") == []


def test_a_replace_in_a_schema_keeps_the_views(postgres):
    postgres.sql("CREATE SCHEMA other")
    write(postgres.url, {"a": ["1"]}, table="other.t")
    postgres.sql("CREATE VIEW v AS SELECT * FROM other.t")
    write(postgres.url, {"a": ["2"]}, table="other.t", if_exists="replace")
    assert postgres.sql("SELECT * FROM v") == [("2",)]


def test_an_inputs_table_is_protected_but_not_its_database(database):
    write(database.url, {"a": ["1"]}, table="raw")
    inputs = [database.url, table_location(database.url, "raw")]
    write(database.url, {"a": ["2"]}, inputs, table="clean")
    with pytest.raises(RecipeError, match="is an input"):
        write(database.url, {"a": ["2"]}, inputs, table="raw", if_exists="replace")


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({}, "--table"),
        ({"table": "t", "if_exists": "merge"}, "--key"),
        ({"table": "t", "if_exists": "merge", "key": "Dai"}, 'Did you mean "Day"'),
        ({"table": "t", "if_exists": "append", "key": "Day"}, "doubled"),
        ({"table": "t", "split_by": "Day"}, "split_by"),
    ],
)
def test_faulty_settings(sqlite, settings, words):
    with pytest.raises(RecipeError, match=words):
        write(sqlite.url, {"Day": ["1"]}, **settings)


def test_the_password_may_come_from_the_environment(postgres, monkeypatch):
    password = postgres.url.split(":")[2].partition("@")[0]
    bare = postgres.url.replace(f":{password}", "")
    assert write(postgres.url, {"a": ["1"]}, table="t") == [f"{bare}, table t"]
    monkeypatch.setenv("PGPASSWORD", password)
    assert write(bare.replace("postgresql", "postgresql+psycopg2"), {"a": ["1"]}, table="u") == [f"{bare}, table u"]


@pytest.mark.parametrize(
    "address",
    [
        "rowmill:s3cret@{}",
        "rowmill:s3cret%zz@{}",
        "rowmill:a@s3cret@{}",
        "rowmill:s3cret/s3cret@{}",
        "rowmill:12/s3cret@{}",
        "rowmill:s3cret?s3cret#@{}",
        "rowmill@{}?password=s3cret",
        "rowmill@{}?password=a&s3cret",
        "{}?user=rowmill&password=a@s3cret",
    ],
)
def test_a_wrong_password_is_never_shown(postgres, address):
    with pytest.raises(RowmillError, match=r"authentication failed|address cannot be read") as caught:
        write("postgresql://" + address.format(postgres.url.partition("@")[2]), {"a": ["1"]}, table="t")
    assert "s3cret" not in str(caught.value)


def test_a_missing_extra_says_how_to_install_it(sqlite, monkeypatch):
    monkeypatch.setitem(sys.modules, "adbc_driver_sqlite.dbapi", None)
    with pytest.raises(RecipeError, match=r'pip install "\.\[db\]"'):
        write(sqlite.url, {"a": ["1"]}, table="t")
    assert not os.path.exists(database_at(sqlite.url).location)
