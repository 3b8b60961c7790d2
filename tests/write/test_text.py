import csv
import io
import json
from datetime import UTC, date, datetime
from decimal import Decimal

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from write.staging import names_in, numbers, table, write

from rowmill.errors import DataError, RecipeError
from rowmill.write.formats import is_joinable, write_part
from rowmill.write.options import OutputOptions
from rowmill.write.outputs import Outputs

cells = st.none() | st.text("a7é日😀 ,;|\t\"'\r\n\\=", min_size=1, max_size=6)
grids = st.integers(1, 4).flatmap(lambda width: st.lists(st.lists(cells, min_size=width, max_size=width), min_size=1))
dialects = st.fixed_dictionaries(
    {
        "delimiter": st.sampled_from(",;|\t"),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "gb18030"]),
        "newline": st.sampled_from(["lf", "crlf"]),
        "quoting": st.sampled_from(["minimal", "all"]),
    }
)


def columns_of(rows, width):
    return {f'*,"{position}\n': [row[position] for row in rows] for position in range(width)}


@given(grids, dialects)
def test_any_table_reads_back_cell_for_cell(tmp_path, rows, dialect):
    columns = columns_of(rows, len(rows[0]))
    write(tmp_path / "out.csv", columns, **dialect)
    text = (tmp_path / "out.csv").read_bytes().decode(dialect["encoding"])
    read = csv.reader(io.StringIO(text, newline=""), delimiter=dialect["delimiter"], strict=True)
    assert list(read) == [list(columns), *([cell or "" for cell in row] for row in rows)]


@given(grids, dialects, st.booleans(), st.sampled_from(["csv", "tsv", "jsonl"]), st.integers(0, 5))
def test_parts_join_to_the_same_bytes(tmp_path, rows, dialect, excel, extension, cut):
    options, width = OutputOptions(**dialect, excel=excel), len(rows[0])
    whole, joined = tmp_path / f"whole.{extension}", tmp_path / f"joined.{extension}"
    write(whole, columns_of(rows, width), **dialect, excel=excel)
    parts = [tmp_path / "0", tmp_path / "1"]
    for part, share in zip(parts, (rows[:cut], rows[cut:]), strict=True):
        write_part(part, table(columns_of(share, width)), joined, options)
    with Outputs(tmp_path, []) as outputs:
        outputs.stage_parts(joined, list(columns_of(rows, width)), parts, options)
        outputs.commit()
    assert joined.read_bytes() == whole.read_bytes()


def test_only_one_text_file_is_joinable():
    plain = OutputOptions()
    assert all(is_joinable(target, plain) for target in (None, "a.CSV", "a.jsonl", "s3://bucket/a.tsv"))
    assert not any(is_joinable(target, plain) for target in ("a.xlsx", "a.parquet", "sqlite:///a.db"))
    assert not is_joinable("a.csv", OutputOptions(split_by="a"))


@pytest.mark.parametrize(
    ("name", "settings", "expected"),
    [
        ("out.csv", {}, b'a,b\n007,"x,y"\n=1+1,\n'),
        ("out.TSV", {"delimiter": ";"}, b"a\tb\n007\tx,y\n=1+1\t\n"),
        ("out.txt", {"delimiter": "tab", "newline": "crlf"}, b"a\tb\r\n007\tx,y\r\n=1+1\t\r\n"),
        ("out.dat", {"format": "csv", "quoting": "all"}, b'"a","b"\n"007","x,y"\n"=1+1",""\n'),
        ("out.csv", {"format": "parquet"}, b'a,b\n007,"x,y"\n=1+1,\n'),
    ],
)
def test_exact_bytes(tmp_path, name, settings, expected):
    write(tmp_path / name, {"a": ["007", "=1+1"], "b": ["x,y", None]}, **settings)
    assert (tmp_path / name).read_bytes() == expected


TYPED = {
    "*": numbers("250.00", "-0.000000000000000001"),
    "^a$": pl.Series([2**63 - 1, None]),
    "c0": pl.Series([date(2026, 3, 4), None]),
    "at": pl.Series([datetime(2026, 3, 4, 5, 6, tzinfo=UTC), None]),
    "yes": pl.Series([True, None]),
    "float": pl.Series([1e21, float("inf")]),
    "list": pl.Series([[1, 2], None]),
    "text": ["007", 'a"\n'],
}


def test_typed_cells_in_csv(tmp_path):
    write(tmp_path / "out.csv", TYPED)
    assert (tmp_path / "out.csv").read_text() == (
        "*,^a$,c0,at,yes,float,list,text\n"
        '250,9223372036854775807,2026-03-04,2026-03-04T05:06:00+00:00,true,1000000000000000000000,"[1,2]",007\n'
        '-0.000000000000000001,,,,,inf,,"a""\n"\n'
    )


def test_json_lines_keep_numbers_exact_and_text_as_text(tmp_path):
    write(tmp_path / "out.jsonl", TYPED)
    rows = [json.loads(line, parse_float=Decimal) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert [list(row) for row in rows] == [list(TYPED)] * 2
    assert [list(row.values()) for row in rows] == [
        [250, 2**63 - 1, "2026-03-04", "2026-03-04T05:06:00+00:00", True, 10**21, [1, 2], "007"],
        [Decimal("-1e-18"), None, None, None, None, "inf", None, 'a"\n'],
    ]


def test_parquet_keeps_names_and_types(tmp_path):
    write(tmp_path / "out [1].parquet", TYPED)
    read = pl.read_parquet(tmp_path / "out [1].parquet", glob=False)
    assert list(read.schema.items()) == list(pl.DataFrame(TYPED).schema.items())
    assert read.rows() == pl.DataFrame(TYPED).rows()


def test_csv_for_a_spreadsheet_neutralises_formulas_but_not_negative_numbers(tmp_path):
    risky = ["=1+1", "+442071234567", "-1+1", "@SUM(A1)", " =1", "\tx", "＝1", "-A1", "-2-3"]
    safe = ["-5", "-1,234.50", "-12%", "-$5.00", "-5,00 €", "--", "a=b"]
    write(tmp_path / "out.csv", {"=h": risky + safe, "n": numbers(*["-1.5"] * 16)}, excel=True)
    text = (tmp_path / "out.csv").read_text(encoding="utf-8")
    assert text.startswith("\ufeff'=h,n\n")
    assert list(csv.reader(io.StringIO(text)))[1:] == [[cell, "-1.5"] for cell in [f"'{c}" for c in risky] + safe]


@pytest.mark.parametrize(("encoding", "value", "lacking"), [("cp1252", "Łódź", "Ł"), ("shift_jis", "¥500", "¥")])
def test_a_character_outside_the_encoding_is_named(tmp_path, encoding, value, lacking):
    with pytest.raises(DataError, match=f'no "{lacking}", which is in row 200,001 ') as caught:
        write(tmp_path / "out.csv", {"City": ["x"] * 200_000 + [value]}, encoding=encoding)
    assert caught.value.place == {"column": "City", "value": value}
    assert names_in(tmp_path) == []


@pytest.mark.parametrize("settings", [{"delimiter": "||"}, {"delimiter": '"'}, {"encoding": "x"}, {"encoding": "hex"}])
def test_bad_settings_are_refused_before_the_run(tmp_path, settings):
    with pytest.raises(RecipeError) as caught:
        Outputs(tmp_path, []).check(tmp_path / "out.csv", OutputOptions(**settings))
    assert caught.value.place["path"] == ("output", *settings)
