"""Dialects, encodings and quotes, and that a fault gets the same treatment wherever in a file it is."""

import pytest
from read.reader import as_csv, as_if_large, read

from rowmill.errors import DataError, RecipeError
from rowmill.read import content, limits
from rowmill.read.options import InputOptions

TABLE = [["Campaign", "Clicks", "Cost"], ["Été, 2026", "7", "12,50"], ['say "hi"', "3", "4,25"], ["a\nb", "", "1"]]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_dialects(encoding, delimiter, newline):
    text = "".join(as_csv([row], delimiter=delimiter)[:-1] + newline for row in TABLE)
    found = read(text.encode(encoding))
    assert [found.names, *found.rows] == TABLE
    assert found.lines == [2, 3, 4]


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        *(("cp1252", [word]) for word in ["Crème", "Größe", "España", "São Paulo", "Malmö", "Århus", "Café", "città"]),
        *(("cp1252", [word]) for word in ["€ deals", "Ann’s sale", "Brand – DE", "£5 off", "Noël", "Zürich", "Søren"]),
        ("cp1252", ["Été", "Über", "Ação", "niño", "naïve"]),
        ("cp1250", ["Wiosenna wyprzedaż", "Łódź", "Kraków", "Świąteczna zniżka", "Gdańsk"]),
        ("cp1250", ["Jarní výprodej", "České Budějovice", "Příbram", "Léto", "Vánoční dárky"]),
        ("cp1250", ["Tavaszi akció", "Győr", "Őszi leárazás", "Hűtőszekrény", "Nyári vásár"]),
        ("cp1254", ["İlkbahar indirimi", "Yaz kampanyası", "Eskişehir", "Doğum günü", "Kış fırsatları"]),
        ("cp1251", ["Весенняя распродажа", "Москва", "Лето", "Скидки", "Поиск"]),
        ("cp1251", ["Москва"]),
        ("cp1253", ["Εαρινές εκπτώσεις", "Αθήνα", "Καλοκαίρι", "Προσφορές", "Αναζήτηση"]),
        ("cp932", ["春のセール", "東京", "夏キャンペーン", "ブランド検索", "割引"]),
        ("cp932", ["春のセール"]),
        ("cp949", ["봄 세일", "서울", "여름 캠페인", "브랜드 검색", "할인"]),
        ("gb18030", ["春季促销", "北京", "夏季活动", "品牌搜索", "折扣"]),
        ("big5", ["春季促銷", "台北", "夏季活動", "品牌搜尋", "折扣"]),
    ],
)
def test_windows_encodings(encoding, names):
    found = read(as_csv([["Campaign", "Clicks"], *([name, "7"] for name in names)]).encode(encoding))
    assert [row[0] for row in found.rows] == names
    guess = found.reading.guesses[0]
    assert guess.notable
    assert any(word in guess.shown for word in names[0].split() if not word.isascii())


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("SEP=|\na|b,c\n1|2,3\n", [["a", "b,c"], ["1", "2,3"]]),
        ('"sep=;"\r\na;b\r\n1;2\r\n', [["a", "b"], ["1", "2"]]),
        ("sep=\t\na\tb\n1\t2\n", [["a", "b"], ["1", "2"]]),
        ('a, b\n"x, y", "z"\nq, \n', [["a", "b"], ["x, y", "z"], ["q", ""]]),
        ("a, b\nx,y\n", [["a", "b"], ["x", "y"]]),
        ("a,b\nx, y\n", [["a", "b"], ["x", " y"]]),
        ("Ad group, Cost\nBig sale, 2\n", [["Ad group", "Cost"], ["Big sale", "2"]]),
        ("Ad group; Cost\nBig sale; 2,5\n", [["Ad group", "Cost"], ["Big sale", "2,5"]]),
        ("'a','b'\n'x,y','z'\n", [["a", "b"], ["x,y", "z"]]),
        ("a,b\n'x','y'\n", [["a", "b"], ["'x'", "'y'"]]),
        ("Name;Cost, net\na;1,5\nb;2,5\n", [["Name", "Cost, net"], ["a", "1,5"], ["b", "2,5"]]),
        ("Acme,Inc\nName;Cost\na;1,5\nb;2,5\n", [["Name", "Cost"], ["a", "1,5"], ["b", "2,5"]]),
        ("Campaign,Cost\na|b|c,1\nd|e|f,2\n", [["Campaign", "Cost"], ["a|b|c", "1"], ["d|e|f", "2"]]),
        ("k,n\na;b,1\nc;d,2\n", [["k", "n"], ["a;b", "1"], ["c;d", "2"]]),
        ("a\tb\nx,y,z\t1\n", [["a", "b"], ["x,y,z", "1"]]),
        ("a,b\nx,1,\ny,2,\n", [["a", "b"], ["x", "1"], ["y", "2"]]),
        ("a,b\r\nx,1\ny,2\rz,3", [["a", "b"], ["x", "1"], ["y", "2"], ["z", "3"]]),
        ("a,b\nx,1\n\x1a", [["a", "b"], ["x", "1"]]),
        (",a,b\n,x,1\n", [["a", "b"], ["x", "1"]]),
        (",a,b\n0,x,1\n1,y,2\n", [["column_1", "a", "b"], ["0", "x", "1"], ["1", "y", "2"]]),
        ('"Cost\n(EUR)",b\n1,2\n', [["Cost\n(EUR)", "b"], ["1", "2"]]),
        ("x^2,b\nx^3,1\n", [["x^2", "b"], ["x^3", "1"]]),
        ("a,b", [["a", "b"]]),
        ("a", [["a"]]),
        ("[id],b\n[1],2\n", [["[id]", "b"], ["[1]", "2"]]),
    ],
)
def test_spellings(text, rows):
    assert read(text).text == as_csv(rows)
    with as_if_large():
        assert read(text).text == as_csv(rows)


