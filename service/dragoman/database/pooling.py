"""The settings that connections to both kinds of database share."""

from typing import Any

PATIENCE_SECONDS = 30  # for another writer, or for a server's answer
POOL_SIZES: dict[str, Any] = {"pool_size": 8, "max_overflow": 24}
# In autocommit mode a read is one statement.
ENGINE_OPTIONS: dict[str, Any] = {"isolation_level": "AUTOCOMMIT", "hide_parameters": True}
