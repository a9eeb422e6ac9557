"""Adds teams and suggestions, records a deliberate opening, and stores each memory anew.

An entry gains its variety, number and author, keys blind to case, and a place in the index.
"""

from typing import Any

import sqlalchemy as sa
from alembic import op

from dragoman.common.batches import batches
from dragoman.database.memory_index import BLOCKS_AT_ONCE, add_to_index
from dragoman.database.memory_rows import BATCH_ROWS, Import, count_new, recount
from dragoman.translating.memory.entries import Entry
from dragoman.translating.memory.near_index import WORDS_AT_ONCE

revision = "2"
down_revision = "1"

_LARGE_ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")
_FORMER = sa.table("former_entries", *map(sa.column, ("id", "memory_id", "exact", *Entry._fields)))


def upgrade() -> None:
    op.create_table("openings", sa.Column("time", sa.Double, primary_key=True))
    op.add_column("keys", sa.Column("team", sa.Text))
    op.add_column("memories", sa.Column("updated", sa.Double))
    for table, name, kind, default in (
        ("keys", "read_only", sa.Boolean(), "0"),
        ("memories", "listed", sa.Boolean(), "1"),
        ("memories", "pairs", sa.JSON(), "{}"),
        ("memories", "next_number", sa.BigInteger(), "0"),
    ):
        op.add_column(table, sa.Column(name, kind, nullable=False, server_default=default))
    _create_suggestions()
    for index in ("memory_entries_by_key", "memory_entries_in_order"):
        op.drop_index(index, "memory_entries")
    op.rename_table("memory_entries", _FORMER.name)
    op.create_index("former_entries_in_order", _FORMER.name, ["memory_id", "id"])
    _create_entries()
    connection = op.get_bind()
    owned = sa.text("SELECT id, owner FROM memories WHERE owner IS NOT NULL")
    for memory_id, owner in connection.execute(owned).all():
        # An import's id is positive, so these belong to none that is unfinished.
        _store_anew(connection, Import(memory_id, -memory_id, author=owner or None))
    op.execute("UPDATE memories SET updated = NULL")
    op.drop_table(_FORMER.name)


def _create_suggestions() -> None:
    op.create_table(
        "suggestions",
        sa.Column("id", _LARGE_ID, primary_key=True),
        *(_required(name, sa.Text) for name in ("owner", *Entry._fields)),
        sa.Column("author", sa.Text),
        _required("created", sa.Double),
        sa.Index("suggestions_by_owner", "owner", "id"),
        sqlite_autoincrement=True,
    )


def _create_entries() -> None:
    op.create_table(
        "memory_imports",
        sa.Column("id", _LARGE_ID, primary_key=True),
        _required("memory_id", sa.Integer, sa.ForeignKey("memories.id", ondelete="CASCADE")),
        _required("state", sa.Text),
        _required("renewed", sa.Double),
        sqlite_autoincrement=True,
    )
    place = ("memory_id", "key", "spelling", "variety", "import_id")
    op.create_table(
        "memory_entries",
        sa.Column("id", _LARGE_ID, primary_key=True),
        _required("memory_id", sa.Integer, sa.ForeignKey("memories.id")),
        _required("key", sa.LargeBinary),
        _required("exact", sa.Boolean),
        *(_required(name, sa.Text) for name in (*Entry._fields, "variety")),
        _required("import_id", sa.BigInteger),
        _required("spelling", sa.LargeBinary),
        _required("number", sa.BigInteger),
        sa.Column("author", sa.Text),
        sa.Column("updated", sa.Double),
        sa.Index("memory_entries_by_key", *place, unique=True),
        sa.Index("memory_entries_by_number", "memory_id", "number"),
        sa.Index("memory_entries_by_import", "import_id", "id"),
        sa.Index("memory_entries_in_order", "memory_id", "id"),
    )
    op.create_table(
        "memory_blocks",
        sa.Column("memory_id", sa.Integer, sa.ForeignKey("memories.id"), primary_key=True),
        sa.Column("segment", sa.Integer, primary_key=True),
        sa.Column("bucket", sa.Integer, primary_key=True),
        _required("data", sa.LargeBinary),
    )
    if op.get_bind().dialect.name == "postgresql":  # which would decompress them for each search
        op.execute("ALTER TABLE memory_blocks ALTER data SET STORAGE EXTERNAL")


def _store_anew(connection: sa.Connection, anew: Import) -> None:
    query = sa.select(_FORMER.c.id, *_FORMER.c[Entry._fields]).order_by(_FORMER.c.id)
    query = query.where(_FORMER.c.memory_id == anew.memory_id, _FORMER.c.exact).limit(BATCH_ROWS)
    rows = connection.execute(query).all()
    while rows:
        anew.store(connection, [Entry(*row[1:]) for row in rows], updated=None)
        rows = connection.execute(query.where(_FORMER.c.id > rows[-1].id)).all()
        if not rows or len(anew.words) > WORDS_AT_ONCE:
            for additions in batches(anew.words.take(), BLOCKS_AT_ONCE):
                add_to_index(connection, anew.memory_id, additions)
    recount(connection, anew.memory_id, count_new(connection, anew.id))


def _required(name: str, *definition: Any) -> sa.Column[Any]:
    return sa.Column(name, *definition, nullable=False)
