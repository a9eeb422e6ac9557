"""Says where the database is, without loading SQLAlchemy."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from dragoman.common.folders import cache_folder, data_folder, state_folder
from dragoman.database.key_marks import KeyMarks
from dragoman.database.records import digest_of
from dragoman.errors import InputError

URL_VARIABLE = "DRAGOMAN_DATABASE_URL"

_FILE = "dragoman.db"
_SQLITE = "sqlite:///"
_POSTGRESQL = re.compile(r"postgres(?:ql)?(?:\+\w+)?://")  # perhaps with SQLAlchemy's driver


@dataclass(frozen=True)
class Location:
    """Either an SQLite file or a PostgreSQL server."""

    key_marks: KeyMarks
    path: Path | None = None
    former_path: Path | None = None  # where release 2 kept the file
    url: str = field(default="", repr=False)  # it may hold a password

    def __str__(self) -> str:
        return str(self.path or "PostgreSQL")

    def is_used(self) -> bool:
        """False only if it is certain that nothing has been stored."""
        try:
            if self.path is None or self.path.exists():
                return True
            if self.former_path and self.former_path.exists():
                return True
        except OSError:
            return True
        return self.key_marks.latest() is not None


def locate(url: str | None) -> Location:
    """Reads a database URL. Without one, the database is an SQLite file in the data folder."""
    if not url:
        path = data_folder().absolute() / _FILE
        return Location(_marks(str(path), path), path, cache_folder().absolute() / _FILE)
    if scheme := _POSTGRESQL.match(url):
        rest = url[scheme.end() :]
        address = rest.rpartition("@")[2].partition("?")[0]  # a new password changes nothing
        return Location(_marks(address), url=f"postgresql://{rest}")
    if url.startswith(_SQLITE) and (name := url.removeprefix(_SQLITE)) not in ("", ":memory:"):
        path = Path(unquote(name)).absolute()
        return Location(_marks(str(path), path), path)
    raise InputError(
        "the database URL must be sqlite:///PATH or postgresql://USER:PASSWORD@HOST/DATABASE"
    )


def _marks(address: str, path: Path | None = None) -> KeyMarks:
    """One in each of the user's folders, and one that goes wherever the file's folder goes."""
    folders = [state_folder(), data_folder().absolute()]
    files = [
        folder / ".had-keys" / digest_of(address).hex()[:32]
        for folder in folders
        if path is None or folder != path.parent
    ]
    return KeyMarks((*files, path.parent / ".had-keys" / path.name) if path else tuple(files))
