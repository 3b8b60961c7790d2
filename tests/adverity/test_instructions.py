"""What petl has no counterpart for: the vendor's own instructions, subtables, and what stays text."""

import json

import pytest

import rowmill
from rowmill.errors import DataError, RecipeError

SHOPS = [["Shop", "a", "b"], ["Leeds", "1", "2"], ["york", "30", "4.50"]]
PLUS = ["addfieldx", {"Field Name": "c", "expression": "{a} + {b}"}]


def last_column(rows):
    return [row[-1] for row in rows[1:]]


def test_json_numbers_keep_their_text(run):
    script = '[["addfield", {"field": "x", "value": 1.10}], ["addfield", {"field": "y", "value": 123456789012345678}],'
    script += '["selecteq", {"field": "b", "value": 4.50}]]'
    assert run(script, SHOPS)[1:] == [["york", "30", "4.50", "1.10", "123456789012345678"]]


def test_the_api_s_wrapper_and_form_labels(run):
    options = {"Field Name": "x", "FIELD_VALUE": "v", "Field Index": "0", "Subtable": None, "_comment": None}
    script = {"id": 4, "tags": [["a"]], "instructions": [["addfield", options]]}
    assert run(script, SHOPS)[1] == ["v", "Leeds", "1", "2"]


@pytest.mark.parametrize("text", ["'${a}'", "'$${a}'", "'${' + 'a}'", "csv['${p}']", "'{a}\\n\"'"])
def test_placeholders_are_text(run, text):
    rows = [["${p}", "a"], ["${q}", "1"]]
    script = [["addfieldx", {"field": "${n}", "expression": text, "_comment": "${why}"}]]
    assert run(script, rows) == [[*rows[0], "${n}"], [*rows[1], eval(text, {"csv": {"${p}": "${q}"}})]]


@pytest.mark.parametrize(
    "before",
    [
        [["convertnumbers", {"fields": ["a", "b"]}]],
        [["convertnumbers", {"fields": ["A", "B"], "strict": True}]],
        [["convertx", {"field": name, "expression": f"float({{{name}}})"}] for name in "ab"],
        [["convertnumbers", {"fields": ["a", "b"]}], ["rename", {"spec": {"a": "b", "b": "a"}}]],
        [["convertnumbers", {}], ["fieldmap", {"mapping": {"b": "a", "a": "b"}}]],
        [["aggregate", {"key": "Shop", "aggregation": [["a", "a", "sum"], ["b", "b", "mean"]]}]],
    ],
)
def test_plus_adds_converted_columns(run, before):
    assert last_column(run([*before, PLUS], SHOPS)) == ["3", "34.5"]


def test_converting_a_subtable_leaves_the_main_table_text(run):
    script = [
        ["convertnumbers", {"fields": ["a", "b"], "subtable": "main"}],
        ["addfieldx", {**PLUS[1], "subtable": "main"}],
        PLUS,
        ["append", {"Subtables": ["main"], "Errors": "strict", "Meltdown": False, "Include tags": []}],
    ]
    assert last_column(run(script, SHOPS)) == ["12", "304.50", "3", "34.5"]


def test_a_join_brings_converted_columns(run):
    script = [
        ["aggregate", {"key": "Shop", "aggregation": {"x": ["a", "sum"], "y": ["b", "sum"]}, "subtable": "sums"}],
        ["join", {"how": "left", "right": "sums", "key": "Shop", "rprefix": "All "}],
        ["addfieldx", {"field": "c", "expression": "{All x} + {All y}"}],
    ]
    assert last_column(run(script, SHOPS)) == ["3", "34.5"]


def test_only_strict_stops_at_what_is_no_number(run):
    rows = [["k", "v"], ["a", "1.50"], ["b", "pending"]]
    assert last_column(run([["convertnumbers", {"fields": "v"}]], rows)) == ["1.5", "pending"]
    with pytest.raises(DataError, match=r"(?s)instruction 1 \(convertnumbers\).*pending"):
        run([["convertnumbers", {"fields": "v", "strict": True}]], rows)


def test_strict_is_off_unless_set(run):
    assert run([["skipuntil", {"prefix": "Nowhere", "keep_header": True}]], SHOPS) == SHOPS
    with pytest.raises(DataError, match="Nowhere"):
        run([["skipuntil", {"Prefix": "Nowhere", "Keep Header": True, "Strict": True}]], SHOPS)


