"""The command as a real process."""

import os
import pty
import signal
import subprocess
import sys
import time

import pytest
from support import COMMAND, command

RECIPE = (
    "steps:\n  - splitfield: {field: Name, pattern: _, newfields: [Q, Theme]}\n  - convertnumbers: {fields: Cost}\n"
)
REPORT = "Weekly report\n\nName,Clicks,Cost\nQ1_Sale,1,1.50\nQ2_[red]Hot,2,2.50\nTotal,3,4.00\n"


@pytest.fixture
def home(tmp_path, monkeypatch):
    (tmp_path / "r.yaml").write_text(RECIPE)
    (tmp_path / "in.csv").write_text(REPORT)
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def slow(home):
    """A pattern that only Python can run, on many distinct values."""
    (home / "r.yaml").write_text(RECIPE.replace("pattern: _", "pattern: '(?<=.)_'"))
    (home / "in.csv").write_text("Name,Cost\n" + "".join(f"Q_{n},1\n" for n in range(1_000_000)))
    return home


def test_a_pipe_gets_the_data_and_standard_error_the_summary(home):
    done = command("run", "r.yaml", "-", input=REPORT)
    assert done.stdout == "Clicks,Cost,Q,Theme\n1,1.5,Q1,Sale\n2,2.5,Q2,[red]Hot\n"
    assert "2 rows in, 2 out, 3 set aside" in done.stderr
    assert command("run", "r.yaml", "in.csv", "-q").stderr == ""


def test_filters_chain(home):
    text = REPORT
    for arguments in [
        ["splitfield", "--field", "Name", "--pattern", "_", "--newfields", "Q,Theme", "--include-original"],
        ["segment", "--field", "Name", "--separator", "_", "--into", "End", "--from", "-1"],
        ["map", "--field", "Q", "--mapping", "Q1=Winter, mostly"],
        [
            "namingconvention",
            "--field",
            "Name",
            "--separator",
            "_",
            "--parts",
            "{name: A, allowed: [Q1]}",
            "--parts",
            "{name: B}",
            "--action",
            "flag",
        ],
        ["check", "--condition", "Clicks > 0"],
        ["cut", "--fields", "Q", "--fields", "End"],
    ]:
        text = command(*arguments, input=text, check=True).stdout
    assert text == 'Q,End\n"Winter, mostly",Sale\nQ2,[red]Hot\n'


@pytest.mark.parametrize("arguments", [["run", "r.yaml", "in.csv"], ["schema"]])
def test_a_closed_pipe_ends_quietly(arguments, home):
    process = subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_no_temporary_files(stop, slow):
    (slow / "out.csv").write_text("earlier")
    process = subprocess.Popen([*COMMAND, "run", "r.yaml", "in.csv", "-o", "out.csv"], stderr=subprocess.PIPE)
    while not list(slow.glob(".rowmill-*")):
        assert process.poll() is None
        time.sleep(0.01)
    time.sleep(0.1)
    process.send_signal(stop)
    assert (process.stderr.read().strip(), process.wait()) == (b"Stopped.", 130)
    assert sorted(path.name for path in slow.rglob("*")) == ["in.csv", "out.csv", "r.yaml", "tmp"]
    assert (slow / "out.csv").read_text() == "earlier"


def test_a_terminal_gets_a_progress_bar(slow):
    screen, terminal = pty.openpty()
    at_once = "from rowmill.cli import main, progress; progress._SECONDS_BEFORE_SHOWING = 0; main.main()"
    arguments = [sys.executable, "-c", at_once, "head", "in.csv", "-o", "out.csv"]
    process = subprocess.Popen(arguments, stderr=terminal, env=os.environ | {"TERM": "xterm"})
    os.close(terminal)
    shown = b""
    while b"Wrote" not in shown:
        shown += os.read(screen, 1 << 16)
    assert process.wait() == 0
    assert b"rows read" in shown


def test_preview_marks_columns(home):
    whole, first = (
        command("preview", "r.yaml", "in.csv").stdout,
        command("preview", "r.yaml", "in.csv", "--step", 1).stdout,
    )
    assert whole.split("\n")[0].split() == ["Clicks", "~", "Cost", "+", "Q", "+", "Theme"]
    assert "[red]Hot" in whole
    assert "1.50" in first


def test_check_gives_every_fault_and_none_that_follows_from_another(home):
    (home / "r.yaml").write_text(
        "steps:\n  - splitfield: {field: Nme, pattern: _, newfields: [Q]}\n"
        "  - capture: {field: Q, pattern: '(', newfields: R}\n"
        "  - cut: {fields: [Q, R]}\n  - sort: {key: Costs}\n"
    )
    done = command("check", "r.yaml", "in.csv")
    assert done.returncode == 2
    assert [line.split(", ")[1] for line in done.stderr.splitlines() if "recipe:" in line] == [
        "line 2",
        "line 3",
        "line 5",
    ]


def test_an_error_gives_place_cause_and_fix_and_cannot_steer_the_terminal(home):
    (home / "in.csv").write_text('Name,Cost\n"a\nb",1\nc,\x1b[2Jsoon\n')
    done = command("run", "r.yaml", "in.csv")
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr == (
        'Error: "\\x1b[2Jsoon" is not a number.\n'
        "  recipe: r.yaml, line 3, step 2 (convertnumbers)\n"
        "  input:  in.csv, line 4\n"
        '  cell:   column "Cost", value "\\x1b[2Jsoon"\n'
        "  fix:    Mend the cell, or give the step errors: empty, errors: reject or errors: flag.\n"
    )


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["rnu"], '"run"'),
        (["run", "r.yaml"], "INPUT"),
        (["run", "in.csv", "r.yaml"], "before the inputs"),
        (["run", "r.yaml", "gone.csv"], "gone.csv"),
        (["run", "r.yaml", "in.csv", "-o", "r.yaml"], "r.yaml"),
        (["run", "r.yaml", "in.csv", "--set", "x"], "NAME=VALUE"),
        (["run", "r.yaml", "in.csv", "--cluster", "here"], "tcp://"),
        (["unnest", "--field", "Name", "in.csv"], "delimiter"),
    ],
)
def test_a_faulty_call(arguments, said, home):
    done = command(*arguments)
    assert done.returncode == 2
    assert said in done.stderr


def test_help_does_not_import_polars():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "rowmill", "--help"], capture_output=True, text=True
    )
    assert "splitfield" in done.stdout
    assert "click" in done.stderr
    assert "polars" not in done.stderr


def test_preview_does_not_mark_columns_that_only_gain_rows(home):
    (home / "r.yaml").write_text("steps: [append: {files: in.csv}]")
    assert command("preview", "r.yaml", "in.csv").stdout.split("\n")[0].split() == ["Name", "Clicks", "Cost"]
