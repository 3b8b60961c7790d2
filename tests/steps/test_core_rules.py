"""Each core step, held to a plain-Python statement of its rule."""

import re
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import csv_of, failure, rows_of, run

from rowmill import Segment, SkipUntil, SplitField, Unnest

CELLS = st.lists(st.sampled_from([*"aXé_;;-. \u00a0,\"'\n|", "__", "ß7", "名"]), max_size=9).map("".join)
COLUMNS = st.lists(CELLS, min_size=1, max_size=8)


def through(step, cells):
    """The rows that a step makes of a column `v`, each with its number first."""
    text = csv_of([["n", "v"], *([f"r{number}", cell] for number, cell in enumerate(cells))])
    return rows_of(run([step], text))[1:]


@given(
    COLUMNS,
    st.sampled_from(["_", ";", r"\|", "[_;]+", r"\s", "(_|-)+", r"(?<=a)_", r"\b", "x", r"\.$", "^a", "_*", r"(.)\1"]),
    st.integers(1, 4),
    st.integers(0, 3),
    st.booleans(),
    st.sampled_from([0, re.IGNORECASE, re.MULTILINE]),
)
def test_splitfield(cells, pattern, count, maxsplit, trim, flags):
    def rule(cell):
        pieces, start = [], 0
        for found in list(re.finditer(pattern, cell, flags))[: min(count - 1, maxsplit or count)]:
            pieces.append(cell[start : found.start()])
            start = found.end()
        pieces = [piece.strip() if trim else piece for piece in [*pieces, cell[start:]]]
        return pieces + [""] * (count - len(pieces))

    names = [f"p{at}" for at in range(count)]
    step = SplitField(field="v", pattern=pattern, newfields=names, maxsplit=maxsplit, trim=trim, flags=int(flags))
    assert through(step, cells) == [[f"r{number}", *rule(cell)] for number, cell in enumerate(cells)]


@given(
    COLUMNS,
    st.sampled_from(["_", ".", "__", "[:space:]"]),
    st.integers(-4, 4),
    st.none() | st.integers(-4, 4),
    st.booleans(),
)
def test_segment(cells, separator, start, end, ignore_unsplittable):
    def rule(cell):
        segments = cell.split() if separator == "[:space:]" else cell.split(separator)
        if ignore_unsplittable and len(segments) < 2:
            return ""
        low, high = (at + len(segments) if at < 0 else at for at in (start, start if end is None else end))
        taken = [segment for at, segment in enumerate(segments) if low <= at <= high]
        return (" " if separator == "[:space:]" else separator).join(taken).strip()

    step = Segment(
        field="v", separator=separator, into="s", from_=start, to=end, ignore_unsplittable=ignore_unsplittable
    )
    assert through(step, cells) == [[f"r{number}", cell, rule(cell)] for number, cell in enumerate(cells)]


@given(COLUMNS, st.sampled_from(["a", "é", "_", '"', ";"]), st.booleans(), st.booleans(), st.sampled_from([None, "v"]))
def test_skipuntil_keeping_the_header(cells, prefix, yield_match, strict, fieldname):
    rows = [[f"r{number}", cell] for number, cell in enumerate(cells)]
    match = next((at for at, cell in enumerate(cells) if cell.lstrip().startswith(prefix)), None)
    step = SkipUntil(prefix=prefix, fieldname=fieldname, yield_match=yield_match, keep_header=True, strict=strict)
    if match is None and strict:
        assert failure([step], csv_of([["n", "v"], *rows])).status == 1
    else:
        assert through(step, cells) == (rows if match is None else rows[match + (not yield_match) :])


@given(st.lists(st.lists(CELLS, max_size=4), max_size=4), st.integers(0, 2), COLUMNS, st.booleans())
def test_skipuntil_finds_the_header_below_any_titles(titles, blanks, cells, yield_match):
    table = [["Day", "v"], *([f"r{number}", cell] for number, cell in enumerate(cells))]
    marker = [] if yield_match else [["Report Fields"], *[[]] * blanks]
    step = SkipUntil(prefix="Day" if yield_match else "Report F", yield_match=yield_match)
    assert rows_of(run([step], csv_of([*titles, *marker, *table]))) == table


@given(COLUMNS, st.sampled_from([";", "__", "|", "."]), st.booleans())
def test_unnest(cells, delimiter, trim):
    def rule(cell):
        pieces = [piece.strip() if trim else piece for piece in cell.split(delimiter)]
        return [piece for piece in pieces if piece] or [""]

    expected = [[f"r{at}", piece, str(len(rule(cell)))] for at, cell in enumerate(cells) for piece in rule(cell)]
    assert through(Unnest(field="v", delimiter=delimiter, count="k", trim=trim), cells) == expected


AMOUNTS = st.builds(
    lambda units, places: Decimal(units).scaleb(-places),
    st.integers(-(10**17), 10**17) | st.integers(-500, 500),
    st.integers(0, 18),
)


@given(st.lists(st.tuples(AMOUNTS, st.integers(1, 9)), min_size=1, max_size=6), st.integers(0, 4))
def test_shares_add_up_exactly_and_earlier_rows_get_the_leftover(rows, decimals):
    text = csv_of(
        [["n", "k", "Cost"], *([at, ";".join("x" * size), f"{amount:f}"] for at, (amount, size) in enumerate(rows))]
    )
    written = rows_of(run([Unnest(field="k", delimiter=";", share="Cost", decimals=decimals)], text))[1:]
    for at, (amount, size) in enumerate(rows):
        shares = [Decimal(cost) for number, _, cost in written if number == str(at)]
        places = max(decimals, -amount.as_tuple().exponent)
        each, leftover = divmod(int(abs(amount).scaleb(places)), size)
        assert shares == [Decimal(each + (row < leftover)).scaleb(-places).copy_sign(amount) for row in range(size)]
        assert sum(shares) == amount


@pytest.mark.parametrize(
    ("cell", "shares"),
    [
        ("1,000", ["334", "333", "333"]),
        ("1.000", ["0.334", "0.333", "0.333"]),
        ("€1.50", ["0.5"] * 3),
        ("10%", ["0.04", "0.03", "0.03"]),
    ],
)
def test_a_cells_own_places_are_those_after_its_decimal_mark(cell, shares):
    output = run([Unnest(field="k", delimiter=";", share="v", decimals=0)], csv_of([["k", "v"], ["a;b;c", cell]]))
    assert [row[1] for row in rows_of(output)[1:]] == shares
