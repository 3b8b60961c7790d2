import re
from collections import Counter
from collections.abc import Mapping
from typing import Any, Literal

import polars as pl

from rowmill.declare import CellText, Column, FilePath, NewColumn, Shape, TableName, param
from rowmill.errors import DataError, RecipeError, blaming, quoted
from rowmill.steps.step import Example, RowStep
from rowmill.table.lookups import left_join, lookup_key, normal_form
from rowmill.table.problems import in_quotes, problem, unmatched
from rowmill.table.table import Table
from rowmill.table.value import EMPTY, Value, choose, constant, exact_text
from rowmill.values.cells import blank_to_null
from rowmill.values.patterns import Kernel, compile_pattern


class Map(RowStep):
    """Translate values with a list of pairs, written inline or kept in a file.

    A key between slashes is a pattern, which may match anywhere in the value. Plain keys are tried first, then the
    patterns in order. Surrounding spaces are ignored, and a blank cell matches nothing.
    """

    field: Column = param("The column to translate.")
    into: NewColumn | None = param("The column for the result. Without it, the source changes.", default=None)
    mapping: dict[str, str] = param(
        "The pairs; or the name of a file, as for file.", default={}, spellings=(Shape("text"),)
    )
    file: FilePath | None = param("A file whose first two columns, under a header, are the pairs.", default=None)
    table: TableName | None = param("A subtable whose first two columns are the pairs.", default=None)
    missing: Literal["keep", "empty", "error", "reject", "flag"] = param(
        "What to do with a value that has no pair.", default="keep"
    )
    default: CellText | None = param("The result for a value that has no pair.", default=None)
    ignore_case: bool = param("Ignore letter case, unless two keys differ in nothing else.", default=True)

    examples = (
        Example(
            "{field: Source, into: Channel, mapping: {google: Search, '/^(fb|insta)/': Social}, default: Other}",
            """
            Source
            Google
            fb_feed
            flyer
            """,
            """
            Source,Channel
            Google,Search
            fb_feed,Social
            flyer,Other
            """,
        ),
    )

    @classmethod
    def respell(cls, given: dict[str, Any]) -> dict[str, Any]:
        named_file = given.get("mapping") is not None and not isinstance(given["mapping"], Mapping | list)
        return {"file" if key == "mapping" and named_file else key: value for key, value in given.items()}

    def validate(self) -> None:
        super().validate()
        self.require_one("mapping", "file", "table")
        for key in filter(_is_pattern, self.mapping):
            with blaming("mapping", key):
                compile_pattern(key[1:-1])

    def apply(self, table: Table) -> None:
        source, pairs = table[self.field], self._pairs(table)
        key = table.let(lookup_key(source.text))
        found = self._by_text(table, key, {key: value for key, value in pairs.items() if not _is_pattern(key)})
        if patterns := {key[1:-1]: value for key, value in pairs.items() if _is_pattern(key)}:
            rest = source.cut(pl.when(found.is_null()).then(key))
            found = pl.coalesce(found, table.compute(self._by_pattern(patterns), rest, pl.String()))
        found = table.let(found)
        unmatched(table, found.is_null(), key)
        if self.missing not in ("keep", "empty"):
            fix = "Add it to the mapping, or set missing to keep, empty, reject or flag."
            reason = in_quotes(source.text) + " is not in the mapping"
            problem(table, found.is_null(), reason, fix, action=self.missing, value=source)
        result = Value(
            blank_to_null(found), pl.String(), mixed=any(exact_text(text) != text for text in pairs.values())
        )
        other = constant(self.default) if self.default is not None else EMPTY if self.missing == "empty" else source
        table.add(self.into or source.label, choose(found.is_null(), other, result), source=[source.label])

    def _pairs(self, table: Table) -> dict[str, str]:
        given = list(self.mapping.items())
        if not given:
            lookup = table.run.open(self.file) if self.file else table.run.subtable(self.table or "")
            if len(lookup.columns) < 2:
                raise DataError("The mapping has only one column.", "Give it keys and values.", file=self.file)
            keys, values = (lookup[name].text.fill_null("") for name in lookup.names[:2])
            given = table.run.store(lookup.frame.select(key=keys, value=values)).collect().rows()
        pairs: dict[str, str] = {}
        for key, (_, value) in zip(
            normal_form(pl.Series([key for key, _ in given], dtype=pl.String)), given, strict=True
        ):
            if key and pairs.setdefault(key, value) != value:
                cause = f"The mapping gives {quoted(key)} both {quoted(pairs[key])} and {quoted(value)}."
                raise (RecipeError if self.mapping else DataError)(cause, "Remove one of them.", file=self.file)
        return pairs

    def _by_text(self, table: Table, key: pl.Expr, pairs: dict[str, str]) -> pl.Expr:
        def look_up(sought: pl.Expr, known: dict[str, str]) -> pl.Expr:
            name = table.run.new_slot()
            cells = {"key": list(known), name: list(map(exact_text, known.values()))}
            left_join(table, pl.LazyFrame(cells, schema=dict.fromkeys(cells, pl.String)), {"key": sought})
            return pl.col(name)

        if not self.ignore_case:
            return look_up(key, pairs)
        readings = Counter(lower for lower, _ in {(key.lower(), value) for key, value in pairs.items()})
        clear = {key.lower(): value for key, value in pairs.items() if readings[key.lower()] == 1}
        cased = {key: value for key, value in pairs.items() if readings[key.lower()] > 1}
        return pl.coalesce(look_up(key.str.to_lowercase(), clear), *([look_up(key, cased)] if cased else []))

    def _by_pattern(self, patterns: dict[str, str]) -> Kernel:
        flags = re.IGNORECASE if self.ignore_case else 0
        tests = [(compile_pattern(pattern, flags).search(), exact_text(value)) for pattern, value in patterns.items()]

        def first_match(keys: pl.Series) -> pl.Series:
            found = keys.clear(len(keys))
            for test, value in tests:
                matches = test(keys).fill_null(False)
                found, keys = found.set(matches, value), keys.set(matches, None)
            return found

        return first_match


def _is_pattern(key: str) -> bool:
    return len(key) > 2 and key[0] == key[-1] == "/"
