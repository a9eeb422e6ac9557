from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import text

from dragoman.database import migrations, schema
from dragoman.database.database import Database
from dragoman.database.exceptions import DatabaseError
from dragoman.database.location import locate
from dragoman.database.transactions import Connections
from dragoman.errors import InputError
from tests.support.server import free_port


def test_the_migrations_build_the_schema_that_the_code_uses(database_url):
    assert ScriptDirectory(Path(migrations.__file__).parent).get_heads() == [schema.REVISION]
    with closing(Connections(locate(database_url))) as opened, opened.reading() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": "schema_revision"})
        assert compare_metadata(context, schema.metadata) == []


def test_replicas_that_start_together_migrate_once(database_url):
    def start(number):
        with closing(Database(locate(database_url))) as database:
            database.keys.add(f"replica{number}")
            return len(database.keys.all())

    with ThreadPoolExecutor(4) as threads:
        assert max(threads.map(start, range(4))) == 4


def test_a_newer_database_is_refused_and_left_alone(database_url):
    with closing(Connections(locate(database_url))) as opened:
        with opened.writing() as connection:
            connection.execute(text("UPDATE schema_revision SET version_num = '99'"))
        with pytest.raises(DatabaseError, match="newer Dragoman"):
            Database(locate(database_url))


def test_a_change_that_fails_halfway_changes_nothing(database):
    with pytest.raises(InputError, match="blank"):
        database.glossaries.create("a", "half", {("en", "de"): {"a": "b"}, ("en", "fr"): {"": ""}})
    assert database.glossaries.all("a") == []


def test_nul_is_refused_alike_by_both(database):
    with pytest.raises(InputError, match="NUL"):
        database.glossaries.get("a", "\0")


def test_an_error_shows_no_password():
    with pytest.raises(DatabaseError, match="cannot be used") as caught:
        Database(locate(f"postgresql://me:marmalade@127.0.0.1:{free_port()}/none"))
    assert "marmalade" not in str(caught.value)


def test_a_file_that_is_no_database_is_named_and_kept(tmp_path):
    (tmp_path / "notes").write_text("Not a database, but precious all the same.")
    with pytest.raises(DatabaseError, match="not a database"):
        Database(locate(f"sqlite:///{tmp_path}/notes"))
    assert (tmp_path / "notes").read_text().startswith("Not a database")


@pytest.mark.parametrize("url", ["mysql://a@b/c", "sqlite://", "sqlite:///:memory:", "my.db"])
def test_other_urls_are_refused(url):
    with pytest.raises(InputError, match="must be sqlite"):
        locate(url)


def test_a_restart_of_postgresql_between_two_calls_goes_unnoticed(postgresql):
    with closing(Database(locate(postgresql.new_database()))) as database:
        database.keys.add("wiki")
        with postgresql.stopped():
            pass
        assert [key.name for key in database.keys.all()] == ["wiki"]
