import json
from html.parser import HTMLParser

import pytest
from support import csv_of, run_in

from rowmill import RecipeError

STEPS = """
- unnest: {field: Buy, delimiter: ";", share: Cost, note: shared equally}
- map: {field: Buy, mapping: {a: A, b: B}}
- check: {condition: Cost < 1000, action: flag}
- check: {condition: Cost > 1, action: reject}
"""
EXPORT = "Delivery report\n\nBuy,Cost\na;b;c,3100.00\nb,0.50\nd,20.25\nTotal,3120.75\n"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.rows, self.text, self.in_cell = [], [], "", False
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        if tag == "tr":
            self.rows.append([])
        elif tag == "td":
            self.rows[-1].append("")
            self.in_cell = True

    def handle_endtag(self, tag):
        self.in_cell &= tag != "td"

    def handle_data(self, data):
        self.text += data
        if self.in_cell:
            self.rows[-1][-1] += data


def report(folder, name, steps=STEPS, export=EXPORT):
    _, summary = run_in(folder, steps, export, report=folder / name, rejects=folder / "rejects.csv")
    return folder / name, summary


def test_json_has_the_counts_totals_and_outputs(tmp_path):
    path, summary = report(tmp_path, "report.JSON")
    data = json.loads(path.read_text("utf-8"))
    assert [data[name] for name in ("rows_in", "rows_out", "set_aside", "rejected", "flagged")] == [3, 4, 3, 1, 3]
    assert data["steps"][0]["totals"] == {"Cost": {"before": "3120.75", "after": "3120.75"}}
    assert data["steps"][1]["unmatched"] == ["c", "d"]
    assert [each["kind"] for each in data["inputs"][0]["aside"]] == ["title", "blank", "total"]
    assert data["outputs"] == summary.outputs[:2]


def test_the_page_shows_each_step_total_and_line_set_aside(tmp_path):
    page = Page(report(tmp_path, "report.html")[0])
    steps, (total,), aside = ([row for row in page.rows if len(row) == size] for size in (7, 5, 4))
    assert [row[2:] for row in steps] == [list("35000"), list("55002"), list("55030"), list("54100")]
    assert "shared equally" in steps[0][0]
    assert '"c", "d"' in steps[1][0]
    assert total == ["step 1 (unnest)", "Cost", "3,120.75", "3,120.75", "none"]
    assert [row[:2] for row in aside] == [["1", "title"], ["2", "blank"], ["7", "total"]]
    assert [each["style"] for _, each in page.tags if "style" in each][:2] == ["width:60.0%", "width:100.0%"]


def test_text_from_files_and_recipes_stays_text(tmp_path):
    markup = "<img src=x onerror=a()></td><script>b()</script>&amp;"
    steps = f"""
    - unnest: {{field: Buy, delimiter: "|", share: 1, note: "{markup}"}}
    - map: {{field: Buy, mapping: {{a: A}}}}
    """
    export = f"{markup}\n\n" + csv_of([["Buy", markup], [markup, "1"], ["a", "2"]])
    page = Page(report(tmp_path, "report.html", steps, export)[0])
    assert page.text.count(markup) == 4
    assert not {tag for tag, _ in page.tags} & {"script", "img", "link"}
    assert not {name for _, attributes in page.tags for name in attributes} & {"src", "href", "onerror"}


def test_a_run_without_rows_has_a_page(tmp_path):
    page = Page(report(tmp_path, "report.html", export="Buy,Cost\n")[0])
    assert ["step 1 (unnest)", "Cost", "0", "0", "none"] in page.rows


def test_another_ending_is_refused_before_anything_is_written(tmp_path):
    with pytest.raises(RecipeError, match=r"\.html or \.json"):
        report(tmp_path, "report.pdf")
    assert [path.name for path in tmp_path.iterdir()] == ["in1.csv"]
