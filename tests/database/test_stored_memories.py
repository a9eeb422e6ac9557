import random
import subprocess
import sys
from contextlib import closing

import pytest
from alembic import command
from sqlalchemy import func, select, text

from dragoman.database import memory_tidying, migrations, schema, stored_memories, transactions
from dragoman.database.database import Database
from dragoman.database.exceptions import DatabaseError, NotFoundError
from dragoman.database.location import locate
from dragoman.database.transactions import Connections
from dragoman.translating.memory.entries import Entry, keys_of, match_keys


@pytest.fixture(autouse=True)
def _small_batches(monkeypatch):
    for module in (stored_memories, memory_tidying):
        monkeypatch.setattr(module, "BATCH_ROWS", 7)


def steps(word, count=20):
    return [Entry("en", "de", f"Step {n}", f"{word} {n}") for n in range(count)]


def seen(database):
    """All that a caller can see."""
    keys = {key for entry in steps("", 40) for key in keys_of(entry)}
    return {
        each: (
            list(database.memories.entries("a", each.name)),
            sorted(database.memories.open("a", each.name).look_up(keys)),
        )
        for each in database.memories.all("a")
    }


def rows(database):
    tables = schema.memories, schema.memory_entries, schema.memory_imports
    with database._connections.reading() as connection:
        return [connection.scalar(select(func.count()).select_from(each)) for each in tables]


def test_it_agrees_with_a_dictionary_across_batches_and_imports(database):
    chance = random.Random(1)
    entries = [
        Entry("en", chance.choice(["de", "pt-BR", "pt-PT"]), f"Step {chance.randrange(20)}", f"{n}")
        for n in range(150)
    ]
    database.memories.add("a", "other", [Entry("en", "de", "Step 1", "not this one")])
    for part in (entries[:60], entries[60:61], entries[61:]):
        added = database.memories.add("a", "steps", part)

    latest = {(key, each.target_language): each for each in entries for key in keys_of(each)}
    distinct = [each for each in entries if latest[keys_of(each)[0], each.target_language] is each]
    assert added.entry_count == len(distinct)
    assert list(database.memories.entries("a", "steps")) == distinct
    memory = database.memories.open("a", "steps")
    expected = [(key, each) for (key, _), each in latest.items()]
    found = list(memory.look_up({b"unknown", *dict(expected)}))
    assert found == sorted(expected, key=lambda row: (int(row[1].target), found.index(row)))
    assert rows(database) == [2, 2 + len(latest), 0]

    database.memories.delete("a", "steps")
    assert list(memory.look_up(dict(expected))) == []
    assert [(each.name, each.entry_count) for each in database.memories.all("a")] == [("other", 1)]
    assert rows(database) == [1, 2, 0]


@pytest.mark.parametrize("name", ["old", "new"])
def test_an_import_is_unseen_until_its_end_and_leaves_nothing_if_it_fails(database, name):
    database.memories.add("a", "old", steps("Schritt"))
    before = seen(database), rows(database)

    def failing():
        yield from steps("Stufe", 30)
        assert seen(database) == before[0] and rows(database) != before[1]
        raise DatabaseError("the disk is full")

    with pytest.raises(DatabaseError, match="full"):
        database.memories.add("a", name, failing())
    assert (seen(database), rows(database)) == before


def test_imports_may_overlap(database):
    def overtaken():
        yield from steps("Schritt", 14)
        database.memories.add("a", "m", steps("Stufe", 25))
        yield from steps("Schritt", 21)[14:]

    assert database.memories.add("a", "m", overtaken()).entry_count == 25
    assert len(list(database.memories.entries("a", "m"))) == 25
    assert rows(database) == [1, 26, 0]


KILLED = """
import os, sys
from dragoman.database import stored_memories
from dragoman.database.database import Database
from dragoman.database.location import locate
from dragoman.translating.memory.entries import Entry

setattr(stored_memories, sys.argv[2], lambda *_, **__: os._exit(9))
entries = (Entry("en", "de", f"Step {n}", f"Stufe {n}") for n in range(30))
Database(locate(sys.argv[1])).memories.add("a", "m", entries)
"""


