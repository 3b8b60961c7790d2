"""Writing, as the command does it."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import polars as pl
import pytest
from write.staging import names_in

ROWMILL = Path(sys.executable).with_name("rowmill")
EARLIER = b"earlier\n"


def test_a_run_killed_at_any_moment_leaves_the_earlier_output_or_the_whole_new_one(tmp_path):
    row = pl.int_range(400_000, eager=True)
    pl.DataFrame({"Campaign": "Spring sale, week " + row.cast(pl.String), "Clicks": row}).write_csv(tmp_path / "in.csv")
    (tmp_path / "recipe.yaml").write_text("steps: []\noutput: {encoding: utf-16}\n")  # slow enough to be caught at it
    whole = (tmp_path / "in.csv").read_text().encode("utf-16")
    killed_halfway = 0
    for moment in range(10):
        folder = tmp_path / str(moment)
        folder.mkdir()
        (folder / "out.csv").write_bytes(EARLIER)
        with subprocess.Popen([ROWMILL, "run", "recipe.yaml", "in.csv", "-o", folder / "out.csv"], cwd=tmp_path) as run:
            # From the first byte written to the last, by progress and not by the clock.
            while run.poll() is None and written_in(folder) <= len(EARLIER) + (len(whole) - 1) * moment // 9:
                time.sleep(0.0005)
            run.kill()
        left = (folder / "out.csv").read_bytes()
        assert left in (EARLIER, whole)
        assert left == whole or run.returncode == -9
        assert [name for name in names_in(folder) if not name.startswith(".")] == ["out.csv"]
        killed_halfway += left == EARLIER
    assert killed_halfway


def written_in(folder):
    try:
        return sum(path.stat().st_size for path in folder.iterdir())
    except FileNotFoundError:  # moved into place just now
        return 0


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_ctrl_c_leaves_no_file_and_no_traceback(tmp_path, name):
    pl.DataFrame({"Clicks": pl.int_range(1_000_000, eager=True), "Campaign": "x" * 40}).write_csv(tmp_path / "in.csv")
    (tmp_path / "recipe.yaml").write_text("steps: []\noutput: {encoding: utf-16}\n")
    folder = tmp_path / "out"
    folder.mkdir()
    with subprocess.Popen(
        [ROWMILL, "run", "recipe.yaml", "in.csv", "-o", folder / name],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(folder)},
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits "ignore"
    ) as run:
        while run.poll() is None and not any(folder.glob(".rowmill-*")):
            time.sleep(0.0005)
        time.sleep(0.02)  # into Polars
        run.send_signal(signal.SIGINT)
        message = run.stderr.read()
    assert (run.returncode, names_in(folder)) in [(130, []), (0, [name])]  # on a busy machine, the run may finish first
    assert "Traceback" not in message
