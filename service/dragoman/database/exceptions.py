"""The errors of the database."""

from dragoman.errors import DragomanError, InputError


class DatabaseError(DragomanError):
    """The database cannot be reached, opened or written. The message holds no stored value."""

    code = "database_unavailable"


class LostDatabaseError(DatabaseError):
    """The database is damaged, or gone with its keys. Unlike an outage, this does not pass."""


class NotFoundError(InputError):
    """Nothing of this name is stored, or it is someone else's."""

    code = "not_found"


class StaleEditError(InputError):
    """An edit would replace or delete a text that its sender has not seen."""

    code = "stale_edit"


class StorageFullError(DragomanError):
    """The stored documents take all the room that they may."""

    code = "storage_full"


def lost_database(state: str) -> LostDatabaseError:
    return LostDatabaseError(
        f"the database is {state} and its keys are lost, so the server stays closed; restore it, "
        "make new keys with `dragoman keys add NAME`, or let everyone in with `dragoman keys open`"
    )


def damaged_database(reason: str) -> LostDatabaseError:
    return LostDatabaseError(
        f"the database is damaged ({reason}), so the server stays closed; restore a backup, or "
        "put it aside and make new keys with `dragoman keys add NAME`"
    )


def unseen(source: str, target: str, author: str | None = None) -> StaleEditError:
    message = "another translation is stored, which the edit would lose; add it to seen to go on"
    return StaleEditError(message, source=source, target=target, author=author or "")


def no_document() -> NotFoundError:
    return NotFoundError(
        "there is no such document; it may have expired", code="document_not_found"
    )


def no_review() -> NotFoundError:
    return NotFoundError("there is no such review; it may have expired", code="review_not_found")


def no_sentence() -> NotFoundError:
    return NotFoundError("the review has no sentence of this number")


def no_glossary() -> NotFoundError:
    return NotFoundError("there is no glossary with this id", code="glossary_not_found")


def no_memory() -> NotFoundError:
    return NotFoundError("there is no memory of this name", code="memory_not_found")


def no_entry() -> NotFoundError:
    return NotFoundError("the memory has no entry with this id", code="entry_not_found")


def no_suggestion() -> NotFoundError:
    return NotFoundError(
        "there is no suggestion with this id; it may have been reviewed",
        code="suggestion_not_found",
    )
