"""Loading PostgreSQL against pandas' `to_sql`, and a folder of 200 files on one and on two Dask workers."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from typing import Any
from unittest.mock import patch

import polars as pl

import rowmill
from benchmarks import markdown
from benchmarks.agreement import Fingerprint, fingerprint
from benchmarks.data import Dataset, remove, warm
from benchmarks.jobs import JOBS, PEERS
from benchmarks.options import Options
from benchmarks.race import Entrant, call, process, race
from benchmarks.results import Case, Timing
from tests.postgres_server import PostgresMissing, postgres_server

_CLUSTER_JOBS = ("cluster:split", "cluster:rollup")
JOB_NAMES = ("postgres", "cluster", *_CLUSTER_JOBS)
FILES = 200


def measure(options: Options) -> Iterator[Case]:
    if options.chosen_jobs(["postgres"]):
        try:
            with postgres_server() as url:
                for dataset in options.datasets([1_000_000]):
                    yield _load(url, dataset, options)
        except PostgresMissing as missing:
            yield Case("postgres", 0, "", {"rowmill": Timing(fault=f"was not run. {missing}")})
    if jobs := options.chosen_jobs(_CLUSTER_JOBS):
        with _workers(1) as one, _workers(2) as two:
            for dataset in options.datasets([3_000_000]):
                for name in jobs:
                    yield _spread(name, dataset, {"local": None, "one": one, "two": two}, options)


def _load(url: str, dataset: Dataset, options: Options) -> Case:
    import psycopg2

    job, dump = JOBS["split"], options.scratch / "loaded.csv"

    def loaded() -> Fingerprint:
        with closing(psycopg2.connect(url)) as connection, dump.open("wb") as file:
            connection.cursor().copy_expert("COPY report TO STDOUT (FORMAT csv, HEADER, ENCODING 'UTF8')", file)
        return fingerprint(dump, ordered=False)

    def clear() -> None:
        remove(dump)
        with closing(psycopg2.connect(url)) as connection, connection:
            # Without the checkpoint, one tool's run would pay for writing out the log of the one before.
            connection.cursor().execute("DROP TABLE IF EXISTS report; CHECKPOINT")

    warm(job.source(dataset))
    commands = {
        "rowmill": [*job.command(dataset, url), "--table", "report"],
        "pandas": PEERS["pandas"].command(job._replace(name="postgres"), dataset, url),
        "pandas_adbc": PEERS["pandas"].command(job._replace(name="postgres_adbc"), dataset, url),
    }
    entrants = {tool: Entrant(process(*words), loaded) for tool, words in commands.items()}
    return Case("postgres", dataset.rows, dataset.values, race(entrants, options.repeats, clear))


@contextmanager
def _workers(count: int) -> Iterator[Any]:
    from distributed import Client, LocalCluster

    # Polars reads this on import, which may come before Dask sets a worker's own variables. Dask also sets some in
    # this process, which would slow the peers that run later.
    with patch.dict(os.environ, POLARS_MAX_THREADS="1"):
        cluster = LocalCluster(
            n_workers=count,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
        )
    with cluster, Client(cluster, set_as_default=False) as client:
        if list(client.run(pl.thread_pool_size).values()) != [1] * count:
            raise RuntimeError("Polars has more than one thread in a worker, so the comparison would mean nothing.")
        yield client


def _spread(name: str, dataset: Dataset, clients: dict[str, Any], options: Options) -> Case:
    recipe, output = rowmill.load(JOBS[name.partition(":")[2]].recipe), options.scratch / "result.csv"

    def race_on(data: Dataset, repeats: int) -> dict[str, Timing]:
        work = partial(recipe.run, warm(data.folder(FILES)), output)
        result = partial(fingerprint, output, figures=())
        entrants = {label: Entrant(call(partial(work, cluster=client)), result) for label, client in clients.items()}
        return race(entrants, repeats, partial(remove, output))

    # A worker imports rowmill on its first task.
    race_on(Dataset(options.data, 8, "few"), 1)
    return Case(name, dataset.rows, dataset.values, race_on(dataset, options.repeats))


def report(cases: Sequence[Case]) -> str:
    parts = []
    if loads := [case for case in cases if case.job == "postgres"]:
        parts += [
            "Whole processes, each of which reads the file, splits a column and loads a new table.",
            markdown.speedups(loads, ("pandas", "to_sql, SQLAlchemy"), ("rowmill", "rowmill")),
            markdown.speedups(loads, ("pandas_adbc", "to_sql, ADBC"), ("rowmill", "rowmill")),
        ]
    if spread := [case for case in cases if case.job != "postgres"]:
        parts += [
            "Each worker has one thread and is already running. A run without a cluster uses every core.",
            markdown.speedups(spread, ("one", "One worker"), ("two", "Two workers")),
            markdown.speedups(spread, ("local", "No cluster"), ("two", "Two workers")),
        ]
    return "\n\n".join(parts)
