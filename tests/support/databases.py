"""A fresh database per test: SQLite, or with HELDOUT_TEST_POSTGRES=1 a throwaway PostgreSQL server."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from heldout.digest import new_id

POSTGRES = bool(os.environ.get("HELDOUT_TEST_POSTGRES"))

needs_postgres = pytest.mark.skipif(not POSTGRES, reason="HELDOUT_TEST_POSTGRES is not set")
needs_sqlite = pytest.mark.skipif(POSTGRES, reason="this looks at SQLite's files")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Postgres:
    def __init__(self, fsync="on"):
        self.fsync = fsync
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        self.programs = Path(shutil.which("initdb") or debian[-1]).parent
        self.user = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
        self.folder = tempfile.mkdtemp(prefix="heldout-postgres-")
        self.port = free_port()

    def __enter__(self):
        if self.user:
            shutil.chown(self.folder, self.user)
        self._do("initdb", "--auth=trust", "--username=heldout", "--encoding=UTF8", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self.folder)

    def start(self):
        options = f"-p {self.port} -k {self.folder} -h 127.0.0.1 -N 200 -c fsync={self.fsync}"
        self._do("pg_ctl", "start", "--wait", "--log", f"{self.folder}/log", "-o", options)

    def crash(self):
        self._do("pg_ctl", "stop", "--mode=immediate")

    def new_database(self):
        import psycopg

        name, server = f"heldout_{new_id()}", f"postgresql://heldout@127.0.0.1:{self.port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as admin:
            admin.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def _do(self, program, *arguments):
        command = [self.programs / program, "-D", self.folder, *arguments]
        subprocess.run(command, check=True, user=self.user, cwd=self.folder, stdout=subprocess.DEVNULL)


@pytest.fixture(scope="session")
def postgres():
    # With fsync, a restart first flushes every earlier test's database, which can outlast a run's patience.
    with Postgres(fsync="off") as server:
        yield server


@pytest.fixture
def database_url(home, request):
    return request.getfixturevalue("postgres").new_database() if POSTGRES else f"sqlite:///{home / 'heldout.db'}"
