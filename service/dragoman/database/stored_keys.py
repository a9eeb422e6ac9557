"""Stores named keys, as hashes."""

import re
import secrets
import time

from sqlalchemy import delete, func, insert, select, update

from dragoman.database.exceptions import NotFoundError, lost_database
from dragoman.database.key_marks import KeyMarks
from dragoman.database.owners import join_team
from dragoman.database.records import OPTION_KEY_NAME, NamedKey, digest_of
from dragoman.database.schema import keys, openings
from dragoman.database.transactions import Connections
from dragoman.database.upserts import upsert
from dragoman.errors import InputError

_NAME = re.compile(rf"(?!{OPTION_KEY_NAME.pattern}$)\w[\w.@-]{{0,63}}")


class StoredKeys:
    def __init__(self, connections: Connections, marks: KeyMarks) -> None:
        self._connections = connections
        self._marks = marks

    def all(self) -> list[NamedKey]:
        """Raises `LostDatabaseError` if there have been keys, and nobody meant them to go."""
        marked = self._marks.latest()  # first, since a key is marked after it is stored
        with self._connections.reading(uncached=True) as connection:
            rows = connection.execute(select(keys).order_by(keys.c.name))
            found = [NamedKey(*row) for row in rows]
            if not found and marked is not None:
                opened = connection.scalar(select(func.max(openings.c.time)))
                if opened is None or opened < marked:
                    raise lost_database("empty or outdated")
        self._marks.record(max((key.created for key in found), default=0))
        return found

    def add(
        self,
        name: str,
        *,
        quota: int | None = None,
        rate_limit: int | None = None,
        team: str | None = None,
        read_only: bool = False,
    ) -> str:
        """Makes a key and returns it. It cannot be read again."""
        if not _NAME.fullmatch(name):
            raise InputError("a key's name is up to 64 letters, digits, '.', '@', '_' and '-'")
        secret = _new_secret()
        row = {"name": name, "digest": digest_of(secret), "quota": quota, "rate_limit": rate_limit}
        with self._connections.writing(alone=True) as connection:
            created = time.time()
            new = upsert(connection, keys).values(**row, read_only=read_only, created=created)
            if not connection.scalar(new.on_conflict_do_nothing().returning(keys.c.name)):
                raise InputError(f"there is already a key named {name}; `keys renew` replaces it")
            if team is not None:
                join_team(connection, name, team)
        self._marks.record(created)
        return secret

    def renew(self, name: str) -> str:
        """Replaces a key, even a revoked one, with one that owns the same things."""
        secret = _new_secret()
        self.change(name, digest=digest_of(secret), revoked=None)
        return secret

    def revoke(self, name: str) -> None:
        self.change(name, revoked=time.time())

    def open_to_all(self) -> None:
        """Deletes the keys, which must all have been revoked, so that servers need none."""
        with self._connections.writing() as connection:
            gone = connection.execute(delete(keys).returning(keys.c.name, keys.c.revoked))
            if in_use := sorted(name for name, revoked in gone if not revoked):
                raise InputError(f"revoke these keys first: {', '.join(in_use)}")
            connection.execute(delete(openings))
            now = max(time.time(), self._marks.latest() or 0)  # clocks may differ
            connection.execute(insert(openings), {"time": now})

    def change(self, name: str, /, **columns: object) -> None:
        with self._connections.writing() as connection:
            statement = update(keys).where(keys.c.name == name).values(**columns)
            if not connection.execute(statement).rowcount:
                raise NotFoundError(f"there is no key named {name}")


def _new_secret() -> str:
    return f"dragoman_{secrets.token_hex(24)}"  # the prefix lets a scanner find a leaked one
