"""The first schema."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "keys",
        sa.Column("name", sa.Text, primary_key=True),
        _required("digest", sa.LargeBinary),
        sa.Column("quota", sa.BigInteger),
        sa.Column("rate_limit", sa.Integer),
        _required("created", sa.Double),
        sa.Column("revoked", sa.Double),
    )
    op.create_table(
        "usage",
        sa.Column("month", sa.Text, primary_key=True),
        sa.Column("owner", sa.Text, primary_key=True),
        _required("characters", sa.BigInteger),
    )
    _create_glossaries()
    _create_memories()
    _create_documents()


def _create_glossaries() -> None:
    op.create_table(
        "glossaries",
        sa.Column("id", sa.Text, primary_key=True),
        _required("owner", sa.Text),
        _required("name", sa.Text),
        _required("created", sa.Double),
        sa.Index("glossaries_by_owner", "owner"),
    )
    op.create_table(
        "dictionaries",
        _part_of("glossaries", "glossary_id"),
        sa.Column("source", sa.Text, primary_key=True),
        sa.Column("target", sa.Text, primary_key=True),
        _required("entry_count", sa.Integer),
        _required("revision", sa.Text),
        _required("entries", sa.JSON),
    )


def _create_memories() -> None:
    op.create_table(
        "memories",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("owner", sa.Text),
        _required("name", sa.Text),
        _required("entry_count", sa.BigInteger),
        _required("created", sa.Double),
        sa.Index("memories_by_name", "owner", "name", unique=True),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "memory_entries",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("memory_id", sa.Integer, sa.ForeignKey("memories.id"), nullable=False),
        _required("key", sa.LargeBinary),
        _required("exact", sa.Boolean),
        _required("source_language", sa.Text),
        _required("target_language", sa.Text),
        _required("source", sa.Text),
        _required("target", sa.Text),
        sa.Index("memory_entries_by_key", "memory_id", "key", unique=True),
        sa.Index("memory_entries_in_order", "memory_id", "id"),
    )


def _create_documents() -> None:
    op.create_table(
        "documents",
        sa.Column("id", sa.Text, primary_key=True),
        _required("owner", sa.Text),
        _required("secret", sa.LargeBinary),
        _required("characters", sa.BigInteger),
        _required("size", sa.BigInteger),
        _required("created", sa.Double),
        _required("expires", sa.Double),
        _required("status", sa.Text),
        _required("progress", sa.Double),
        _required("attempts", sa.Integer),
        sa.Column("started", sa.Double),
        sa.Column("leased_until", sa.Double),
        sa.Column("error", sa.Text),
        _required("request", sa.JSON),
        _required("warnings", sa.JSON),
        sa.Index("documents_by_status", "status"),
        sa.Index("documents_by_expiry", "expires"),
    )
    op.create_table(
        "document_chunks",
        _part_of("documents", "document_id"),
        sa.Column("position", sa.Integer, primary_key=True),
        _required("data", sa.LargeBinary),
    )


def _required(name: str, kind: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False)


def _part_of(table: str, name: str) -> sa.Column[Any]:
    parent = sa.ForeignKey(f"{table}.id", ondelete="CASCADE")
    return sa.Column(name, sa.Text, parent, primary_key=True)