def test_pieces_are_not_trimmed(run):
    script = [["splitfield", {"field": "k", "pattern": "-", "newfields": ["a", "b"], "flags": 0, "maxsplit": 0}]]
    assert run(script, [["k", "n"], ["x - y", "1"]])[1] == ["1", "x ", " y"]


def test_dates(run):
    script = [
        ["convertdates", {"fields": ["d"], "fmt": "%d/%m/%Y"}],
        ["addfieldx", {"field": "w", "expression": "{d}.weekday() + {d}.year"}],
    ]
    assert run(script, [["d", "n"], ["02/03/2026", "1"]])[1] == ["2026-03-02", "1", "2026"]


def test_map_heeds_case_and_its_missing_setting(run):
    files = {"Regions.csv": [["Match", "Value"], ["Leeds", "North"], ["York", "Minster"]]}
    options = {"Source field": "Shop", "Field name": "Region", "Mapping": "Regions"}
    assert last_column(run([["map", options | {"Missing": "ignore"}]], SHOPS, files)) == ["North", ""]
    created = options | {"Missing": "create", "Alternative": "?"}
    assert last_column(run([["map", created]], SHOPS, files)) == ["North", "?"]
    with pytest.raises(DataError, match="york"):
        run([["map", options | {"Missing": "stop"}]], SHOPS, files)


@pytest.mark.parametrize("names", [["Shop", "b", "a"], ["Shop", "a"], ["Shop", "a", "b", "c"], ["shop", "a", "b"]])
def test_expectheader_wants_just_these_names_in_this_order(run, names):
    assert run([["expectheader", {"Fieldnames": SHOPS[0]}]], SHOPS) == SHOPS
    with pytest.raises(DataError, match="expectheader"):
        run([["expectheader", {"Fieldnames": names}]], SHOPS)


def test_extendmissing_and_reorder(run):
    script = [["extendmissing", {"fields": ["c", "a"]}], ["reorder", {"fields": ["b"]}]]
    assert run(script, SHOPS)[:2] == [["b", "Shop", "a", "c"], ["2", "Leeds", "1", ""]]


def test_mergeheader(run):
    rows = [["Shop", "May", "June"], ["name", "cost", ""], ["Leeds", "1", "2"]]
    script = [["mergeheader", {"Nrows": 1, "Fillright": True, "Joinchar": "_"}]]
    assert run(script, rows) == [["Shop_name", "May_cost", "June_cost"], rows[2]]


def test_recode_requires_its_columns(run):
    assert run([["recode", {"Fields": ["Shop"], "Charset": "UTF-8", "Fail on Error": True}]], SHOPS) == SHOPS
    with pytest.raises(RecipeError, match="Town"):
        run([["recode", {"Fields": ["Town"]}]], SHOPS)


def test_delta_keeps_the_rows_that_the_earlier_export_lacks(run):
    now = [["k", "v"], ["a", ""], ["b", "2"], ["c", "3"], ["c", "3"]]
    files = {"old.csv": [["v", "k"], ["", "a"], ["1", "b"]]}
    assert run([["delta", {}]], now, files, {"previous": "old.csv"})[1:] == now[2:]
    assert run([["delta", {"Distinct": True}]], now, files, {"previous": "old.csv"})[1:] == now[2:4]
    with pytest.raises(RecipeError, match=r"(?s)delta.*--set previous="):
        run([["delta", {}]], now)


def test_capture_stops_at_a_value_that_does_not_match(run):
    with pytest.raises(DataError, match=r"(?s)instruction 1 \(capture\).*york"):
        run([["capture", {"field": "Shop", "pattern": "([A-Z])", "newfields": ["x"]}]], SHOPS)


def test_split_by_key_writes_a_file_for_each_value(tmp_path):
    (tmp_path / "script.json").write_text(json.dumps([["split", {"Key": "Shop", "Tags": []}]]))
    (tmp_path / "in.csv").write_text("Shop,a\nLeeds,1\nYork,2\n")
    rowmill.load(tmp_path / "script.json").run(tmp_path / "in.csv", tmp_path / "out.csv")
    assert sorted(path.read_text() for path in tmp_path.glob("out*")) == ["Shop,a\nLeeds,1\n", "Shop,a\nYork,2\n"]
