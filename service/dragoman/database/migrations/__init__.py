"""Brings a database up to today's schema, with Alembic."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection

from dragoman.database.exceptions import DatabaseError


def upgrade(connection: Connection) -> None:
    """Runs the missing migrations within the connection's transaction."""
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    try:
        command.upgrade(config, "head")
    except CommandError:
        raise DatabaseError("the database was written by a newer Dragoman; upgrade") from None
