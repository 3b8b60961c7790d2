import pytest
from support import ROOT, recipe_of, run

import rowmill


def fault(text):
    with pytest.raises(rowmill.RecipeError) as caught:
        rowmill.Recipe.from_text(text)
    return caught.value


def test_format_version_1_opens_whole():
    text = (ROOT / "tests/recipe/version1.yaml").read_text()
    report = "Report Fields\nDay;Campaign;Buy;Cost\n2026-03-05;Q1_Big sale;a|b;0,05\n2025-01-01;Q1_x;a;1\n"
    for recipe in (text, recipe_of(text).to_yaml()):
        assert run(recipe, report, files={"plan.csv": "ID,Owner\na,Ann\n"}).replace("\t", ",") == (
            "Day,Buy,Buys,Cost,File,Source,Quarter,Theme,Word,Owner\n"
            "2026-03-05,a,2,0.03,in1.csv,ads,Q1,Big sale,sale,Ann\n"
            "2026-03-05,b,2,0.02,in1.csv,ads,Q1,Big sale,sale,\n"
        )


@pytest.mark.parametrize("value", ["007", "no", "1.10", "2026-03-05", "1e3", "null", "~", "0x10", "12:30", "=", "é ü"])
def test_values_are_text_and_stay_so_when_saved(value):
    recipe = recipe_of(f"- addfield:\n    field: x\n    value: {value}\n    subtable: null")
    assert (recipe.steps[0].value, recipe.steps[0].subtable) == (value, None)
    assert recipe_of(recipe.to_yaml()).steps == recipe.steps


@pytest.mark.parametrize(
    "step",
    [
        "addfield: {field: x, formula: {Cost} / 2}",
        "addfield:\n      field: x\n      formula: {Cost} / 2",
        "addfield:\n      field: x\n      formula: {Cost}",
        "addfield: {field: x, formula: round(Cost, 2)}",
        "addfield: {field: x, value: ${name}}",
        "segment: {field: x, into: y, separator: [:space:]}",
        "merge: {fields: [a, b], into: y, separator: ,}",
        "merge: {fields: [a, b], separator: ,, into: y}",
        "merge: {fields: [a, b], into: y, separator: |}",
        "merge:\n      fields: [a, b]\n      into: y\n      separator: |",
        "merge:\n      fields: [a, b]\n      into: y\n      separator: ,",
        "merge:\n      fields: [a, b]\n      into: y\n      separator: #",
        "merge:\n      fields: [a, b]\n      into: y\n      separator: &",
        "merge:\n      fields: [a, b]\n      into: y\n      separator: -",
        "addfield:\n      field: x\n      value: &more",
        "addfield: {field: x, value: !!python/name:os.system ''}",
        'capture: {field: x, pattern: "\\d", newfields: y}',
    ],
)
def test_what_yaml_would_misread_gets_a_hint_to_quote(step):
    error = fault(f"steps:\n  - {step}\n")
    assert "quotes" in error.fix
    assert error.place["recipe_line"] >= 2


def test_every_fault_is_given_at_once_with_its_line():
    error = fault("imput: {}\nsteps:\n  - unest: {}\n  - head:\n      n: many\n  - unnest: {field: a, delimeter: _}\n")
    assert [(each.place["recipe_line"], each.fix) for each in error.faults] == [
        (1, 'Did you mean "input"?'),
        (3, 'Did you mean "unnest"?'),
        (5, "Write a whole number."),
        (6, 'Did you mean "delimiter"?'),
    ]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "empty"),
        ("Campaign,Cost\na,1\n", "steps"),
        ("version: 2\nsteps: []", "Upgrade"),
        ("steps:\n  - head: {n: 1, n: 2}", "twice"),
        ("steps:\n  - head:\n    n: 1", "indent"),
        ("steps: " + "[" * 5000, "deep"),
        ("steps: &a [*a]", "levels"),
        ("a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12)), "aliases"),
    ],
)
def test_refusals(text, said):
    assert said in str(fault(text))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_recipe_saved_by_notepad(encoding, tmp_path):
    (tmp_path / "r.yaml").write_bytes("steps:\r\n  - cut: {fields: Größe}\r\n".encode(encoding))
    assert rowmill.load(tmp_path / "r.yaml").steps == [rowmill.Cut(fields=["Größe"])]


def test_steps_are_frozen_and_checked_in_python_too():
    with pytest.raises(AttributeError):
        rowmill.Head(n=1).n = 2
    with pytest.raises(rowmill.RecipeError, match="0 or more"):
        rowmill.Head(n=-1)
