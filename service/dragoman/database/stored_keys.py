"""Stores named keys, as hashes."""

import re
import secrets
import time

from sqlalchemy import select, update

from dragoman.database.exceptions import NotFoundError
from dragoman.database.records import NamedKey, digest_of
from dragoman.database.schema import keys
from dragoman.database.transactions import Connections, upsert
from dragoman.errors import InputError

# "key-" starts the names that a server makes up for the keys of its options.
_NAME = re.compile(r"(?!key-[0-9a-f]{16}$)\w[\w.@-]{0,63}")


class StoredKeys:
    def __init__(self, connections: Connections) -> None:
        self._connections = connections

    def all(self) -> list[NamedKey]:
        with self._connections.reading() as connection:
            rows = connection.execute(select(keys).order_by(keys.c.name))
            return [NamedKey(*row) for row in rows]

    def add(self, name: str, *, quota: int | None = None, rate_limit: int | None = None) -> str:
        """Makes a key and returns it. It cannot be read again."""
        if not _NAME.fullmatch(name):
            raise InputError("a key's name is up to 64 letters, digits, '.', '@', '_' and '-'")
        secret = _new_secret()
        row = {"name": name, "digest": digest_of(secret), "quota": quota, "rate_limit": rate_limit}
        with self._connections.writing() as connection:
            insert = upsert(connection, keys).values(**row, created=time.time())
            if not connection.execute(insert.on_conflict_do_nothing()).rowcount:
                raise InputError(f"there is already a key named {name}; `keys renew` replaces it")
        return secret

    def renew(self, name: str) -> str:
        """Replaces a key, even a revoked one, with one that owns the same things."""
        secret = _new_secret()
        self.change(name, digest=digest_of(secret), revoked=None)
        return secret

    def revoke(self, name: str) -> None:
        self.change(name, revoked=time.time())

    def change(self, name: str, /, **columns: object) -> None:
        with self._connections.writing() as connection:
            statement = update(keys).where(keys.c.name == name).values(**columns)
            if not connection.execute(statement).rowcount:
                raise NotFoundError(f"there is no key named {name}")


def _new_secret() -> str:
    return f"dragoman_{secrets.token_hex(24)}"  # the prefix lets a scanner find a leaked one
