"""A marker far from the end of a large file."""

import pytest
from support import run_in

ROWS = "".join(f"campaign {n},{n % 7}\n" for n in range(90_000))
BELOW = "Forecast,1\n" + "too,many,cells\n" * 9000


@pytest.mark.parametrize(
    "odd_row",
    ["", "a Forecast in passing,1\n", '"two lines, and then\nForecast",1\n', '"24"" tv",1\n'],
)
@pytest.mark.parametrize("end", ["", "last line without an end"])
def test_only_the_true_marker_ends_the_table(odd_row, end, tmp_path):
    table = "Name,Clicks\n" + ROWS + odd_row + ROWS
    output, summary = run_in(tmp_path, "- stopat: {prefix: Forecast}", table + BELOW + end)
    assert output == table
    assert [(aside.line, aside.lines) for aside in summary.inputs[0].aside] == [
        (table.count("\n") + 1, 9001 + bool(end))
    ]
    assert summary.set_aside == 9001 + bool(end)
