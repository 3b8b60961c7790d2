import polars as pl
import pytest
from advice.text_tables import view

from rowmill import Recipe
from rowmill.advice.by_example import step_from_examples


@pytest.mark.parametrize(
    ("kind", "typed", "rows"),
    [
        ("segment", 1, {"Q1_Sale_887": "Sale", "Q2_Spring_12_BA": "Spring"}),
        ("segment", 1, {"Q1_Sale_887": "887", "Q2_Spring_BA_12": "12"}),
        ("segment", 2, {"Q1_Sale_887": "887", "Q2_Spring_12_BA": "12", "Q3_X_5_Y_Z": "5"}),
        ("segment", 1, {"Pierre van  Mever": "van Mever", "Ada Byron": "Byron", "Jo de la Rue": "de la Rue"}),
        ("segment", 1, {"Pierre van Mever": "Pierre", "Ada": "Ada"}),
        ("segment", 1, {"ann@example.com": "example.com", "b.c@mail.example.org": "mail.example.org"}),
        ("segment", 1, {"UK | Brand terms | Exact": "Brand terms", "NL | Generic | Broad": "Generic"}),
        ("segment", 2, {"a_b": "b", "c": "", "d_e_f": "e"}),
        ("capture", 1, {"Home300x250top": "300x250", "728x90 News": "728x90", "Text": ""}),
        ("capture", 1, {"Sale (Dutch) v2": "Dutch", "New (US English)": "US English"}),
        ("capture", 1, {"/?id=7&src=google&m=cpc": "google", "/?src=news-letter": "news-letter", "/?m=x": ""}),
        ("capture", 1, {"SummerQ3Sale": "Q3", "Q4Winter": "Q4"}),
        ("capture", 2, {"FY2026x12": "12", "ab7cd345": "345", "x9": "9"}),
    ],
)
def test_the_first_rows_give_a_step_that_fits_the_others(kind, typed, rows):
    names, cells = view({"Other": ["-"] * len(rows), "*": list(rows)})
    step = step_from_examples(names, cells, dict(enumerate(list(rows.values())[:typed])), "New")
    assert (step.step_name(), step.field) == (kind, "*")
    made = Recipe([step]).apply(pl.DataFrame({"*": list(rows)}))["New"]
    assert [value or "" for value in made] == list(rows.values()), step


@pytest.mark.parametrize("wanted", [{0: "SALE"}, {0: ""}, {}, {0: "Q1", 1: "Sale"}])
def test_no_step_fits(wanted):
    assert step_from_examples(*view({"Campaign": ["Q1_Sale", "Q1_Sale"]}), wanted, "New") is None


def test_the_field_can_be_chosen_and_a_plain_copy_comes_last():
    names, cells = view({"Market": ["UK"], "Campaign": ["UK_Sale"], "Group": ["Shoes-UK"]})
    assert step_from_examples(names, cells, {0: "UK"}, "New").field == "Campaign"
    assert step_from_examples(names, cells, {0: "UK"}, "New", "Group").field == "Group"
