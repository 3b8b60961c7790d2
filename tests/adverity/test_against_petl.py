"""petl is the reference for the instructions that it has, and Python for expressions."""

import re

import petl
import pytest

ADS = [
    ["Campaign", "Group", "Clicks", "Cost", "Day"],
    ["Q2_ Spring", "media", "18", "2.5", "03/01/2026"],
    ["Q1_Sale", "media|social", "7", "10.25", "01/02/2026"],
    ["Q2_ Spring", "", "9", "0.5", "25/12/2025"],
    ["Q1_Sale", "a||b", "7", "4.75", "01/02/2026"],
    ["Q3_no", "no", "0", "1.5", "03/01/2026"],
    ["Q2_ Spring", "", "100", "3.5", "03/01/2026"],
    ["Q1_Sale", "0", "7", "4.75", "01/02/2026"],
]
PLAN = [["Group", "Owner"], ["media", "Ann"], ["", "Nobody"], ["media", "Tom"], ["print", "Eve"]]
NUMBERS = ["convertnumbers", {}]


def cells(table):
    return [["" if cell is None else re.sub(r"\.0$", "", str(cell)) for cell in row] for row in table]


def in_python(text):
    return eval("lambda row: " + re.sub(r"\{(\w+)\}", r"row['\1']", text), {"re": re})


SAME_KEYS = [
    ("addfield", {"field": "N", "value": "${x} $${y}"}),
    ("addfield", {"field": "N", "value": True, "index": 0}),
    ("addfield", {"field": "N", "value": "007", "index": -1}),
    ("addrownumbers", {}),
    ("addrownumbers", {"start": 0, "step": -2, "field": "n"}),
    ("movefield", {"field": "Day", "index": 1}),
    ("movefield", {"field": "Campaign", "index": -1}),
    ("split", {"field": "Campaign", "pattern": "_", "newfields": ["a", "b"]}),
    ("capture", {"field": "Campaign", "pattern": r"q(\d)_(.*)", "newfields": ["a", "Campaign"], "flags": 2}),
    ("capture", {"field": "Group", "pattern": r"(\w+)\|(\w+)", "newfields": ["a", "b"], "fill": ["-", None]}),
    ("capture", {"field": "Day", "pattern": r"(\d{4})", "newfields": ["Year"], "include_original": True}),
    ("splitdown", {"field": "Group", "pattern": r"\|"}),
    ("splitdown", {"field": "Campaign", "pattern": r"[_p]"}),
    ("sub", {"field": "Campaign", "pattern": r"q(\d)", "repl": r"${\1}", "flags": 2}),
    ("sub", {"field": "Group", "pattern": "^$", "repl": "none"}),
    ("replace", {"field": "Group", "a": "media", "b": "paid"}),
    ("replace", {"field": "Group", "a": "", "b": "none", "where": "{Clicks} == '9'"}),
    ("update", {"field": "Group", "value": "it's", "where": "{Group}"}),
    ("melt", {"key": ["Campaign", "Day"]}),
    ("melt", {"key": "Day", "variables": ["Cost", "Clicks"], "variablefield": "m", "valuefield": "v"}),
    ("head", {}),
    ("head", {"n": 0}),
    ("tail", {"n": 2}),
    ("sort", {"key": "Clicks"}),
    ("sort", {"key": ["Group", "Day"], "reverse": True}),
    ("selecteq", {"field": "Group", "value": ""}),
    ("selecteq", {"field": "Clicks", "value": "7", "complement": True}),
    ("selectne", {"field": "Group", "value": "media"}),
    ("selectin", {"field": "Group", "value": ["media", ""]}),
    ("selectnotin", {"field": "Group", "value": ["media", "0"]}),
    ("selectcontains", {"field": "Group", "value": "|"}),
    ("selecttrue", {"field": "Group"}),
    ("selectfalse", {"field": "Group", "complement": True}),
]
AFTER_CONVERTING = [
    *((f"select{how}", {"field": "Clicks", "value": 9}) for how in ("eq", "ne", "gt", "ge", "lt", "le")),
    *(
        (f"selectrange{how}", {"field": "Clicks", "minv": 7, "maxv": 18})
        for how in ("open", "openleft", "openright", "closed")
    ),
    ("selectin", {"field": "Clicks", "value": [7.0, 100]}),
    ("selecttrue", {"field": "Group"}),
    ("sort", {"key": "Clicks", "reverse": True}),
]
GROUPED = [
    ("distinct", {"key": "Group"}),
    ("distinct", {"key": ["Campaign", "Day"], "count": "n"}),
    ("unique", {"key": "Group"}),
    ("duplicates", {"key": "Clicks"}),
    ("conflicts", {"key": "Campaign", "missing": ""}),
    ("conflicts", {"key": "Campaign", "missing": "", "include": ["Day", "Group"]}),
    ("conflicts", {"key": "Campaign", "missing": "", "exclude": ["Group", "Clicks", "Day"]}),
    ("conflicts", {"key": "Campaign", "missing": "10.25", "include": "Cost"}),
]


@pytest.mark.parametrize(("name", "options"), SAME_KEYS)
def test_petl_gives_the_same_table(run, name, options):
    assert run([[name, options]], ADS) == cells(getattr(petl, name)(ADS, **options))


@pytest.mark.parametrize(("name", "options"), AFTER_CONVERTING)
def test_after_converting_numbers(run, name, options):
    assert run([NUMBERS, [name, options]], ADS) == cells(getattr(petl, name)(petl.convertnumbers(ADS), **options))


