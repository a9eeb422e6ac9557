"""Fixtures that run a test on both kinds of database. A `conftest.py` imports them."""

from contextlib import closing

import pytest

from dragoman.database.database import Database
from dragoman.database.location import locate
from tests.support.postgresql import running_postgresql


@pytest.fixture(scope="session")
def postgresql():
    with running_postgresql() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    """An empty database."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/test.db"
    return request.getfixturevalue("postgresql").new_database()


@pytest.fixture
def database(database_url):
    with closing(Database(locate(database_url))) as opened:
        yield opened
