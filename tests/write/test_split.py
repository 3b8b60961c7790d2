import re

import openpyxl
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from write.staging import names_in, numbers, table, write

from rowmill.errors import DataError, RecipeError
from rowmill.names import fold
from rowmill.write.split import safe_labels

SPEND = table({"Client": ["Acme", "Bolt", "Acme", None], "Cost": numbers("1", "2", "3.5", "4")})
BAD = table({"Client": ["Bolt"], "Name": ["x"]})
SHEETS = {"Spend": "main", "Bad names": "bad"}


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_a_file_for_each_value(tmp_path):
    written = write(tmp_path / "out.csv", SPEND, split_by="client")
    assert written == [str(tmp_path / f"out_{label}.csv") for label in ("Acme", "Bolt", "blank")]
    assert contents(tmp_path) == {
        "out_Acme.csv": "Client,Cost\nAcme,1\nAcme,3.5\n",
        "out_Bolt.csv": "Client,Cost\nBolt,2\n",
        "out_blank.csv": "Client,Cost\n,4\n",
    }


def test_into_a_folder_whatever_the_values(tmp_path):
    (tmp_path / "out").mkdir()
    write(
        tmp_path / "out", {"a": ["../up", "/etc/x", "NUL", "-rf", ".hidden", "a:b*", "東京", "é" * 500]}, split_by="a"
    )
    labels = ["__up", "_etc_x", "_NUL", "_-rf", "hidden", "a_b_", "東京", "é" * 40]
    assert names_in(tmp_path / "out") == sorted(f"{label}.csv" for label in labels)
    assert names_in(tmp_path) == ["out"]


@given(st.lists(st.text("aA/\\._ é\u0301e~\0", max_size=3), unique=True))
def test_labels_are_safe_distinct_and_independent_of_order(values):
    labels = safe_labels(values)
    assert labels == safe_labels(values[::-1])
    assert len({fold(label) for label in labels.values()}) == len(values)
    assert not any(re.search(r"^$|^\.|[/\\\0]|\.\.|[. ]$", label) for label in labels.values())


def test_rows_keep_their_order_among_more_files_than_polars_holds_open(tmp_path):
    row = pl.int_range(300_000, eager=True)
    write(tmp_path / "p.parquet", {"key": row % 300, "row": row}, split_by="key")
    for key in range(300):
        assert pl.read_parquet(tmp_path / f"p_{key}.parquet")["row"].to_list() == list(range(key, 300_000, 300))


def test_no_rows_give_no_files(tmp_path):
    assert write(tmp_path / "out.csv", {"a": []}, split_by="a") == names_in(tmp_path) == []


def test_too_many_values(tmp_path):
    with pytest.raises(DataError, match="more than 10,000 files"):
        write(tmp_path / "out.csv", {"id": pl.int_range(10_001, eager=True)}, split_by="id")


def test_sheets_are_sibling_files_outside_a_workbook(tmp_path):
    write(tmp_path / "out.tsv", {"Spend": SPEND, "Bad names": BAD}, sheets=SHEETS)
    assert names_in(tmp_path) == ["out_Bad names.tsv", "out_Spend.tsv"]
    assert (tmp_path / "out_Bad names.tsv").read_text() == "Client\tName\nBolt\tx\n"


def test_each_clients_workbook_has_only_its_own_rows(tmp_path):
    write(tmp_path / "out.xlsx", {"Spend": SPEND, "Bad names": BAD}, sheets=SHEETS, split_by="Client")
    book = openpyxl.load_workbook(tmp_path / "out_Acme.xlsx")
    assert {sheet.title: list(sheet.values) for sheet in book} == {
        "Spend": [("Client", "Cost"), ("Acme", 1), ("Acme", 3.5)],
        "Bad names": [("Client", "Name")],
    }
    with pytest.raises(RecipeError, match='The sheet "Bad names" needs it'):
        write(tmp_path / "out.xlsx", {"Spend": SPEND, "Bad names": BAD}, sheets=SHEETS, split_by="Cost")


@pytest.mark.parametrize(("result", "settings"), [(SPEND, {"split_by": 0}), ({"Bolt": BAD}, {"sheets": {"Bolt": "b"}})])
def test_a_sibling_cannot_replace_an_input(tmp_path, result, settings):
    (tmp_path / "out_Bolt.csv").write_text("input")
    with pytest.raises(RecipeError, match="is an input"):
        write(tmp_path / "out.csv", result, protected=[tmp_path / "out_Bolt.csv"], **settings)
    assert contents(tmp_path) == {"out_Bolt.csv": "input"}
