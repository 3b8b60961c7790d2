"""Everything that is made from a declaration: example, schema, flags and reference."""

import jsonschema
import pytest
from ruamel.yaml import YAML
from support import ROOT, rows_of, run

import rowmill
from rowmill.cli.main import run_command
from rowmill.recipe.schema import recipe_schema
from rowmill.reference import example_recipe, example_text, generated_files
from rowmill.steps import catalogue

EXAMPLES = [
    pytest.param(kind, example, id=f"{name}-{at}")
    for name, kind in catalogue().items()
    for at, example in enumerate(kind.examples)
]
VALIDATOR = jsonschema.Draft202012Validator(recipe_schema())


@pytest.mark.parametrize(("kind", "example"), EXAMPLES)
def test_example_gives_what_it_shows(kind, example):
    output = run(example_recipe(kind, example), example_text(example.before), files=example.files)
    assert rows_of(output) == rows_of(example_text(example.after))


@pytest.mark.parametrize(("kind", "example"), EXAMPLES)
def test_example_survives_saving_and_fits_the_schema(kind, example, tmp_path):
    for name, text in example.files.items():
        (tmp_path / name).write_text(text)
    recipe = rowmill.Recipe.from_text(example_recipe(kind, example), tmp_path / "recipe.yaml")
    assert rowmill.Recipe.from_text(recipe.to_yaml(), tmp_path / "recipe.yaml").steps == recipe.steps
    VALIDATOR.validate(YAML(typ="safe").load(example_recipe(kind, example)))


@pytest.mark.parametrize("name", catalogue())
def test_step_is_described_and_is_a_filter(name, capsys):
    kind = catalogue()[name]
    assert kind.examples
    assert getattr(rowmill, kind.__name__) is kind
    assert run_command(["steps", name]) == 0
    explained = capsys.readouterr().out
    assert run_command([name, *["--condition="] * (name == "check"), "--help"]) == 0
    flags = capsys.readouterr().out
    for param in kind.params.values():
        if param.required:
            assert param.name in explained
            assert f"--{param.name}" in flags


@pytest.mark.parametrize(
    "step", [{"unnest": {"field": "a"}}, {"unnest": {"field": "a", "delimiter": ";", "x": 1}}, {"nope": {}}]
)
def test_schema_refuses_faulty_steps(step):
    assert not VALIDATOR.is_valid({"steps": [step]})


@pytest.mark.parametrize("path", generated_files())
def test_generated_file_is_current(path):
    assert (ROOT / path).read_text(encoding="utf-8") == generated_files()[path], "Run: python -m rowmill.reference"
