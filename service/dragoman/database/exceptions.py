"""The errors of the database."""

from dragoman.errors import DragomanError, InputError


class DatabaseError(DragomanError):
    """The database cannot be reached, opened or written. The message holds no stored value."""


class NotFoundError(InputError):
    """Nothing of this name is stored, or it is someone else's."""


class StorageFullError(DragomanError):
    """The stored documents take all the room that they may."""


def no_document() -> NotFoundError:
    return NotFoundError("there is no such document; it may have expired")


def no_glossary() -> NotFoundError:
    return NotFoundError("there is no glossary with this id")


def no_memory() -> NotFoundError:
    return NotFoundError("there is no memory of this name")
