"""A recipe and its inputs to one lazy plan."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

import polars as pl

from rowmill.engine.inputs import Batch, Inputs, Leading, is_rejects, leading_steps
from rowmill.errors import RecipeError, RowmillError, near_match, quoted
from rowmill.read.options import InputOptions
from rowmill.read.source import Source
from rowmill.recipe.model import MAIN, Entry, RecipeModel, step_label
from rowmill.table.ledger import StepRef
from rowmill.table.run import Lessons, Rules, Run
from rowmill.table.stacking import stack
from rowmill.table.table import Table
from rowmill.table.value import Value, constant
from rowmill.values.cells import ORIGIN, PLAN_FLAGS, RECORDS_PER_INPUT, slot
from rowmill.write.result import Scratch

ROWS_OUT = "rows out"
SOURCE_COLUMN = "Source"
_MOST_BYTES_IN_MEMORY = 32_000_000

# Called from the engine's threads with the rows read so far and the rows expected. It may raise Cancelled.
Progress = Callable[[int, int], None]


class Cancelled(Exception):
    """Raised by a progress callback to stop a run. Nothing is written."""


class Planned(NamedTuple):
    """A step that is in the plan, with the steps whose "rows out" add up to its rows in and its rows out."""

    ref: StepRef
    entry: Entry
    rows_in: tuple[StepRef, ...]
    rows_out: tuple[StepRef, ...]


class Scope:
    """The tables of one list of steps. An included recipe has its own."""

    def __init__(self, recipe: RecipeModel, order: tuple[int, ...], within: str = "") -> None:
        self.recipe, self.order, self.within = recipe, order, within
        self.tables: dict[str, Table] = {}
        self.stored: set[str] = set()

    def ref(self, entry: Entry) -> StepRef:
        label = step_label(entry.path, entry.step.step_name()) + self.within
        line, path = self.recipe.document.line_of(entry.path), self.recipe.path
        return StepRef((*self.order, int(entry.path[-1])), label, path and str(path), line, entry.path)


class FileTable(NamedTuple):
    """An input after the steps that apply to each file. Its frame has `slot(0)`, `slot(1)`, ... and ORIGIN."""

    source: Source
    frame: pl.LazyFrame | pl.DataFrame
    columns: tuple[tuple[str, pl.DataType, int], ...]  # name, type and position in the file
    counted_by: tuple[StepRef, ...]


class Planner(Run):
    def __init__(
        self,
        recipe: RecipeModel,
        inputs: Inputs,
        lessons: Lessons,
        now: datetime,
        *,
        detailed: bool = False,
        progress: Progress | None = None,
    ) -> None:
        super().__init__(lessons, now, detailed=detailed)
        self.recipe, self.inputs, self.progress = recipe, inputs, progress
        self.scratch = Scratch(inputs.scratch)
        self.scope = Scope(recipe, (1,))
        self.planned: dict[StepRef, Planned] = {}
        self.files: dict[int, FileTable] = {}
        self.rewritten: list[StepRef] = []
        self._rows_read: dict[int, int] = {}
        self._rows_expected = 0

    def plan(self, wanted: Sequence[str] = (MAIN,)) -> list[Table]:
        """The wanted tables, still lazy. Any other table that has steps to check or count is run now."""
        top = self.scope
        self._prepare_subtables(top)
        batches = self.inputs.batches(self.recipe)
        top.tables[MAIN] = stack([self._prepare(batch, top) for batch in batches])
        self.after_step(None, top)
        leading = leading_steps(self.recipe.entries).entries
        done = leading if all(batch.leading.entries == leading for batch in batches) else []
        self._run_steps([entry for entry in self.recipe.entries if entry not in done], top)
        return self._finish(top, wanted)

    def after_step(self, entry: Entry | None, scope: Scope) -> None:
        """For previews: called with no entry once the inputs are stacked, and then after each step."""

    def whole(self, table: Table) -> None:
        """For the cluster: called before a table's rows are all needed in one place."""

    def has_subtable(self, name: str) -> bool:
        return name in self.scope.tables

    def subtable(self, name: str) -> Table:
        tables = self.scope.tables
        if name not in tables:
            made = "Make it in an earlier step, with subtable or write_to. An included recipe's are private to it."
            close = near_match(name, tables)
            raise RecipeError(f"There is no subtable {quoted(name)}.", close if close.startswith("Did") else made)
        if name not in self.scope.stored:
            self.whole(tables[name])
            tables[name].frame = tables[name].frame.select(tables[name].slots())
            tables[name].store()
            self.scope.stored.add(name)
        return tables[name].copy()

    def open(self, path: str) -> Table:
        batch = self.inputs.named(self.scope.recipe.locate(path), InputOptions(), Leading([]))
        return self._read(batch, Scope(self.scope.recipe, self.step.order))

    def store(self, frame: pl.LazyFrame) -> pl.LazyFrame:
        sources = self.sources.values()
        size = sum(max(source.input.size, source.expected_rows * 100) for source in sources if not source.complete)
        if self.inputs.first_rows or size < _MOST_BYTES_IN_MEMORY:
            return frame.collect(engine="streaming", optimizations=PLAN_FLAGS).lazy()
        return self.scratch.spool(frame)

    def apply(self, entry: Entry, scope: Scope, table: Table) -> Table:
        """Add one step to the plan."""
        step, ref, rows_in = entry.step, scope.ref(entry), table.counted_by
        table = table.copy()
        table.resized = False
        with self._entering(entry, scope):
            if entry.included:
                table = self._include(entry.included, table, ref)
            else:
                if not (step.row_by_row or step.step_name() == "aggregate"):
                    self.whole(table)
                step.plan(table)
                if table.resized:
                    table.count(ROWS_OUT)
                    table.counted_by = (ref,)
        table.frame, table.sample = table.frame.select(table.slots()), None
        self.planned[ref] = Planned(ref, entry, rows_in, table.counted_by)
        return table

    def file_table(self, number: int, batch: Batch, source: Source, scope: Scope) -> FileTable:
        reading = StepRef(scope.order, f"reading {batch.source or ''}{scope.within}")
        frame = self._frame_of(source, reading)
        dtypes = source.sample.dtypes[: len(source.names)]
        entries = [] if is_rejects(source) else batch.leading.entries
        for entry in entries[: batch.leading.by_reader]:
            self.planned[scope.ref(entry)] = Planned(scope.ref(entry), entry, (reading,), (reading,))
        if not entries[batch.leading.by_reader :]:
            return FileTable(
                source, frame, tuple(zip(source.names, dtypes, range(len(dtypes)), strict=True)), (reading,)
            )
        table = Table.of_slots(self, frame.lazy(), source.names, dtypes)
        table.header, table.sample = dict(zip(source.names, source.header, strict=True)), source.sample
        table.counted_by = (reading,)
        try:
            for entry in entries[batch.leading.by_reader :]:
                table = self.apply(entry, scope, table)
        except RowmillError as fault:
            raise fault.at(file=source.input.name) from None
        values = table.columns.values()
        cells = [value.expr.alias(slot(at)) for at, value in enumerate(values)]
        columns = tuple((name, v.dtype, int(v.expr.meta.output_name()[1:])) for name, v in table.columns.items())
        return FileTable(source, table.frame.select(*cells, ORIGIN), columns, table.counted_by)

    def open_file(self, number: int, batch: Batch, scope: Scope) -> FileTable:
        input, leading = next(input for own, input in batch.numbered if own == number), batch.leading
        try:
            source = self.sources[number] = self.inputs.open(number, input, batch.options, leading)
        except RowmillError as fault:
            markers = [entry for entry in leading.entries if quoted(vars(entry.step).get("prefix")) in fault.cause]
            if markers or (isinstance(fault, RecipeError) and leading.by_reader):
                ref = scope.ref((markers or leading.entries)[0])
                fault.at(recipe=ref.recipe, recipe_line=ref.line, step=ref.label, path=ref.path)
            raise fault.at(file=input.name) from None
        return self.file_table(number, batch, source, scope)

    def _frame_of(self, source: Source, reading: StepRef) -> pl.LazyFrame | pl.DataFrame:
        if source.complete or self.inputs.first_rows:
            self.ledger.count(reading, ROWS_OUT, source.sample.height)
            return source.sample
        self._rows_expected += source.expected_rows

        def on_rows(rows: int) -> None:
            self.ledger.count(reading, ROWS_OUT, rows)
            if self.progress:
                self._rows_read[source.number] = self._rows_read.get(source.number, 0) + rows
                self.progress(sum(self._rows_read.copy().values()), self._rows_expected)

        return source.scan(on_rows)

    def _read(self, batch: Batch, scope: Scope) -> Table:
        files = [
            self.open_file(number, batch._replace(numbered=[(number, own)]), scope) for number, own in batch.numbered
        ]
        self.files |= {file.source.number: file for file in files}
        table = stack([self._alike_files(list(alike)) for _, alike in groupby(files, lambda file: file.columns)])
        table.intact = len(batch.leading.entries) == batch.leading.by_reader
        for name in dict.fromkeys(name for file in files for name in file.source.added):
            values = {file.source.number: file.source.added.get(name) for file in files}
            column = (pl.col(ORIGIN) // RECORDS_PER_INPUT).replace_strict(values, return_dtype=pl.String)
            if name in table.columns and any(is_rejects(file.source) for file in files):
                column = pl.coalesce(column, table.columns.pop(name).text)
            try:
                table.add(name, Value(column, pl.String()))
            except RowmillError as fault:
                raise self.recipe.place(fault.under("input")) from None
        return table

    def _alike_files(self, files: list[FileTable]) -> Table:
        frames: list[pl.LazyFrame] = []
        for small, run in groupby((file.frame for file in files), lambda frame: isinstance(frame, pl.DataFrame)):
            parts = list(run)
            frames += [pl.concat(parts, rechunk=len(parts) > 1).lazy()] if small else parts  # type: ignore[type-var,arg-type]
        blanks = not all(file.source.counts_lines for file in files)
        columns = {
            name: Value(
                pl.col(slot(at)),
                dtype,
                name,
                positions=dict.fromkeys((f.source.number for f in files), position),
                blanks=blanks and dtype not in (pl.Date, pl.Boolean) and not dtype.is_numeric(),
            )
            for at, (name, dtype, position) in enumerate(files[0].columns)
        }
        table = Table(self, frames[0] if len(frames) == 1 else pl.concat(frames), columns)
        table.counted_by = tuple(dict.fromkeys(ref for file in files for ref in file.counted_by))
        table.header = dict(zip(files[0].source.names, files[0].source.header, strict=True))
        return table

    def read_inputs(self, batch: Batch, scope: Scope) -> Table:
        return self._read(batch, scope)

    def _prepare(self, batch: Batch, top: Scope) -> Table:
        if batch.source is None:
            return self.read_inputs(batch, top)
        entries = self.recipe.sources[batch.source].entries
        scope = Scope(self.recipe, (0, list(self.recipe.sources).index(batch.source)))
        table = self._through(entries, batch.leading, self.read_inputs(batch, scope if entries else top), scope, top)
        if SOURCE_COLUMN in table.columns:
            cause = f"The source {quoted(batch.source)} has a column {quoted(SOURCE_COLUMN)}, where its name must go."
            fault = RecipeError(cause, "Rename that column in the source's steps.", path=("sources", batch.source))
            raise self.recipe.place(fault)
        table.put(SOURCE_COLUMN, constant(batch.source))
        return table

    def _prepare_subtables(self, outer: Scope) -> None:
        recipe = outer.recipe
        for at, (name, (settings, entries)) in enumerate(recipe.sources.items()):
            if settings.file:
                scope = Scope(recipe, (*outer.order[:-1], 0, at), outer.within)
                try:
                    batch = self.inputs.named(recipe.locate(settings.file), settings.input, leading_steps(entries))
                except RowmillError as fault:
                    raise recipe.place(fault.under("sources", name, "file")) from None
                outer.tables[name] = self._through(entries, batch.leading, self._read(batch, scope), scope, outer)

    def _through(self, entries: list[Entry], leading: Leading, table: Table, scope: Scope, outer: Scope) -> Table:
        """A source's own steps. They can read the subtables that earlier sources made from files."""
        self.scope = outer
        shared = {name: self.subtable(name) for name in outer.tables if name != MAIN} if entries else {}
        scope.tables, scope.stored = {**shared, MAIN: table}, set(shared)
        self._run_steps([entry for entry in entries if entry not in leading.entries], scope)
        return self._finish(scope, [MAIN])[0]

    def _include(self, recipe: RecipeModel, table: Table, ref: StepRef) -> Table:
        scope = Scope(recipe, (*ref.order, 1), f" in {ref.label}")
        self._prepare_subtables(scope)
        scope.tables[MAIN] = table
        self._run_steps(recipe.entries, scope)
        return self._finish(scope, [MAIN])[0]

    def _run_steps(self, entries: list[Entry], scope: Scope) -> None:
        entries = [entry for entry in entries if not entry.step.disabled]
        self.scope = scope
        for at, entry in enumerate(entries):
            step, tables = entry.step, scope.tables
            read = step.subtable if step.subtable in tables else MAIN
            written = step.write_to or step.subtable or MAIN
            reads_itself = any(
                name == read for _, name in step.texts("table") if _ not in (("subtable",), ("write_to",))
            )
            table = self.subtable(read) if read != written or reads_itself else tables[read]
            if self.lessons.rewrites and any(later.step.step_name() == "aggregate" for later in entries[at + 1 :]):
                from rowmill.engine.rewrite import aggregate_first

                table = aggregate_first(self, scope, table, entries[at:])
            result = self.apply(entry, scope, table)
            if read != written and written in tables:
                self._drain(scope, written)
            tables[written] = result
            scope.stored.discard(written)
            self.after_step(entry, scope)

    def _finish(self, scope: Scope, wanted: Sequence[str]) -> list[Table]:
        self.scope = scope
        for name in scope.tables:
            if name not in wanted:
                self._drain(scope, name)
        return [
            scope.tables[name] if wanted.count(name) == 1 and name in scope.tables else self.subtable(name)
            for name in wanted
        ]

    def _drain(self, scope: Scope, name: str) -> None:
        """Run a table that goes nowhere, for the sake of its checks and counts."""
        if name not in scope.stored:
            self.whole(scope.tables[name])
            scope.tables[name].frame.select(pl.col(ORIGIN).max()).collect(engine="streaming", optimizations=PLAN_FLAGS)

    @contextmanager
    def _entering(self, entry: Entry, scope: Scope) -> Iterator[None]:
        ref = scope.ref(entry)
        self.scope = scope
        self.enter(ref, entry.step.rules, scope.recipe.params)
        try:
            yield
        except RowmillError as fault:
            if not fault.place.get("step"):
                scope.recipe.place(fault.under(*entry.path, entry.step.step_name()).at(step=ref.label))
            raise
        finally:
            self.scope = scope
            self.enter(ref, Rules(), {})
