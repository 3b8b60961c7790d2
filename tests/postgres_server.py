"""A throwaway PostgreSQL server on 127.0.0.1, for the tests and the benchmark."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path


class PostgresMissing(Exception):
    pass


def programs_folder():
    """Debian keeps the server's programs off PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    initdb = debian[-1] if debian else shutil.which("initdb")
    if not initdb:
        raise PostgresMissing("PostgreSQL is not installed. On Debian or Ubuntu: apt-get install postgresql")
    return Path(initdb).resolve().parent


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def postgres_server():
    """Yield the URL, password included, of a new and empty server."""
    programs = programs_folder()
    # PostgreSQL refuses to run as root.
    account = {"user": "postgres", "group": "postgres", "extra_groups": []} if os.geteuid() == 0 else {}
    password, port = secrets.token_hex(12), free_port()
    with tempfile.TemporaryDirectory(prefix="rowmill-postgres-") as folder:
        home = Path(folder)
        (home / "password").write_text(password)
        if account:
            for path in (home, home / "password"):
                shutil.chown(path, "postgres", "postgres")

        def run(program, *arguments):
            command = [programs / program, "-D", home / "data", *arguments]
            done = subprocess.run(command, cwd=home, capture_output=True, text=True, **account)
            if done.returncode:
                log = (home / "log").read_text() if (home / "log").exists() else ""
                raise RuntimeError(f"{program} failed:\n{done.stderr}{log}")

        run("initdb", "-U", "rowmill", "--pwfile=password", "--auth=scram-sha-256", "-E", "UTF8", "--no-locale", "-N")
        settings = f"-c listen_addresses=127.0.0.1 -c port={port} -c unix_socket_directories=''"
        run("pg_ctl", "start", "--wait", "--log=log", "-o", settings)
        try:
            yield f"postgresql://rowmill:{password}@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "--wait", "--mode=immediate")
