import csv
import json

import pytest

import rowmill


@pytest.fixture
def run(tmp_path):
    """Run a script on a table, and give the rows. The recipe that it is imported as must give the same bytes."""
    from rowmill.cli.main import run_command

    def save(name, rows):
        with (tmp_path / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)

    def run(script, rows, files=(), params=None):
        for name, own in {"input.csv": rows, **dict(files)}.items():
            save(name, own)
        path, recipe = tmp_path / "script.json", tmp_path / "recipe.yaml"
        path.write_text(script if isinstance(script, str) else json.dumps(script, indent=1), encoding="utf-8")
        rowmill.load(path, params).run(tmp_path / "input.csv", tmp_path / "direct.csv")
        assert run_command(["import", str(path), "-o", str(recipe)]) == 0
        rowmill.load(recipe, params).run(tmp_path / "input.csv", tmp_path / "imported.csv")
        assert (tmp_path / "direct.csv").read_bytes() == (tmp_path / "imported.csv").read_bytes()
        with (tmp_path / "direct.csv").open(newline="", encoding="utf-8") as file:
            return list(csv.reader(file))

    return run
