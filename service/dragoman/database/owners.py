"""Says who owns what a caller stores, and gives it to another key or to a team."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import count

from sqlalchemy import BindParameter, ColumnElement, Connection, func, literal, select, update

from dragoman.database.exceptions import NotFoundError
from dragoman.database.records import OPTION_KEY_NAME, month_of
from dragoman.database.schema import documents, glossaries, keys, memories, suggestions
from dragoman.database.stored_usage import add_usage
from dragoman.database.transactions import Connections
from dragoman.errors import InputError

_TEAM = "team:"
_TEAM_NAME = re.compile(r"\w[\w.@-]{0,63}")
_SHARED = (glossaries, memories, suggestions)
_LONGEST_STEM = 58  # of a memory's new name, which leaves room for its number


def owner_for(caller: str | BindParameter[str]) -> ColumnElement[str]:
    """The owner of a caller's glossaries, memories and suggestions: its team, or else itself.

    The database decides, so a server's older copy of the keys cannot reach the wrong team.
    """
    name = literal(caller, keys.c.name.type) if isinstance(caller, str) else caller
    team = select(_TEAM + keys.c.team).where(keys.c.name == name)
    return func.coalesce(team.scalar_subquery(), name)


@dataclass(frozen=True)
class Holdings:
    glossaries: int
    memories: int
    suggestions: int
    documents: int

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def __str__(self) -> str:
        return ", ".join(f"{kind}: {number}" for kind, number in vars(self).items() if number)


class Owners:
    def __init__(self, connections: Connections) -> None:
        self._connections = connections

    def holdings(self, owner: str) -> Holdings:
        with self._connections.reading() as connection:
            return _holdings(connection, owner)

    def give(self, owner: str, heir: str) -> tuple[Holdings, dict[str, str]]:
        """Says what was given, and the new names of memories whose names the heir had used."""
        with self._connections.writing(alone=True) as connection:
            is_named = connection.scalar(select(keys.c.name).filter_by(name=heir))
            if not (is_named or OPTION_KEY_NAME.fullmatch(heir)):
                raise NotFoundError(f"there is no key named {heir}")
            shared_by = connection.execute(select(owner_for(heir))).scalar_one()
            if owner in (heir, shared_by):
                raise InputError("a key cannot give to itself")
            given = _holdings(connection, owner)
            _move_charges(connection, owner, heir)
            connection.execute(update(documents).filter_by(owner=owner).values(owner=heir))
            return given, _move_shared(connection, owner, shared_by)

    def join(self, name: str, team: str | None) -> tuple[Holdings, dict[str, str]]:
        """Moves a key to a team, or out of any. As `give`, it says what the key brought along."""
        with self._connections.writing(alone=True) as connection:
            return join_team(connection, name, team)


def join_team(
    connection: Connection, name: str, team: str | None
) -> tuple[Holdings, dict[str, str]]:
    """What the key has stored alone becomes the team's. What a former team has stays there."""
    if team is not None and not _TEAM_NAME.fullmatch(team):
        raise InputError("a team's name is up to 64 letters, digits, '.', '@', '_' and '-'")
    if not connection.execute(update(keys).filter_by(name=name).values(team=team)).rowcount:
        raise NotFoundError(f"there is no key named {name}")
    if team is None:
        return Holdings(0, 0, 0, 0), {}
    brought = replace(_holdings(connection, name), documents=0)
    return brought, _move_shared(connection, name, _TEAM + team)


def _holdings(connection: Connection, owner: str) -> Holdings:
    counts = (select(func.count()).where(each.c.owner == owner) for each in (*_SHARED, documents))
    return Holdings(*(connection.execute(each).scalar_one() for each in counts))


def _move_shared(connection: Connection, owner: str, heir: str) -> dict[str, str]:
    renamed = _rename(connection, owner, heir)
    for table in _SHARED:
        connection.execute(update(table).filter_by(owner=owner).values(owner=heir))
    return renamed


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
