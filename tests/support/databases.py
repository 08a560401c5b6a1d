"""A fresh database per test: SQLite, or PostgreSQL where HELDOUT_TEST_POSTGRES holds a server's address."""

import os
from contextlib import contextmanager

import pytest
from sqlalchemy import make_url

from heldout.digest import new_id

POSTGRES = os.environ.get("HELDOUT_TEST_POSTGRES")

needs_postgres = pytest.mark.skipif(not POSTGRES, reason="HELDOUT_TEST_POSTGRES does not name a server")
needs_sqlite = pytest.mark.skipif(bool(POSTGRES), reason="this looks at SQLite's files")


@contextmanager
def postgres_database(server=POSTGRES):
    import psycopg

    name = f"heldout_{new_id()}"
    with psycopg.connect(server, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
    try:
        yield make_url(server).set(database=name).render_as_string(hide_password=False)
    finally:
        with psycopg.connect(server, autocommit=True) as admin:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def database_url(home):
    if POSTGRES:
        with postgres_database() as url:
            yield url
    else:
        yield f"sqlite:///{home / 'heldout.db'}"
