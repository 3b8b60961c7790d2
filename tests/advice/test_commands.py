import json
from datetime import date, timedelta

import pytest
from click.testing import CliRunner
from support import rows_of, run

from rowmill import DataError, Recipe
from rowmill.advice import survey
from rowmill.cli.main import rowmill

EXPORT = """Campaign report

Day;Campaign;Buys;Cost;Note
13.03.2026;Q1_Sale_${ID};"mb1;mb2;mb3";1.100,00 €;[bold]a\x1b[2J
14.03.2026;Q1_Über_2;mb4;12,50 €;[/b]
Total;;;1.112,50 €;
"""


@pytest.fixture
def ask(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def invoke(name, text, *flags, **files):
        for file, content in {"in.csv": text, **files}.items():
            (tmp_path / file).write_bytes(content if isinstance(content, bytes) else content.encode())
        return CliRunner().invoke(rowmill, [name, "in.csv", *flags], catch_exceptions=False)

    return invoke


def inspected(result):
    (found,) = json.loads(result.stdout)["inputs"]
    return found, {column["name"]: column for column in found["columns"]}


def test_the_suggested_recipe_runs(ask):
    printed = ask("suggest", EXPORT).stdout
    assert """note: 'Values such as "Q1_Sale_$${ID}" have 3 parts""" in printed
    rows = rows_of(run(printed, EXPORT))
    assert [row[3] for row in rows[1:]] == ["366.67", "366.67", "366.66", "12.5"]
    assert rows[1][0::5] + rows[1][-1:] == ["2026-03-13", "Q1", "${ID}"]


def test_a_column_named_like_a_parameter_is_suggested_as_text(ask):
    text = "${cost}\n€5\n"
    assert run(ask("suggest", text).stdout, text) == "${cost}\n5\n"


@pytest.mark.parametrize("text", ["Day,Clicks\n2026-03-01,5\n", "Day,Clicks\n"])
def test_a_clean_file_gets_an_empty_recipe(ask, text):
    result = ask("suggest", text)
    assert result.stdout == "steps: []\n"
    assert "Nothing to suggest" in result.stderr


def test_a_doubt_is_named_and_its_flag_goes_into_the_recipe(ask):
    text = "Day,Clicks\n04/05/2026,5\n"
    assert "dayfirst" in ask("suggest", text).stderr
    assert "2026-04-05" in run(ask("suggest", text, "--no-dayfirst").stdout, text)


def test_suggestions_hold_for_the_whole_file(ask, monkeypatch):
    monkeypatch.setattr(survey, "SAMPLE_ROWS", 40)
    days = (date(2026, 1, 1) + timedelta(row // 100) for row in range(3000))
    text = "Day,Cost,CTR\n" + "".join(f"{day:%d/%m/%Y},€2.50,1%\n" for day in days) + "31/01/2026,€1,high\n"
    result = ask("suggest", text)
    assert [step.fields for step in Recipe.from_text(result.stdout).steps] == [["Cost"], ["Day"]]
    assert '"high" is not a number' in result.stderr


def test_inspect_shows_guesses_lines_and_columns_as_text(ask):
    shown = ask("inspect", EXPORT).stdout
    for part in ("2 rows, 5 columns", "delimiter: ';'", "header: 3", "Campaign report", r"[bold]a\x1b[2J, [/b]"):
        assert part in shown
    assert "\x1b" not in shown


def test_inspect_as_json(ask):
    found, columns = inspected(ask("inspect", EXPORT, "--json"))
    assert [(each["line"], each["kind"]) for each in found["aside"]] == [(1, "title"), (2, "blank"), (6, "total")]
    assert [column["kind"] for column in columns.values()] == ["date", "text", "text", "number", "text"]
    assert columns["Cost"]["histogram"][-1]["high"] == "1100"
    assert columns["Buys"]["frequent"][1] == {"value": "mb4", "count": 1}


def test_a_flag_changes_a_guess(ask):
    assert inspected(ask("inspect", EXPORT, "--json", "--totals", "keep"))[0]["rows"] == 3


def test_a_recipe_gives_the_settings_and_leading_steps_of_the_files_source(ask):
    recipe = "sources: {a: {match: in*, input: {filename: File}, steps: [stopat: {prefix: '14'}, cut: {fields: 0}]}}"
    found, columns = inspected(ask("inspect", EXPORT, "--json", "--recipe", "r", r=recipe))
    assert (found["rows"], list(columns)[-2:]) == (1, ["Note", "File"])


def test_a_header_alone_has_empty_columns(ask):
    assert inspected(ask("inspect", "Day,Clicks\n", "--json"))[1]["Day"]["kind"] == "empty"


LONG = "Name,Clicks\n" + "".join(f"person number {row:030},{row}\n" for row in range(120_000))


def test_a_long_file_is_counted_once_with_its_late_accent(ask):
    found, columns = inspected(ask("inspect", (LONG + "Café,1\n").encode("cp1252"), "--json"))
    assert found["rows"] == columns["Name"]["filled"] == 120_001
    assert columns["Name"]["more_distinct"]
    assert sum(each["count"] for each in columns["Clicks"]["histogram"]) == 120_001


def test_a_late_fault_has_its_line(ask):
    with pytest.raises(DataError) as raised:
        ask("inspect", LONG + "a,1,2\nb,3\n")
    assert raised.value.place["line"] == 120_002
