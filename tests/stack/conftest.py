"""Real servers on 127.0.0.1. Where one cannot be started, CI fails and a developer's run skips."""

import importlib
import os
import sqlite3
import uuid
from contextlib import closing

import pytest
from postgres_server import PostgresMissing, postgres_server


def unavailable(why):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(why)


def required(module):
    try:
        return importlib.import_module(module)
    except ImportError:
        unavailable(f'{module} is not installed. In the clone, run: pip install -e ".[dev]"')


class Database:
    """A database as a second program sees it, through a driver that rowmill does not load with."""

    def __init__(self, url, connect):
        self.url, self.connect = url, connect
        self.is_sqlite = url.startswith("sqlite")

    def sql(self, statement):
        with closing(self.connect()) as connection, connection:
            cursor = connection.cursor()
            cursor.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def types(self, table):
        if self.is_sqlite:
            return dict(self.sql(f"SELECT name, type FROM pragma_table_info('{table}')"))
        where = f"table_name = '{table}' ORDER BY ordinal_position"
        return dict(self.sql(f"SELECT column_name, data_type FROM information_schema.columns WHERE {where}"))


@pytest.fixture(scope="session")
def postgres_url():
    required("adbc_driver_postgresql")
    try:
        with postgres_server() as url:
            yield url
    except PostgresMissing as missing:
        unavailable(str(missing))


@pytest.fixture
def postgres(postgres_url):
    psycopg2 = required("psycopg2")
    database = Database(postgres_url, lambda: psycopg2.connect(postgres_url))
    database.sql("DROP SCHEMA IF EXISTS public, other CASCADE; CREATE SCHEMA public")
    return database


@pytest.fixture
def sqlite(tmp_path):
    required("adbc_driver_sqlite")
    path = tmp_path / "my data?#%41.db"
    return Database(f"sqlite:///{path}", lambda: sqlite3.connect(path))


@pytest.fixture(params=["sqlite", "postgres"])
def database(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def s3_server():
    required("s3fs")
    server = required("moto.server").ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
            patch.delenv(name)
        for name, value in {
            "AWS_ACCESS_KEY_ID": "dummy",
            "AWS_SECRET_ACCESS_KEY": "dummy",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "no_proxy": "127.0.0.1",
        }.items():
            patch.setenv(name, value)
        server.start()
        endpoint = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
        patch.setenv("AWS_ENDPOINT_URL", endpoint)
        yield required("boto3").resource("s3", endpoint_url=endpoint)
        server.stop()


@pytest.fixture
def bucket(s3_server):
    return s3_server.create_bucket(Bucket=f"test-{uuid.uuid4().hex}")
