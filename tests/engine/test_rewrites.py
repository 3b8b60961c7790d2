"""A rewrite may change how long a run takes, and nothing else."""

from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import csv_of, recipe_of

from rowmill import RowmillError
from rowmill.engine import rewrite
from rowmill.engine.job import Job
from rowmill.engine.run import run_job

STEPS = [
    "splitfield: {field: Name, pattern: _, newfields: [a, b], include_original: true}",
    r"capture: {field: Name, pattern: '(\d+)', newfields: digits}",
    "replace: {field: Name, find: '[aq]', with: z, regex: true}",
    "segment: {field: 0, separator: _, into: last, from: -1}",
    "unnest: {field: Keys, delimiter: ';', count: n}",
    "unnest: {field: Keys, delimiter: ';', share: Cost}",
    "select: {where: \"Keys != 'k1'\"}",
    "select: {where: Clicks > 1}",
    "convertdates: {fields: Day}",
    "convertnumbers: {fields: Cost}",
    "convertnumbers: {fields: Clicks, errors: empty}",
    "addfield: {field: Week, formula: \"startof(Day, 'week')\"}",
    "addfield: {field: Copy, formula: Cost}",
    "addfield: {field: Kind, value: 1.50, when: \"'1' in Name\"}",
    "map: {field: Keys, mapping: {k1: 2.5, /2/: two}}",
    "check: {condition: len(Name) > 3, action: flag}",
    "check: {condition: len(Keys) < 5, action: reject}",
    "check: {condition: \"Name != 'x'\"}",
    "rename: {fields: {Cost: Clicks, Clicks: Cost}}",
    "reorder: {fields: Keys}",
    "melt: {variables: [Name, Keys], valuefield: Name}",
    "sort: {key: -Name}",
    "distinct: {key: [Name, Day]}",
]
AGGREGATES = [
    "aggregate: {key: Name, sum: [Cost, Clicks], count: Rows}",
    "aggregate: {key: [Keys, Day], sum: Cost}",
    "aggregate: {key: -1, count: Rows, formulas: {CPC: sum(Cost) / sum(Clicks), All: count()}}",
    "aggregate: {sum: Clicks}",
    "aggregate: {key: Name, formulas: {Top: max(Cost), Mean: mean(Clicks)}}",
]
CELLS = [
    ["Q1_a_7", "Q2_b", "q1_a_7", "x", ""],
    ["k1", "k1;k2", "k2; k3;", ""],
    ["2026-03-05", "25/03/2026", "04/03/2026", ""],
    ["1.50", "2", "0.125", "1,234", "--", "", "3", "4", "-7.25", "10", "soon"],
    ["1", "2", "30", ""],
]
FILES = st.lists(st.lists(st.tuples(*map(st.sampled_from, CELLS)), max_size=12), min_size=1, max_size=2)


@pytest.fixture
def rewritten(monkeypatch):
    """Rewrite whatever the size, and list each time that it happens."""
    done, grouped = [], rewrite._grouped
    monkeypatch.setattr(rewrite, "FEWEST_ROWS", 0)
    monkeypatch.setattr(rewrite, "MOST_NEW_KEYS_A_ROW", 1)
    monkeypatch.setattr(rewrite, "_grouped", lambda *arguments: done.append(1) or grouped(*arguments))
    return done


def outcome(folder, recipe, inputs, rewrites):
    try:
        summary = run_job(Job(recipe, inputs, folder / "out.csv", folder / "rejects.csv", rewrites=rewrites))
    except RowmillError as error:
        assert "inside Polars" not in error.cause
        return str(error)
    return (folder / "out.csv").read_bytes(), (folder / "rejects.csv").read_bytes(), summary.steps, summary.rows_out


def test_random_recipes_give_the_same_bytes_counts_and_errors(rewritten):
    @settings(max_examples=300)
    @given(st.lists(st.sampled_from(STEPS), min_size=1, max_size=4, unique=True), st.sampled_from(AGGREGATES), FILES)
    def compare(steps, aggregate, files):
        recipe = recipe_of("".join(f"- {step}\n" for step in [*steps, aggregate]))
        with TemporaryDirectory() as name:
            inputs = [Path(name, f"{at}.csv") for at in range(len(files))]
            for path, rows in zip(inputs, files, strict=True):
                path.write_text(csv_of([["Name", "Keys", "Day", "Cost", "Clicks"], *rows]))
            assert outcome(Path(name), recipe, inputs, True) == outcome(Path(name), recipe, inputs, False)

    compare()
    assert len(rewritten) > 60


@pytest.mark.parametrize(("distinct", "expected"), [(50, True), (150_000, False)])
def test_a_large_file_is_rewritten_only_if_its_values_repeat(distinct, expected, tmp_path, monkeypatch):
    done, grouped = [], rewrite._grouped
    monkeypatch.setattr(rewrite, "FEWEST_ROWS", 100_000)
    monkeypatch.setattr(rewrite, "_grouped", lambda *arguments: done.append(1) or grouped(*arguments))
    (tmp_path / "in.csv").write_text("Name,Cost\n" + "".join(f"Q{n % 4}_{n % distinct},0.1\n" for n in range(150_000)))
    recipe = recipe_of("- segment: {field: Name, separator: _, into: Q}\n- aggregate: {key: Q, sum: Cost}")
    recipe.run(tmp_path / "in.csv", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "Q,Cost\n" + "".join(f"Q{n},3750\n" for n in range(4))
    assert bool(done) == expected
