"""Reads a memory or a glossary that a command names, straight from the server's database."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager

from dragoman.database.database import Database
from dragoman.database.exceptions import NotFoundError
from dragoman.database.location import URL_VARIABLE, locate
from dragoman.errors import InputError
from dragoman.translating.memory.entries import Entry


@contextmanager
def referred_to(reference: str) -> Iterator[tuple[Database, str, str]]:
    """Opens the database for `KIND:NAME` or `KIND:KEY/NAME`, and gives it, the key and the name."""
    kind, _, path = reference.partition(":")
    caller, _, name = path.rpartition("/")
    location = locate(os.environ.get(URL_VARIABLE))
    if not location.is_used():
        raise InputError(f"there is no {reference}: {location.path} is missing; set {URL_VARIABLE}")
    with closing(Database(location)) as database:
        try:
            yield database, caller, name
        except NotFoundError:
            advice = f"one that belongs to a key or its team is named {kind}:KEY/NAME"
            raise InputError(f"the database has no {reference}; {advice}") from None


def stored_entries(reference: str) -> Iterator[Entry]:
    with referred_to(reference) as (database, caller, name):
        yield from database.memories.entries(caller, name)
