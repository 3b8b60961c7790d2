"""The main job: inputs through a recipe to outputs."""

import time
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from rowmill.engine.attempts import attempt
from rowmill.engine.inputs import Inputs
from rowmill.engine.plan import Planner, Progress
from rowmill.engine.results import result_of, without_reject_columns
from rowmill.engine.summary import Summary, summarise
from rowmill.errors import RecipeError, RowmillError
from rowmill.recipe.model import MAIN, RecipeModel
from rowmill.table.ledger import StepRef
from rowmill.table.table import Table
from rowmill.write.options import OutputOptions
from rowmill.write.outputs import Outputs

Target = str | Path | None


class Job(NamedTuple):
    recipe: RecipeModel
    inputs: Sequence[str | Path]
    output: Target = None
    rejects: Target = None
    report: Target = None
    rewrites: bool = True

    @property
    def sheets(self) -> dict[str, str]:
        return self.recipe.output.sheets or {MAIN: MAIN}

    @property
    def rejects_options(self) -> OutputOptions:
        return OutputOptions(excel=self.recipe.output.excel)


def run_job(job: Job, progress: Progress | None = None, cluster: Any = None) -> Summary:
    """Nothing is replaced until every output is whole."""
    if not job.inputs:
        raise RecipeError("There is no input.", "Name a file, a folder or a glob, or - for standard input.")
    started, now = time.perf_counter(), datetime.now().astimezone()
    with TemporaryDirectory(prefix="rowmill-") as scratch:
        inputs = Inputs.find(job.inputs, job.recipe, Path(scratch))
        with outputs_of(job, inputs) as outputs:
            if cluster is not None:
                from rowmill.engine.cluster import run_on_cluster

                summary = run_on_cluster(job, inputs, now, cluster, progress)
            else:
                detailed = job.report is not None
                summary = run_planned(
                    job,
                    outputs,
                    lambda lessons: Planner(job.recipe, inputs, lessons, now, detailed=detailed, progress=progress),
                    started,
                )
    return summary


def outputs_of(job: Job, inputs: Inputs) -> Outputs:
    outputs = Outputs(inputs.scratch, [*(input.location for input in inputs.found), *job.recipe.files()])
    try:
        outputs.check(job.output, job.recipe.output)
    except RowmillError as fault:
        raise job.recipe.place(fault) if fault.place.get("path") else fault from None
    if job.rejects is not None:
        outputs.check(job.rejects, job.rejects_options)
    if job.report is not None:
        from rowmill.engine.report import check_report_name

        check_report_name(job.report)
        outputs.check(job.report)
    return outputs


def run_planned(job: Job, outputs: Outputs, new_planner: Any, started: float) -> Summary:
    def execute(planner: Planner) -> tuple[StepRef, ...]:
        outputs.discard()
        try:
            tables = planner.plan(list(job.sheets.values()))
        except RecipeError as fault:
            raise fault if fault.place else job.recipe.place(fault.under("output", "sheets")) from None
        sheets = dict(zip(job.sheets, map(without_reject_columns, tables), strict=True))
        stage(outputs, job.output, sheets, job.recipe.output)
        return tuple(ref for table in tables for ref in table.counted_by)

    planner, written, error, remarks = attempt(new_planner, execute, rewrites=job.rewrites)
    if error:
        raise error
    stage_rejects(job, planner, outputs)
    summary = summarise(planner, written or (), remarks)
    summary.seconds = time.perf_counter() - started
    if job.report is not None:
        from rowmill.engine.report import render_report

        outputs.stage_text(job.report, render_report(summary, job.report))
    summary.outputs = outputs.commit()
    return summary


def stage_rejects(job: Job, planner: Planner, outputs: Outputs) -> None:
    if job.rejects is not None or planner.ledger.rejected:
        from rowmill.engine.rejects import first_reject_as_error, rejects_table

        if job.rejects is None:
            raise first_reject_as_error(planner)
        stage(outputs, job.rejects, {MAIN: rejects_table(planner)}, job.rejects_options)


def stage(outputs: Outputs, target: Target, tables: dict[str, Table], options: OutputOptions) -> None:
    workbook = options.format == "xlsx" or str(target).lower().endswith(".xlsx")
    outputs.stage(
        target, {name: result_of(table, find_point_columns=workbook) for name, table in tables.items()}, options
    )
