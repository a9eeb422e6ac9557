"""Keeps each variety in a memory, makes imports atomic, and records a deliberate opening."""

from collections import Counter

import sqlalchemy as sa
from alembic import op

from dragoman.common.languages import normalise_code
from dragoman.translating.memory.entries import Entry, keys_of
from dragoman.translating.memory.varieties import variety_of

revision = "2"
down_revision = "1"

_ROWS_AT_ONCE = 2_000
_COLUMNS = ("id", "memory_id", "key", "exact", "variety", *Entry._fields)
_entries = sa.table("memory_entries", *map(sa.column, _COLUMNS))
_LANGUAGES = _entries.c["source_language", "target_language"]
_ADD_PATTERN = sa.text("""
    INSERT INTO memory_entries
        (memory_id, key, exact, variety, source_language, target_language, source, target)
    VALUES (:memory_id, :key, false, :variety, :source_language, :target_language, :source, :target)
    ON CONFLICT DO NOTHING
""")


def upgrade() -> None:
    op.create_table("openings", sa.Column("time", sa.Double, primary_key=True))
    op.create_table(
        "memory_imports",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column(
            "memory_id",
            sa.Integer,
            sa.ForeignKey("memories.id", ondelete="CASCADE"),
            nullable=False,
        ),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("renewed", sa.Double, nullable=False),
        sqlite_autoincrement=True,
    )
    for table, name, kind, default in (
        ("memories", "listed", sa.Boolean(), "1"),
        ("memory_entries", "variety", sa.Text(), ""),
        ("memory_entries", "import_id", sa.BigInteger(), "0"),
    ):
        op.add_column(table, sa.Column(name, kind, nullable=False, server_default=default))
    op.drop_index("memory_entries_by_key", "memory_entries")
    connection = op.get_bind()
    found = connection.execute(sa.select(_entries.c.memory_id, *_LANGUAGES).distinct()).all()
    _fill_varieties(connection, {(source, target) for _, source, target in found})
    place = ["memory_id", "key", "variety", "import_id"]
    op.create_index("memory_entries_by_key", "memory_entries", place, unique=True)
    op.create_index("memory_entries_by_import", "memory_entries", ["import_id", "id"])
    spellings = Counter((id, normalise_code(a), normalise_code(b)) for id, a, b in found)
    for memory_id in {id for (id, _, _), count in spellings.items() if count > 1}:
        _restore_patterns(connection, memory_id)


def _fill_varieties(connection: sa.Connection, pairs: set[tuple[str, str]]) -> None:
    languages = sa.literal_column("source_language || ' ' || target_language", sa.Text)
    varieties = {" ".join(pair): variety_of(*pair) for pair in pairs if variety_of(*pair)}
    if varieties:
        regional = sa.update(_entries).where(languages.in_(varieties))
        connection.execute(regional.values(variety=sa.case(varieties, value=languages)))


def _restore_patterns(connection: sa.Connection, memory_id: int) -> None:
    """Varieties shared the row of a pattern, such as that of `Wait 5 seconds`. Gives each one."""
    query = sa.select(_entries.c.id, _entries.c.variety, *_entries.c[Entry._fields])
    query = query.where(_entries.c.memory_id == memory_id, _entries.c.exact)
    query = query.order_by(_entries.c.id.desc()).limit(_ROWS_AT_ONCE)
    rows = connection.execute(query).all()
    while rows:
        patterns = [
            {"memory_id": memory_id, "key": key, "variety": variety, **Entry(*entry)._asdict()}
            for _, variety, *entry in rows
            for key in keys_of(Entry(*entry))[1:]
        ]
        if patterns:
            connection.execute(_ADD_PATTERN, patterns)
        rows = connection.execute(query.where(_entries.c.id < rows[-1].id)).all()
