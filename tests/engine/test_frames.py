"""`.apply`: the same kind of table out, and untouched columns as they were."""

from datetime import date, datetime
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import rowmill
from rowmill import AddField, Aggregate, Recipe, SkipUntil, SplitField, Unnest

RECIPE = Recipe([SplitField(field="v", pattern="_", newfields=["a", "b"]), Unnest(field="b", delimiter=";")])


def test_polars():
    frame = pl.DataFrame(
        {
            "v": ["p_q;r"],
            "*": [1.5],
            "^a$": [date(2026, 3, 5)],
            "blank": [""],
            "list": [[1]],
            "price": [Decimal("1.10")],
        }
    ).with_columns(kind=pl.lit("x", pl.Categorical), small=pl.lit(7, pl.Int8))
    expected = pl.concat([frame.drop("v")] * 2).with_columns(a=pl.lit("p"), b=pl.Series(["q", "r"]))
    for result in (RECIPE.apply(frame), RECIPE.apply(frame.lazy()).collect()):
        assert (result.schema, result.rows()) == (expected.schema, expected.rows())


def test_pandas():
    frame = pd.DataFrame(
        {
            "v": ["p_q", "r_s"],
            7: pd.array([120210000000000123, None], dtype="Int64"),
            "float": [0.1, float("nan")],
            "object": pd.Series(["a", None], dtype=object),
            "mixed": [1, "one"],
            "kind": pd.Categorical(["z", "y"], categories=["z", "unused", "y"], ordered=True),
            "when": pd.to_datetime(["2026-03-05", "2026-03-06"]).tz_localize("Europe/Amsterdam"),
            "month": pd.period_range("2026-03", periods=2, freq="M"),
            "flag": [True, False],
        }
    )
    result = RECIPE.apply(frame)
    pd.testing.assert_frame_equal(result.drop(columns=["a", "b"]), frame.drop(columns="v"))
    assert list(result["b"]) == ["q", "s"]


def test_arrow():
    table = pa.table(
        {
            "v": ["p_q"],
            "text": ["x"],
            "n": pa.array([1], pa.int16()),
            "at": pa.array([datetime(2026, 3, 5)], pa.timestamp("s")),
            "kind": pa.array(["k"]).dictionary_encode(),
        }
    )
    result = RECIPE.apply(table)
    assert result.drop_columns(["a", "b"]).equals(table.drop_columns(["v"]))


def test_floats_are_read_as_they_print():
    result = Recipe([Aggregate(sum="x")]).apply(pl.DataFrame({"x": [0.1, 0.2, float("nan"), 1.234, 1e-7]}))
    assert result.item() == Decimal("1.5340001")


def test_an_empty_string_is_an_empty_cell():
    result = Recipe([Aggregate(key="k", count="n")]).apply(pl.DataFrame({"k": ["", None, "a"]}))
    assert result.rows() == [(None, 2), ("a", 1)]


def test_skipuntil_finds_a_header_in_the_rows():
    frame = pl.DataFrame({"a": ["Title", "Day", "Mon"], "b": [None, "Cost", "5"]})
    assert Recipe([SkipUntil(prefix="Day", yield_match=True)]).apply(frame).to_dicts() == [{"Day": "Mon", "Cost": "5"}]


def test_an_error_gives_the_row():
    with pytest.raises(rowmill.DataError, match="row 2") as caught:
        Recipe([AddField(field="y", formula="x * 2")]).apply(pd.DataFrame({"x": ["1", "soon"]}))
    assert caught.value.place["value"] == "soon"


def test_other_things_are_refused():
    with pytest.raises(rowmill.RecipeError, match="list"):
        RECIPE.apply([1])