@pytest.mark.parametrize(("name", "options"), GROUPED)
def test_rows_are_in_petl_order_where_a_later_instruction_can_tell(run, name, options):
    expected = getattr(petl, name)(ADS, **options)
    assert run([[name, options], ["addrownumbers", {}]], ADS) == cells(petl.addrownumbers(expected))
    assert sorted(run([[name, options]], ADS)) == sorted(cells(expected))


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("cut", {"fields": ["Day", 0]}, petl.cut(ADS, "Day", 0)),
        ("cutout", {"fields": "Day"}, petl.cutout(ADS, "Day")),
        ("rename", {"spec": {"Day": "Cost", "Cost": "Day"}}, petl.rename(ADS, {"Day": "Cost", "Cost": "Day"})),
        ("rename", {"spec": [["Gone", "Here"]]}, ADS),
        ("filldown", {"fields": ["Group"]}, petl.filldown(ADS, "Group", missing="")),
        ("search", {"field": "Group", "pattern": "^M", "flags": 2}, petl.search(ADS, "Group", "^M", flags=re.I)),
        ("searchcomplement", {"field": "Group", "pattern": "a"}, petl.searchcomplement(ADS, "Group", "a")),
        ("selectnone", {"field": "Group"}, petl.selecteq(ADS, "Group", "")),
        ("selectnotnone", {"field": "Group"}, petl.selectne(ADS, "Group", "")),
        ("select", {"where": "{Group} and not {Clicks} == '7'"}, petl.select(ADS, "{Group} and not {Clicks} == '7'")),
        ("append", {"streams": ["plan"]}, petl.cat(ADS, PLAN)),
    ],
)
def test_what_petl_takes_by_position(run, name, options, expected):
    assert run([[name, options]], ADS, {"plan.csv": PLAN}) == cells(expected)


@pytest.mark.parametrize("how", ["", "left", "right", "outer", "anti"])
@pytest.mark.parametrize("keys", [{}, {"key": "Group"}, {"lkey": "Group", "rkey": "Group"}])
def test_joins(run, how, keys):
    keys = keys | ({} if how == "anti" else {"rprefix": "plan "})
    header, *expected = cells(getattr(petl, f"{how}join")(ADS, PLAN, **keys))
    for script in (["join", {"How": how.title(), "Stream": "plan", **keys}], [f"{how}join", {"right": "plan", **keys}]):
        found, *rows = run([script], ADS, {"plan.csv": PLAN})
        assert (found, sorted(rows)) == (header, sorted(expected))


def test_aggregate(run):
    numbers = petl.convertnumbers(ADS)
    several = {"aggregation": {"Cost": ["Cost", "sum"], "n": "len", "top": ["Clicks", "max"]}}
    expected = petl.aggregate(numbers, "Campaign", {"Cost": ("Cost", sum), "n": len, "top": ("Clicks", max)})
    assert run([NUMBERS, ["aggregate", {"key": "Campaign", **several}], ["head", {}]], ADS) == cells(expected)
    one = ["aggregate", {"key": "Day", "aggregation": "sum", "value": "Clicks"}]
    assert run([NUMBERS, one, ["head", {}]], ADS) == cells(petl.aggregate(numbers, "Day", sum, "Clicks"))


@pytest.mark.parametrize("errorvalue", [None, "n/a"])
def test_fieldmap_reads_every_source_before_it_renames(run, errorvalue):
    mapping = {"Cost": "Clicks", "Clicks": "Cost", "Again": "Cost", "Day": "Day", "Both": "{Cost} + {Clicks}"}
    mapping |= {"Inverse": "63 // int({Clicks})", "Code": "int({Group})", "First": 0}
    functions = {name: in_python(source) for name, source in mapping.items() if "{" in str(source)}
    expected = cells(petl.fieldmap(ADS, mapping | functions, failonerror=False, errorvalue=errorvalue))
    assert run([["fieldmap", {"mappings": mapping, "errorvalue": errorvalue}]], ADS) == expected
    labelled = [{"Output field": name, "Input field": source} for name, source in mapping.items()]
    assert run([["fieldmap", {"Mapping": labelled, "Error value": errorvalue}]], ADS) == expected


ON_TEXT = [
    "{Clicks} + {Cost}",
    "{Clicks} + {Cost} + '-' + {Group}",
    "{Clicks}[0] + {Cost}.strip()",
    "float({Clicks}) + float({Cost})",
    "{Group} or {Clicks}",
    "{Group} and {Clicks}",
    "'yes' if {Group} else 'no'",
    "not {Clicks}",
    "bool({Group})",
    "{Clicks} == '7' or {Group}.startswith(('m', 'n'))",
    "str({Clicks} in ['7', '9']) + '!'",
    "'-'.join({Campaign}.split('_')[::][1:]).upper()",
    "max([len({Group}), 3]) * 2",
    "'x' if re.match('sale|q2', {Campaign}, re.I) else None",
    "re.fullmatch('media', {Group}) is None",
    r"re.search(r'(\d)_', {Campaign}).group(1) + re.sub('/', '', {Day})",
    "'$' + {Cost}",
]
ON_NUMBERS = ["{Clicks} + {Cost}", "{Campaign} + {Day}", "{Clicks} or 5", "{Clicks} + 1", "str({Clicks}) + {Day}"]


@pytest.mark.parametrize(("text", "convert"), [*((e, False) for e in ON_TEXT), *((e, True) for e in ON_NUMBERS)])
def test_an_expression_gives_what_python_gives(run, text, convert):
    expected = petl.addfield(petl.convertnumbers(ADS) if convert else ADS, "N", in_python(text))
    assert run([NUMBERS] * convert + [["addfieldx", {"field": "N", "expression": text}]], ADS) == cells(expected)
