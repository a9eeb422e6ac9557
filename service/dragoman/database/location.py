"""Says where the database is, without loading SQLAlchemy."""

from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from dragoman.errors import InputError

URL_VARIABLE = "DRAGOMAN_DATABASE_URL"

_SQLITE = "sqlite:///"
_POSTGRESQL = ("postgresql://", "postgres://", "postgresql+")


@dataclass(frozen=True)
class Location:
    """Either an SQLite file or a PostgreSQL server."""

    path: Path | None = None
    url: str = field(default="", repr=False)  # it may hold a password

    def exists(self) -> bool:
        """False only if it is certain that nothing has been stored."""
        try:
            return self.path is None or self.path.exists()
        except OSError:
            return True


def locate(url: str | None) -> Location:
    """Reads a database URL. Without one, the database is an SQLite file in the store."""
    if not url:
        from dragoman.model.store import store_folder  # it loads NumPy, which `--help` must not

        return Location(store_folder().absolute() / "dragoman.db")
    if url.startswith(_POSTGRESQL):
        return Location(url=url)
    if url.startswith(_SQLITE) and (path := url.removeprefix(_SQLITE)) not in ("", ":memory:"):
        return Location(Path(unquote(path)).absolute())
    raise InputError(
        "the database URL must be sqlite:///PATH or postgresql://USER:PASSWORD@HOST/DATABASE"
    )
