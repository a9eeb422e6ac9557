"""Gives what one caller has stored to another."""

from collections import Counter
from dataclasses import dataclass
from itertools import count

from sqlalchemy import Connection, func, select, update

from dragoman.database.exceptions import NotFoundError
from dragoman.database.records import OPTION_KEY_NAME, month_of
from dragoman.database.schema import documents, glossaries, keys, memories
from dragoman.database.stored_usage import add_usage
from dragoman.database.transactions import Connections
from dragoman.errors import InputError

_LONGEST_STEM = 58  # of a memory's new name, which leaves room for its number


@dataclass(frozen=True)
class Holdings:
    glossaries: int
    memories: int
    documents: int

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def __str__(self) -> str:
        return ", ".join(f"{kind}: {number}" for kind, number in vars(self).items())


class Owners:
    def __init__(self, connections: Connections) -> None:
        self._connections = connections

    def holdings(self, owner: str) -> Holdings:
        with self._connections.reading() as connection:
            return _holdings(connection, owner)

    def give(self, owner: str, heir: str) -> tuple[Holdings, dict[str, str]]:
        """Says what was given, and the new names of memories whose names the heir had used."""
        if owner == heir:
            raise InputError("a key cannot give to itself")
        with self._connections.writing(alone=True) as connection:
            is_named = connection.scalar(select(keys.c.name).filter_by(name=heir))
            if not (is_named or OPTION_KEY_NAME.fullmatch(heir)):
                raise NotFoundError(f"there is no key named {heir}")
            given, renamed = _holdings(connection, owner), _rename(connection, owner, heir)
            _move_charges(connection, owner, heir)
            for table in (glossaries, memories, documents):
                connection.execute(update(table).filter_by(owner=owner).values(owner=heir))
        return given, renamed


def _holdings(connection: Connection, owner: str) -> Holdings:
    counts = (
        select(func.count()).where(table.c.owner == owner)
        for table in (glossaries, memories, documents)
    )
    return Holdings(*(connection.execute(each).scalar_one() for each in counts))


def _rename(connection: Connection, owner: str, heir: str) -> dict[str, str]:
    given, held = (
        set(connection.scalars(select(memories.c.name).filter_by(owner=each)))
        for each in (owner, heir)
    )
    renamed: dict[str, str] = {}
    for name in sorted(given & held):
        taken = {*given, *held, *renamed.values()}
        names = (f"{name[:_LONGEST_STEM]}-{number}" for number in count(2))
        renamed[name] = next(each for each in names if each not in taken)
        memory = update(memories).filter_by(owner=owner, name=name)
        connection.execute(memory.values(name=renamed[name]))
    return renamed


def _move_charges(connection: Connection, owner: str, heir: str) -> None:
    """An unfinished document may yet be refunded, to whoever owns it then."""
    unfinished = select(*documents.c["created", "characters"]).where(
        documents.c.owner == owner, documents.c.status.in_(["queued", "translating"])
    )
    counts: Counter[tuple[str, str]] = Counter()
    for created, characters in connection.execute(unfinished):
        counts[month_of(created), owner] -= characters
        counts[month_of(created), heir] += characters
    if counts:
        add_usage(connection, counts)
