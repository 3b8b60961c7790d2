"""Edits change what they must in a recipe's text, and nothing else."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rowmill.errors import RecipeError
from rowmill.recipe.editing import arrange_steps, recipe_data, set_value

BLOCK = """\
# About the recipe
params: {since: 2026-01-01}

steps:
  # Names first
  - splitfield:
      field: Campaign   # as exported
      pattern: '#'
      newfields:
        - Quarter  # Q1 to Q4
        - no
      # trim: false

  # - head: {n: 5}

  # Then lists
  - unnest: {field: Buys, delimiter: ";", decimals: 02}  # shared later
  - distinct
  - map:
      field: Code
      mapping: {007: 1.10,  # the odd one
                008: b}
      note: |
        Two lines,
        # and no comment
output:
  excel: true  # for Ann
# The end
"""
FLUSH = "steps:\n- head:  # top\n    n: 1\n-\n  skip: {n: 2}\n- sort: {key: [a, b]}  # last"
FLOW = "# One line\nsteps: [{head: {n: 1}}, {skip: {n: 2}}]  # all\n"
COMMENTS = ["About the", "Names first", "as exported", "Q1 to Q4", "trim: false", "- head", "Then lists"]
COMMENTS += ["shared later", "the odd one", "for Ann", "The end"]


@pytest.mark.parametrize(
    ("path", "value", "old", "new"),
    [
        (("steps", 0, "splitfield", "field"), "Ad", "field: Campaign ", "field: Ad "),
        (("steps", 0, "splitfield", "newfields"), ["Q", "no"], "- Quarter", "- Q"),
        (("steps", 0, "splitfield", "newfields"), ["Quarter", "no", "ID"], "- no\n", "- no\n        - ID\n"),
        (("steps", 0, "splitfield", "maxsplit"), 2, "- no\n", "- no\n      maxsplit: 2\n"),
        (("steps", 0, "splitfield", "field"), None, "field: Campaign   # as", "# as"),
        (("steps", 1, "unnest", "share"), ["Cost"], "02}", "02, share: [Cost]}"),
        (("steps", 1, "unnest", "delimiter"), None, ' delimiter: ";",', ""),
        (("steps", 2, "distinct", "keep"), "last", "- distinct", "- distinct: {keep: last}"),
        (("steps", 3, "map", "mapping"), {"007": "1.10", "x": "b"}, "008: b", "x: b"),
        (("input", "header"), 3, "01}\n", "01}\ninput: {header: 3}\n"),
        (("output", "excel"), None, "output:\n  excel: true  # for Ann", "# for Ann"),
    ],
)
def test_an_edit_touches_only_its_own_place(path, value, old, new):
    assert set_value(BLOCK, path, value) == BLOCK.replace(old, new)


def test_a_step_takes_its_comments_along():
    assert arrange_steps(FLUSH, [2, {"head": {}}, 0]) == (
        "steps:\n- sort: {key: [a, b]}  # last\n- head: {}\n- head:  # top\n    n: 1"
    )
    without = arrange_steps(BLOCK, [0, 2, 3])
    assert [comment for comment in COMMENTS if f"# {comment}" not in without] == ["Then lists", "shared later"]


def test_steps_that_are_alike_keep_their_own_comments():
    assert arrange_steps("steps:\n  - head  # a\n  - head  # b\n", [1]) == "steps:\n  - head  # b\n"
    assert arrange_steps("steps:\n  - head  # a\n  - head  # b\n", [1, 0]) == "steps:\n  - head  # b\n  - head  # a\n"


@pytest.mark.parametrize("text", ["", "# Soon\n", "steps:\n", "steps: []\n", "# Soon\nsteps:  # none\n", "input: {}"])
def test_a_first_step_gets_a_line_of_its_own(text):
    result = arrange_steps(text, [{"head": {"n": 1}}])
    assert "\n  - head: {n: 1}" in result
    assert result.count("#") == text.count("#")


def test_an_alias_is_not_changed_behind_the_users_back():
    text = "steps:\n  - head: &top {n: 1}  # shared\n  - skip: *top\n  - head: {n: 3}\n"
    assert set_value(text, ("steps", 2, "head", "n"), 4) == text.replace("3", "4")
    with pytest.raises(RecipeError, match="alias"):
        set_value(text, ("steps", 0, "head", "n"), 2)


words = st.text("ab 0:#,'\"{[\\\n-é", max_size=4)
values = st.none() | words | st.lists(words, min_size=1, max_size=3) | st.dictionaries(words, words, max_size=3)
keys = st.sampled_from(["field", "pattern", "newfields", "mapping", "note", "n", "key"])


@given(st.sampled_from([BLOCK, FLUSH, FLOW]), st.data())
def test_any_run_of_edits_gives_the_wanted_data_and_keeps_every_comment(original, data):
    text, steps = original, recipe_data(original)["steps"]
    for _ in range(4):
        if data.draw(st.booleans()):
            order = data.draw(st.permutations([*range(len(steps)), {"head": {"n": "9"}}]))
            text, steps = arrange_steps(text, order), [steps[at] if isinstance(at, int) else at for at in order]
        else:
            at, key, value = data.draw(st.integers(0, len(steps) - 1)), data.draw(keys), data.draw(values)
            ((name, settings),) = ({steps[at]: {}} if isinstance(steps[at], str) else steps[at]).items()
            text = set_value(text, ("steps", at, name, key), value)
            steps[at] = {name: {own: item for own, item in (settings | {key: value}).items() if item is not None}}
        assert recipe_data(text)["steps"] == steps
    for comment in [*COMMENTS, "top", "last", "One line", "all"]:
        assert text.count(f"# {comment}") == original.count(f"# {comment}")
