import random
from decimal import Decimal

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rowmill.advice import profile as profiles
from rowmill.advice.profile import Bin, profile_column, profile_table


def profile(name, *cells):
    return profile_column(name, pl.Series(cells, dtype=pl.String))


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("Cost", ["€1.234,50", "2,00"], "number"),
        ("CTR", ["12%", "--"], "number"),
        ("Day", ["3 März 2026", "2026-03-04"], "date"),
        ("Date", ["20260301", "20260302"], "date"),
        ("Impressions", ["20260301", "20260302"], "number"),
        ("Campaign ID", ["123", "456"], "text"),
        ("Branch", ["007", "120"], "text"),
        ("Contact", ["+31612345678"], "text"),
        ("Bank", ["12-03-45", "20-11-09"], "text"),
        ("Campaign", ["Q1_Sale", "2026"], "text"),
        ("Status", ["--"], "text"),
        ("Labels", [None, " "], "empty"),
        ("Labels", [], "empty"),
    ],
)
def test_kind(name, cells, kind):
    assert profile(name, *cells).kind == kind


def test_counts_add_up_to_the_rows():
    found = profile("Share", "10%", "10%", "25%", "40%", "< 10%", "--", None)
    assert (found.filled, found.empty, found.unreadable, found.distinct) == (4, 2, 1, 5)
    assert found.first_unreadable == "< 10%"
    assert found.frequent[:2] == [("10%", 2), ("25%", 1)]


def test_bins_have_round_edges_between_the_real_ends():
    bins = profile("Cost", "-3.5", "0", "9.99", "10", "95").histogram
    assert bins[:3] == [Bin("-3.5", "0", 1), Bin("0", "10", 2), Bin("10", "20", 1)]
    assert bins[-1] == Bin("90", "95", 1)


@pytest.mark.parametrize("cell", ["-99999999999999999999.25", "99999999999999999999.5", "1e-18"])
def test_the_largest_and_smallest_numbers_have_a_bin(cell):
    assert [each.count for each in profile("Cost", cell).histogram] == [1]


def test_dates_are_binned_by_whole_days():
    assert profile("Day", "13/01/2026 10:00", "14/01/2026 09:00", "14/01/2026 23:00").histogram == [
        Bin("2026-01-13", "2026-01-13", 1),
        Bin("2026-01-14", "2026-01-14", 2),
    ]


@pytest.mark.parametrize(("cell", "setting"), [("1,234", "decimal"), ("04/05/2026", "dayfirst")])
def test_two_readings_give_no_histogram(cell, setting):
    found = profile("x", cell)
    assert (found.doubt, found.histogram, found.filled) == (setting, [], 1)


@given(st.lists(st.decimals(-(10**12), 10**12, places=2), min_size=1, max_size=30))
def test_each_bin_counts_the_values_between_its_edges(amounts):
    *bins, last = profile("Cost", *map(str, amounts)).histogram
    assert len(bins) < profiles.MOST_BINS
    for low, high, count in bins:
        assert count == sum(Decimal(low) <= amount < Decimal(high) for amount in amounts)
    assert last.count == sum(Decimal(last.low) <= amount <= Decimal(last.high) for amount in amounts)


def test_a_table_too_varied_to_keep_is_still_counted_exactly(monkeypatch):
    monkeypatch.setattr(profiles, "MOST_DISTINCT", 50)
    chance = random.Random(1)
    costs = [f"{chance.uniform(0, row + 1):.2f}" if row % 7 else "5.00" for row in range(2000)] + ["soon", None]
    table = pl.DataFrame({"Cost": costs, "Market": ["NL", "UK"] * 1001})
    cost, market = profile_table(table.columns, lambda: table.iter_slices(300))
    assert market == profile_column("Market", table["Market"])
    assert (cost.filled, cost.unreadable, cost.empty, cost.distinct, cost.more_distinct) == (2000, 1, 1, 50, True)
    assert cost.frequent[0] == ("5.00", costs.count("5.00"))
    for low, high, count in cost.histogram[:-1]:
        assert count == sum(Decimal(low) <= Decimal(cell) < Decimal(high) for cell in costs[:2000])