@pytest.mark.parametrize(
    "cells",
    [
        ["tags", "a;b", "c;d", "e;f"],
        ["tags", "red", "blue;green"],
        ["tags", "red", "blue,green", "grey"],
        ["Media buy key", "mb1;mb2", "mb3;mb4"],
        ["Campaign", "a|b|c", "d|e|f"],
        ["Campaign name", "Q1 | Brand | DE", "Q2 | Generic | FR"],
        ["Name", "Smith, John", "Doe, Jane"],
        ["Full name", "van Dam, Jan", "de Wit, Ann"],
        ["Cost", "1,5", "2,25"],
        ["Cost", "1,200", "300"],
        ["ids", "1;2", "3;4"],
        ["v", "a;b", "c;d;e"],
    ],
)
def test_one_column_stays_one_column(cells):
    found = read("\n".join(cells) + "\n")
    assert [found.names, *found.rows] == [[cell] for cell in cells]


def test_settings_override_guesses():
    assert read("a;b,c\n1;2,3\n", delimiter=";").names == ["a", "b,c"]
    assert read("a b\n1 2\n", delimiter="space").rows == [["1", "2"]]
    assert read("a,b\n1,2\n", delimiter="none").rows == [["1,2"]]
    assert read('a,b\n"x,"y"\n', quote="none").rows == [['"x', '"y"']]
    assert read("a, b\nx, y\n", skip_spaces=False).rows == [["x", " y"]]
    assert read("a,b\nx, y\n", skip_spaces=True).rows == [["x", "y"]]
    assert read("a,b\nè,1\n".encode("cp1252"), encoding="cp1250").rows == [["č", "1"]]


def test_each_guess_can_be_given_as_its_setting():
    data = "Weekly report\nCampaign\tCost\nCrème\t1\nGrand Total\t1\n".encode("cp1252")
    guessed = read(data)
    assert read(data, **{guess.setting: guess.value for guess in guessed.reading.guesses}).text == guessed.text


@pytest.mark.parametrize(
    "settings",
    [
        {"encoding": "klingon"},
        {"encoding": "zlib"},
        {"delimiter": "ab"},
        {"quote": ","},
        {"preamble": {"a": "("}},
        {"filename": "a", "modified": "a"},
        {"query": "a", "from_table": "b"},
    ],
)
def test_faulty_settings(settings):
    with pytest.raises(RecipeError):
        InputOptions(**settings)


ODD_LINES = {
    "inch mark": (b'24" monitor,1,x', ['24" monitor', "1", "x"]),
    "two inch marks": (b'24",1,27"', ['24"', "1", '27"']),
    "quoted words": (b'"a" and "b",1,x', ['"a" and "b"', "1", "x"]),
    "quoted start": (b'"red shoes" sale,1,x', ['"red shoes" sale', "1", "x"]),
    "quoted start with a comma": (b'"red, blue" sale,1,x', ['"red, blue" sale', "1", "x"]),
    "formula for text": (b'="007",1,x', ['="007"', "1", "x"]),
    "empty quotes": (b'a,1,""', ["a", "1", ""]),
    "accent": ("Crème,1,x".encode("cp1252"), ["Crème", "1", "x"]),
    "two lines": (b'"a\r\n\nb",1,x', ["a\r\n\nb", "1", "x"]),
    "stray return": (b"a\rb,1,x", ["a\rb", "1", "x"]),
    "short": (b"a,1", ["a", "1", ""]),
    "extra empty cells": (b"a,1,x,,", ["a", "1", "x"]),
    "blank": (b"", None),
    "separators": (b",,", None),
    "spaces": (b" , ,", None),
    "header again": (b"k,n,v", None),
    "extra cell": (b"a,1,x,y", "4 cells"),
    "only an extra cell": (b",,,y", "4 cells"),
    "unclosed quote": (b'"a,1,x', "never closed"),
    "another table": (b"\nChannel,Sessions,Kind", "2 tables"),
}


