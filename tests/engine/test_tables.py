"""Subtables, sources, includes and parameters, and the counts in the summary."""

import pytest
from support import column, failure, run, run_in

COSTS = "k,Cost\na,1\nb,5\na,2\n"


def test_rows_are_counted_once_however_often_a_table_is_used(tmp_path):
    steps = """
        - select: {where: Cost > 1}
        - aggregate: {key: k, formulas: {All: sum(Cost)}, subtable: totals}
        - join: {table: totals, key: k}
        - append: {tables: [main]}
    """
    _, summary = run_in(tmp_path, steps, COSTS)
    assert [(step.rows_in, step.rows_out) for step in summary.steps] == [(3, 2), (2, 2), (2, 2), (2, 4)]
    assert (summary.rows_in, summary.rows_out) == (3, 4)


def test_a_subtable_that_goes_nowhere_is_still_checked():
    assert failure("- check: {condition: Cost < 5, subtable: unused}", COSTS).place["line"] == 3


def test_head_still_checks_the_rows_that_it_drops():
    assert (
        failure("- convertnumbers: {fields: v}\n- head: {n: 1}", "k,v\n" + "a,1\n" * 200_000 + "b,x\n").place["line"]
        == 200_002
    )


def test_the_first_fault_of_the_first_faulty_step_is_the_one_given():
    rows = ["a,1,1\n"] * 200_000
    rows[5], rows[90_000], rows[190_000] = "a,1,early\n", "a,first,1\n", "a,second,1\n"
    error = failure("- convertnumbers: {fields: v}\n- convertnumbers: {fields: w}", "k,v,w\n" + "".join(rows))
    assert (error.place["value"], error.place["line"], error.place["recipe_line"]) == ("first", 90_002, 2)


def test_a_disabled_step_does_nothing():
    assert run("- head: {n: 1, disabled: true}", COSTS) == COSTS


def test_sheets_name_known_tables():
    assert "nope" in failure("steps: []\noutput: {sheets: {A: nope}}", COSTS).cause


def test_an_included_recipe_has_its_own_subtables_params_and_folder(tmp_path):
    (tmp_path / "parts").mkdir()
    files = {
        "parts/tag.yaml": "params: {tag: x}\nsteps:\n  - head: {n: 1, subtable: mine}\n"
        "  - join: {file: k.csv, key: k}\n"
        '  - addfield: {field: Tag, value: "${tag}"}',
        "parts/k.csv": "k,Owner\na,Ann\n",
    }
    steps = (
        "- head: {n: 0, subtable: mine}\n- include: {recipe: parts/tag.yaml, set: {tag: y}}\n- append: {tables: mine}"
    )
    output, summary = run_in(tmp_path, steps, COSTS, files=files)
    assert output == "k,Cost,Owner,Tag\na,1,Ann,y\nb,5,,y\na,2,Ann,y\n"
    assert summary.steps[3].label == "step 2 (join) in step 2 (include)"


def test_include_loops_and_explosions_are_refused():
    assert (
        "includes itself"
        in failure("- include: {recipe: a.yaml}", COSTS, files={"a.yaml": "steps: [include: {recipe: a.yaml}]"}).cause
    )
    files = {f"{n}.yaml": "steps:\n" + f"  - include: {{recipe: {n + 1}.yaml}}\n" * 20 for n in range(8)}
    assert "1,000 steps" in str(failure("- include: {recipe: 0.yaml}", COSTS, files=files | {"8.yaml": "steps: []"}))


SOURCES = """
    sources:
      plan: {file: plan.txt, input: {delimiter: "|"}, steps: [rename: {fields: {key: k}}]}
      one: {match: IN1.*, steps: [join: {table: plan, key: k}]}
      two: {match: "in2*", steps: [skipuntil: {prefix: Start}]}
"""


def test_sources():
    output = run(SOURCES, "k,Cost\na,1\n", "x,y\nStart\nK,cost\nb,2\n", files={"plan.txt": "key|Owner\na|Ann\n"})
    assert output == "k,Cost,Owner,Source\na,1,Ann,one\nb,2,,two\n"


def test_an_input_of_no_source_is_an_error():
    assert "in3.csv" in failure(SOURCES, COSTS, COSTS, COSTS, files={"plan.txt": "key|Owner\na|Ann\n"}).cause


def test_leading_steps_apply_to_each_file():
    steps = "- skipuntil: {prefix: Shop, yield_match: true}\n- stopat: {prefix: End}\n- mergeheader: {fillright: true}"
    file = "Title\nShop,Mar,\nname,Cost,Clicks\n{},1,2\nEnd\nx,y,z,too,wide\n"
    assert run(steps, file.format("a"), file.format("b")) == "Shop name,Mar Cost,Mar Clicks\na,1,2\nb,1,2\n"


@pytest.mark.parametrize("given", ["' or True or '", "1) + (2", "{Cost}", "007", "${other}", "a\nb"])
def test_a_parameter_is_never_code(given):
    recipe = """
        params: {p: x}
        steps:
          - addfield: {field: bare, formula: "${p}"}
          - addfield: {field: quoted, formula: "'${p}'"}
          - addfield: {field: text, value: "${p} $${p}"}
    """
    output = run(recipe, "k\na\n", params={"p": given})
    assert [column(output, name)[0] for name in ("bare", "quoted", "text")] == [given, given, given + " ${p}"]


def test_parameters_are_typed_after_they_are_filled():
    assert run('params: {n: 2}\nsteps: [head: {n: "${n}"}]', COSTS, params={"n": 1}) == "k,Cost\na,1\n"
    assert "since" in failure("params: {since: 1}\nsteps: []", COSTS, params={"snice": 2}).fix