@pytest.mark.parametrize(
    ("step", "expected"),
    [("count_new", steps("Schritt")), ("remove_hidden_rows", steps("Stufe", 30))],
    ids=["before-the-end", "after-the-end"],
)
def test_a_killed_import_is_whole_or_nothing(database, database_url, monkeypatch, step, expected):
    database.memories.add("a", "m", steps("Schritt"))
    assert subprocess.run([sys.executable, "-c", KILLED, database_url, step]).returncode == 9
    [(memory, (entries, found))] = seen(database).items()
    assert (memory.entry_count, entries) == (len(expected), expected)
    assert {entry for _, entry in found} == set(expected)

    before = seen(database)
    monkeypatch.setattr(stored_memories, "_LEASE_SECONDS", 0)
    database.memories.tidy()
    assert (seen(database), rows(database)) == (before, [1, len(expected) + 1, 0])


def test_tidying_spares_a_running_import_and_stops_one_that_stood_still(database, monkeypatch):
    def tidied():
        yield from steps("Schritt", 10)
        database.memories.tidy()

    assert database.memories.add("a", "m", tidied()).entry_count == 10
    before = rows(database)
    monkeypatch.setattr(stored_memories, "_LEASE_SECONDS", 0)
    with pytest.raises(DatabaseError, match="undone"):
        database.memories.add("a", "m", tidied())
    assert rows(database) == before


def test_a_delete_succeeds_even_if_its_rows_must_wait(database, monkeypatch):
    def full(*_):
        raise DatabaseError("the disk is full")

    database.memories.add("a", "m", steps("Schritt"))
    exporting = database.memories.entries("a", "m")
    with monkeypatch.context() as patch:
        patch.setattr(database.memories, "_execute", full)
        database.memories.delete("a", "m")
    assert seen(database) == {}
    with pytest.raises(NotFoundError):
        list(exporting)
    database.memories.tidy()
    assert rows(database) == [0, 0, 0]


def test_the_work_of_a_change_and_a_look_up_does_not_follow_the_size(tmp_path, monkeypatch):
    def instructions(size):
        with closing(Database(locate(f"sqlite:///{tmp_path}/{size}.db"))) as database:
            database.memories.add("a", "m", steps("Schritt", size))
            counted = []
            with database._connections.reading() as connection:  # the pool's only one
                connection.connection.set_progress_handler(lambda: counted.append(1), 10)
            database.memories.add("a", "m", steps("Stufe", 3))
            assert list(database.memories.open("a", "m").look_up(keys_of(steps("")[9])))
            return len(counted)

    monkeypatch.undo()
    assert 0 < instructions(3000) < 1.5 * instructions(30)


def test_the_entries_of_database_1_get_their_varieties(database_url, monkeypatch):
    brazil = Entry("en", "pt_BR", "Open 5 files.", "Abra 5 arquivos.")
    portugal = Entry("en-GB", "pt-PT", "Open 7 files.", "Abra 7 ficheiros.")
    with monkeypatch.context() as patch:
        upgrade = command.upgrade
        patch.setattr(migrations.command, "upgrade", lambda config, _: upgrade(config, "1"))
        patch.setattr(transactions, "REVISION", "1")
        with closing(Connections(locate(database_url))) as old, old.writing() as connection:
            connection.execute(text("INSERT INTO memories VALUES (1, 'a', 'm', 2, 0)"))
            for entry, position in ((brazil, 0), (portugal, 0), (portugal, 1)):
                row = {
                    "memory_id": 1,
                    "key": repr((entry, position)).encode(),
                    "exact": not position,
                }
                connection.execute(schema.memory_entries.insert(), row | entry._asdict())

    with closing(Database(locate(database_url))) as database:
        pattern = match_keys("en", "pt", "Open 9 files.")[1]
        found = database.memories.open("a", "m").look_up([pattern])
        assert {entry for _, entry in found} == {brazil, portugal}
        better = brazil._replace(target_language="pt-br", target="Abre 5 arquivos.")
        other = brazil._replace(target_language="pt-PT")
        assert database.memories.add("a", "m", [better, other]).entry_count == 3
        assert list(database.memories.entries("a", "m")) == [portugal, better, other]
