"""Databases and buckets, from the command and from Python."""

import subprocess
import sys
from pathlib import Path

import pytest

import rowmill

RECIPE = "steps:\n  - convertdates: {fields: Day}\n  - convertnumbers: {fields: Cost}\n"
EXPORT = 'Spend report\n\nDay,Campaign,Cost\n2026-03-04,007,"$1,200.50"\n2026-03-05,,3\n'


@pytest.fixture
def run(tmp_path):
    (tmp_path / "recipe.yaml").write_text(RECIPE)
    (tmp_path / "in.csv").write_text(EXPORT)

    def command(*arguments, status=0):
        program = Path(sys.executable).with_name("rowmill")
        done = subprocess.run([program, "run", "recipe.yaml", *arguments], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done

    return command


def test_into_a_database_twice_and_out_again(database, run, tmp_path):
    load = ("in.csv", "-o", database.url, "--table", "spend")
    first = run(*load, "--report", "report.json")
    refused = run(*load, status=2)
    run(*load, "--if-exists", "merge", "--key", "Day", "--key", "Campaign")
    back = run(database.url, "--query", 'SELECT * FROM spend ORDER BY "Day"')
    assert back.stdout == "Day,Campaign,Cost\n2026-03-04,007,1200.5\n2026-03-05,,3\n"
    assert "already exists" in refused.stderr
    if not database.is_sqlite:
        password = database.url.split(":")[2].partition("@")[0]
        assert password not in first.stderr + refused.stderr + back.stderr + (tmp_path / "report.json").read_text()


def test_a_table_is_not_loaded_over_itself(database, run):
    run("in.csv", "-o", database.url, "--table", "spend")
    again = (database.url, "--from-table", "spend", "-o", database.url, "--if-exists", "replace", "--table")
    run(*again, "copy")
    assert len(database.sql("SELECT * FROM copy")) == 2
    assert "is an input" in run(*again, "spend", status=2).stderr


def test_from_a_buckets_folder_to_a_bucket(bucket):
    for number in (2, 1):
        bucket.put_object(Key=f"in/{number}.csv", Body=f"Campaign,Clicks\nSpring,{number}\n".encode())
    root = f"s3://{bucket.name}"
    rowmill.Recipe([]).run(f"{root}/in/", f"{root}/out.csv")
    assert bucket.Object("out.csv").get()["Body"].read() == b"Campaign,Clicks\nSpring,1\nSpring,2\n"
    with pytest.raises(rowmill.RowmillError, match="is an input"):
        rowmill.Recipe([]).run(f"{root}/in/*.csv", f"{root}/in/1.csv")