def check_odd_line(odd, at, count, quoted=False):
    line, expected = ODD_LINES[odd]
    rows = [
        [f"r{number}, {'x' * 30}" if quoted else f"r{number}{'x' * 30}", str(number), "v"] for number in range(count)
    ]
    data = as_csv([["k", "n", "v"], *rows[:at]]).encode() + line + b"\n" + as_csv(rows[at:]).encode()
    if isinstance(expected, str):
        with pytest.raises(DataError, match=expected) as caught:
            read(data)
        assert caught.value.place["line"] == at + 2 + line.count(b"\n")
        assert caught.value.place["file"] == "in.csv"
        return
    found = read(data)
    assert found.rows == [*rows[:at], *([expected] if expected else []), *rows[at:]]
    assert found.lines[-1] == (count + 2 + line.count(b"\n") if at < count else count + 1 + bool(expected))


@pytest.mark.parametrize("quoted", [False, True])
@pytest.mark.parametrize("at", [1, 30, 60])
@pytest.mark.parametrize("odd", ODD_LINES)
def test_an_odd_line_is_treated_alike_wherever_it_is(odd, at, quoted):
    check_odd_line(odd, at, 60, quoted)
    with as_if_large():
        check_odd_line(odd, at, 60, quoted)


ROWS_PAST_SMALL = content.SMALL_BYTES // 40


@pytest.mark.parametrize("at", [ROWS_PAST_SMALL // 2, ROWS_PAST_SMALL])
@pytest.mark.parametrize("odd", ["inch mark", "quoted words", "accent", "extra cell", "unclosed quote"])
def test_late_faults_at_the_real_sizes(odd, at):
    check_odd_line(odd, at, ROWS_PAST_SMALL, quoted=odd == "quoted words")


@pytest.mark.parametrize("name", ["a", "a, b", "a\nb"])
def test_a_large_report_is_scanned_once(name):
    rows = [[name, str(number)] for number in range(200)]
    with as_if_large():
        found = read(as_csv([["Weekly report"], ["k", "n"], ["", "19900"], *rows, ["Total", "19900"], [], ["© Acme"]]))
    assert (found.rows, found.passes, found.source.complete) == (rows, 1, False)
    last = 3 + 200 * len(name.splitlines())
    kinds = [(1, "title"), (3, "total"), (last + 1, "total"), (last + 2, "blank"), (last + 3, "note")]
    assert [(aside.line, aside.kind) for aside in found.reading.aside] == kinds
    assert found.reading.remarks == ['The rows add up to the report\'s total in "n".']


def test_an_unnamed_column_that_is_filled_once_is_kept():
    with as_if_large():
        found = read("k,,n\n" + "a,,1\n" * 100 + "b,x,2\n" + "a,,1\n" * 100)
    assert (found.names, found.rows[100]) == (["k", "column_2", "n"], ["b", "x", "2"])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf\n , \n", "empty"),
        (b"%PDF-1.7\n", "PDF"),
        (b"\x89PNG\r\n\x1a\n" + bytes(40), "PNG"),
        (bytes(range(256)) * 20, "binary"),
        (bytes(5000), "binary"),
        ("a,b\nÉté,1\nGröße,2\n".encode() + b"Cr\xe8me,3\n", "(?s)not utf-8.*line 4"),
        ("a,b\nx,1\n".encode("utf-16")[:-1], "not utf-16"),
        (b'"a,b\n1,2\n', "(?s)never closed.*line 1"),
    ],
)
def test_refusals(data, message):
    with pytest.raises(DataError, match=message):
        read(data)


def test_limits(monkeypatch):
    with pytest.raises(DataError, match="16,385 columns"):
        read(",".join(["a"] * 16_385) + "\n")
    assert read("a,b\n" + "x" * 300_000 + ",1\n").rows == [["x" * 300_000, "1"]]
    monkeypatch.setattr(limits, "ROW_BYTES", 20_000)
    for long in ("x" * 90_000, '"' + "x\n" * 45_000 + '"'):
        with as_if_large(), pytest.raises(DataError, match="limit") as caught:
            read("a,b\n" + "y,1\n" * 50 + long + ",1\n" + "y,1\n" * 100)
        assert caught.value.place["line"] == 52
