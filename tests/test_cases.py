"""The contract's cases, through the command's own entry point."""

import textwrap
import tomllib

import pytest
from support import ROOT, rows_of

from rowmill.cli.main import run_command

EARLIER = b"earlier output\n"
CASES = [
    pytest.param(case, id=f"{path.stem}: {case['name']}")
    for path in sorted((ROOT / "tests/cases").glob("*.toml"))
    for case in tomllib.loads(path.read_text(encoding="utf-8"))["case"]
]


@pytest.mark.parametrize("case", CASES)
def test_case(case, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    recipe = case.get("recipe") or "steps:\n" + textwrap.indent(case.get("steps", "[]"), "  ")
    recipe_name, input_name = case.get("recipe_name", "recipe.yaml"), case.get("input_name", "in.csv")
    for name, text in {recipe_name: recipe, **case.get("files", {})}.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    text = case["input"].replace("\n", case.get("newline", "\n"))
    (tmp_path / input_name).write_bytes(text.encode(case.get("encoding", "utf-8")))
    (tmp_path / "out.csv").write_bytes(EARLIER)

    status = run_command(["run", recipe_name, input_name, *case.get("args", []), "-o", "out.csv"])

    message, output = " ".join(capsys.readouterr().err.lower().split()), (tmp_path / "out.csv").read_bytes()
    assert status == case.get("status", 0), message
    if "error" in case:
        assert output == EARLIER
        assert [word for word in case["error"] if word.lower() not in message] == []
    else:
        assert rows_of(output.decode()) == rows_of(case["expected"])
