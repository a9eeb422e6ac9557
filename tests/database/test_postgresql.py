"""Poolers, TLS and URLs, against real servers."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from dragoman.database import postgresql as driver
from dragoman.database.database import Database
from dragoman.database.exceptions import DatabaseError
from dragoman.database.location import locate
from dragoman.translating.memory.entries import Entry
from tests.support.postgresql import self_signed


def test_behind_pgbouncer_each_read_gets_its_own_answer(postgresql):
    with postgresql.pooled(postgresql.new_database()) as url:

        def work(owner):
            with closing(Database(locate(url))) as database:
                id = database.glossaries.create(owner, owner, {("en", "de"): {"a": owner}}).id
                entries = [Entry("en", "de", f"{owner}{n}x", owner) for n in range(20)]
                database.memories.add(owner, "m", entries)
                for _ in range(100):
                    assert database.glossaries.get(owner, id).name == owner
                    assert database.glossaries.entries(owner, id, ("en", "de")) == {"a": owner}
                    assert list(database.memories.entries(owner, "m")) == entries

        with ThreadPoolExecutor(4) as threads:
            list(threads.map(work, "abcd"))


@pytest.fixture(scope="module")
def url(postgresql):
    return postgresql.new_database().partition("?")[0]


@pytest.fixture(scope="module")
def stranger(tmp_path_factory):
    return self_signed(tmp_path_factory.mktemp("authority") / "stranger")


@pytest.mark.parametrize(
    ("host", "query", "system", "refusal"),
    [
        ("127.0.0.1", "sslmode=require", "wrong", None),
        ("127.0.0.1", "sslmode=require&sslrootcert={right}", "wrong", None),
        ("127.0.0.1", "sslmode=require&sslrootcert={wrong}", "right", "verify failed"),
        ("127.0.0.1", "sslmode=verify-ca&sslrootcert={right}", "wrong", None),
        ("127.0.0.1", "sslmode=verify-full&sslrootcert={right}", "wrong", "does not match"),
        ("localhost", "sslmode=verify-full&sslrootcert={right}", "wrong", None),
        ("localhost", "sslrootcert=system", "right", None),
        ("localhost", "sslrootcert=system", "wrong", "verify failed"),
        ("127.0.0.1", "sslrootcert=system", "right", "does not match"),
        ("localhost", "sslrootcert=system&sslmode=require", "right", "weak sslmode"),
        ("localhost", "sslmode=verify-full", "right", None),
        ("localhost", "sslmode=verify-full", "wrong", "verify failed"),
        ("127.0.0.1", "sslmode=require&channel_binding=require&connect_timeout=10", "wrong", None),
        ("127.0.0.1", "sslmode=disable&channel_binding=require", "wrong", "channel binding"),
        ("127.0.0.1", "options=-c%20search_path%3Dpublic&application_name=a", "wrong", None),
        ("127.0.0.1", "pgbouncer=true&sslmode=require&supa=base-pooler.x", "wrong", None),
        ("127.0.0.1", "pgbouncer=true", "wrong", None),
        ("127.0.0.1", "sslmdoe=require", "wrong", "no parameter sslmdoe"),
    ],
)
def test_a_url_means_what_libpq_says(
    postgresql, url, stranger, monkeypatch, tmp_path, host, query, system, refusal
):
    authorities = {"right": postgresql.certificate, "wrong": stranger}
    paths = driver.ssl.get_default_verify_paths()._replace(cafile=str(authorities[system]))
    monkeypatch.setattr(driver.ssl, "get_default_verify_paths", lambda: paths)
    monkeypatch.setenv("HOME", str(tmp_path))
    url = url.replace("127.0.0.1", host).replace("postgresql:", "postgres:")
    location = locate(f"{url}?hostaddr=127.0.0.1&{query.format(**authorities)}")
    if refusal:
        with pytest.raises(DatabaseError, match=refusal) as caught:
            Database(location)
        assert not re.search("localhost|127", str(caught.value))
    else:
        with closing(Database(location)) as database:
            assert database.keys.all() == []


@pytest.mark.parametrize("password", ["marma%lade", "marma/lade", "marma lade"])
def test_a_malformed_url_shows_no_password(password):
    with pytest.raises(DatabaseError) as caught:
        Database(locate(f"postgresql+pg8000://localhost:{password}@127.0.0.1:none/none"))
    assert not re.search("marma|lade", str(caught.value))


def test_a_server_that_stops_answering_is_given_up(postgresql, monkeypatch):
    with closing(Database(locate(f"{postgresql.new_database()}&connect_timeout=2"))) as database:
        with monkeypatch.context() as patch, postgresql.frozen():
            patch.setattr(driver._ImpatientConnection, "patience", 0.2)
            patch.setattr(driver, "_TRUSTED_SECONDS", 60)
            with pytest.raises(DatabaseError, match="does not answer"):
                database.keys.all()
        assert database.keys.all() == []
