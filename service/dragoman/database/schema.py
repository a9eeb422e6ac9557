"""The tables. A change here needs a migration in `migrations/versions/`, and a new `REVISION`.

`owner` is the name of the caller's key, or empty on a server without keys. What a team shares is
owned by `team:NAME`, which can be no key's name.
"""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)

from dragoman.errors import InputError

REVISION = "3"

metadata = MetaData()


class _TextWithoutNul(TypeDecorator[str]):
    """Text without NUL. PostgreSQL cannot store that, and SQLite should behave the same."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        if value and "\0" in value:
            raise InputError("a name or a text to store may not hold a NUL character")
        return value


def _required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


_LARGE_ID = BigInteger().with_variant(Integer, "sqlite")


keys = Table(
    "keys",
    metadata,
    Column("name", _TextWithoutNul, primary_key=True),
    _required("digest", LargeBinary),
    Column("quota", BigInteger),
    Column("rate_limit", Integer),
    _required("created", Double),
    Column("revoked", Double),
    Column("team", _TextWithoutNul),
    _required("read_only", Boolean),
)

# When all keys were deleted on purpose. Servers that remember older keys open only for this.
openings = Table("openings", metadata, Column("time", Double, primary_key=True))

usage = Table(
    "usage",
    metadata,
    Column("month", _TextWithoutNul, primary_key=True),
    Column("owner", _TextWithoutNul, primary_key=True),
    _required("characters", BigInteger),
)

glossaries = Table(
    "glossaries",
    metadata,
    Column("id", _TextWithoutNul, primary_key=True),
    _required("owner", _TextWithoutNul),
    _required("name", _TextWithoutNul),
    _required("created", Double),
    Index("glossaries_by_owner", "owner"),
)

dictionaries = Table(
    "dictionaries",
    metadata,
    Column("glossary_id", ForeignKey("glossaries.id", ondelete="CASCADE"), primary_key=True),
    Column("source", _TextWithoutNul, primary_key=True),
    Column("target", _TextWithoutNul, primary_key=True),
    _required("entry_count", Integer),
    _required("revision", _TextWithoutNul),
    _required("entries", JSON),
)

memories = Table(
    "memories",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("owner", _TextWithoutNul),  # null while a deleted memory's entries are being removed
    _required("name", _TextWithoutNul),
    _required("entry_count", BigInteger),
    _required("created", Double),
    _required("listed", Boolean),  # false until its first import has been stored
    _required("pairs", JSON),  # counts the entries by their languages, such as "en pt-BR"
    _required("next_number", BigInteger),
    Column("updated", Double),
    Index("memories_by_name", "owner", "name", unique=True),
    sqlite_autoincrement=True,  # an id is never used again
)

# An import, from its start until the rows that it hides have been removed.
memory_imports = Table(
    "memory_imports",
    metadata,
    Column("id", _LARGE_ID, primary_key=True),
    Column("memory_id", ForeignKey("memories.id", ondelete="CASCADE"), nullable=False),
    _required("state", _TextWithoutNul),  # storing, and then stored or abandoned
    _required("renewed", Double),
    sqlite_autoincrement=True,
)

# An entry has a row under each of its keys, so that a look-up reads one index.
memory_entries = Table(
    "memory_entries",
    metadata,
    Column("id", _LARGE_ID, primary_key=True),
    Column("memory_id", ForeignKey("memories.id"), nullable=False),
    _required("key", LargeBinary),
    _required("exact", Boolean),  # whether the key is the entry's own, or its pattern's
    _required("source_language", _TextWithoutNul),
    _required("target_language", _TextWithoutNul),
    _required("source", _TextWithoutNul),
    _required("target", _TextWithoutNul),
    _required("variety", _TextWithoutNul),
    _required("import_id", BigInteger),
    _required("spelling", LargeBinary),
    _required("number", BigInteger),  # the entry's id in its memory; its replacement inherits it
    Column("author", _TextWithoutNul),  # a key's name
    Column("updated", Double),  # unknown for what release 2 stored
    Index(
        "memory_entries_by_key", "memory_id", "key", "spelling", "variety", "import_id", unique=True
    ),
    Index("memory_entries_by_number", "memory_id", "number"),
    Index("memory_entries_by_import", "import_id", "id"),
    Index("memory_entries_in_order", "memory_id", "id"),
)

# The index for near matches: see `translating/memory/near_index.py`.
memory_blocks = Table(
    "memory_blocks",
    metadata,
    Column("memory_id", ForeignKey("memories.id"), primary_key=True),
    Column("segment", Integer, primary_key=True),
    Column("bucket", Integer, primary_key=True),
    _required("data", LargeBinary),
)

# Translations that someone has proposed, until a reviewer approves or dismisses them.
suggestions = Table(
    "suggestions",
    metadata,
    Column("id", _LARGE_ID, primary_key=True),
    _required("owner", _TextWithoutNul),
    _required("source_language", _TextWithoutNul),
    _required("target_language", _TextWithoutNul),
    _required("source", _TextWithoutNul),
    _required("target", _TextWithoutNul),
    Column("author", _TextWithoutNul),
    _required("created", Double),
    Index("suggestions_by_owner", "owner", "id"),
    sqlite_autoincrement=True,
)

documents = Table(
    "documents",
    metadata,
    Column("id", _TextWithoutNul, primary_key=True),
    _required("owner", _TextWithoutNul),
    _required("secret", LargeBinary),
    _required("characters", BigInteger),
    _required("size", BigInteger),
    _required("created", Double),
    _required("expires", Double),
    _required("status", _TextWithoutNul),
    _required("progress", Double),
    _required("attempts", Integer),
    Column("started", Double),
    Column("leased_until", Double),  # after this, another replica may take the job over
    Column("error", _TextWithoutNul),
    Column("error_code", _TextWithoutNul),
    _required("request", JSON),
    _required("warnings", JSON),
    Index("documents_by_status", "status"),
    Index("documents_by_expiry", "expires"),
)

# The upload until it is translated, and then the result. In pieces, so that memory stays bounded.
document_chunks = Table(
    "document_chunks",
    metadata,
    Column("document_id", ForeignKey("documents.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    _required("data", LargeBinary),
)

# A review is kept as a document of its own, whose file is the upload. So it has an owner, takes
# room and expires as documents do.
reviews = Table(
    "reviews",
    metadata,
    Column("id", ForeignKey("documents.id", ondelete="CASCADE"), primary_key=True),
    _required("version", Integer),  # of the JSON here and in its sentences
    _required("draft", JSON),
)

review_sentences = Table(
    "review_sentences",
    metadata,
    Column("review_id", ForeignKey("reviews.id", ondelete="CASCADE"), primary_key=True),
    Column("number", Integer, primary_key=True),
    _required("sentence", JSON),
    _required("doubtful", Boolean),
    Column("correction", JSON(none_as_null=True)),
    _required("approved", Boolean),
    Column("memory", _TextWithoutNul),  # the name of the one that it was last put into
)
