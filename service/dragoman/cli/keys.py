"""`dragoman keys`: the named keys of a server. Running servers follow each change at once."""

import logging
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from dragoman.cli.tables import print_table
from dragoman.database.exceptions import DatabaseError
from dragoman.database.location import URL_VARIABLE, locate
from dragoman.database.records import NamedKey, month_of
from dragoman.errors import InputError

if TYPE_CHECKING:
    from dragoman.database.database import Database

logger = logging.getLogger(__name__)

app = typer.Typer(help="Add, list and revoke a server's named keys.", rich_markup_mode=None)

Name = Annotated[str, typer.Argument(help="Whose key it is. The log shows this name.")]
Quota = Annotated[
    int | None, typer.Option(min=0, max=10**15, help="Characters a month; 0 is no quota.")
]
RateLimit = Annotated[
    int | None,
    typer.Option(min=0, max=10**9, help="Requests a minute; 0 is none. By default the server's."),
]
Team = Annotated[
    str | None, typer.Option(metavar="NAME", help="A team's keys share glossaries and memories.")
]
_READ_ONLY_HELP = "A read-only key uses glossaries and memories, but cannot change them."
DatabaseUrl = Annotated[
    str | None,
    typer.Option(envvar=URL_VARIABLE, metavar="URL", help="By default, SQLite in the data folder."),
]


@app.command()
def add(
    name: Name,
    team: Team = None,
    read_only: Annotated[bool, typer.Option("--read-only", help=_READ_ONLY_HELP)] = False,
    quota: Quota = None,
    rate_limit: RateLimit = None,
    database_url: DatabaseUrl = None,
) -> None:
    """Make a key and print it. From then on, the server needs a key from everyone."""
    with _open(database_url, anew=True) as database:
        _show(
            database.keys.add(
                name, quota=quota or None, rate_limit=rate_limit, team=team, read_only=read_only
            )
        )
        if unowned := database.owners.holdings(""):
            logger.info(
                "some things were stored without a key (%s); `dragoman keys give %s` moves them",
                *(unowned, name),
            )


@app.command("list")
def list_keys(database_url: DatabaseUrl = None) -> None:
    """List the keys, with the characters that each has used this month."""
    keys: list[NamedKey] = []
    if locate(database_url).is_used():
        with _open(database_url) as database:
            keys, used = database.keys.all(), database.usage.of_month(month_of(time.time()))
    if not keys:
        logger.info("there are no named keys; try `dragoman keys add NAME`")
        return
    headings = ("NAME", "USED", "QUOTA", "RATE LIMIT", "CREATED", "REVOKED", "TEAM", "ACCESS")
    print_table([headings, *(_describe(key, used.get(key.name, 0)) for key in keys)])


@app.command()
def usage(
    name: Annotated[str | None, typer.Argument(help="A key's name. By default, all keys.")] = None,
    team: Annotated[str | None, typer.Option(metavar="NAME", help="Only this team's keys.")] = None,
    database_url: DatabaseUrl = None,
) -> None:
    """Show the characters that each key has used, month by month."""
    rows = []
    if locate(database_url).is_used():
        with _open(database_url) as database:
            teams = {key.name: key.team for key in database.keys.all()}
            rows = [
                (month, owner or "-", teams.get(owner) or "-", f"{characters:,}")
                for month, owner, characters in database.usage.history()
                if name in (None, owner) and team in (None, teams.get(owner))
            ]
    if rows:
        print_table([("MONTH", "NAME", "TEAM", "USED"), *rows])
    else:
        logger.info("no usage is recorded%s", f" for {name or team}" if name or team else "")


@app.command("set")
def change(
    name: Name,
    team: Team = None,
    no_team: Annotated[
        bool, typer.Option("--no-team", help="Leave the team, which keeps what it shares.")
    ] = False,
    read_only: Annotated[
        bool | None, typer.Option("--read-only/--read-write", help=_READ_ONLY_HELP)
    ] = None,
    quota: Quota = None,
    rate_limit: RateLimit = None,
    database_url: DatabaseUrl = None,
) -> None:
    """Change a key's team, access, quota or rate limit. It joins a team with what it has stored."""
    given = {"quota": quota, "rate_limit": rate_limit, "read_only": read_only}
    changes = {column: value for column, value in given.items() if value is not None}
    if not (changes or no_team or team is not None):
        raise InputError("give --team, --read-only, --quota, --rate-limit or another option")
    if no_team and team is not None:
        raise InputError("give either --team or --no-team")
    with _open(database_url) as database:
        if no_team or team is not None:
            brought, renamed = database.owners.join(name, team)
            if brought:
                logger.info("now shared with the team %s: %s", team, brought)
            _warn_of_renaming(f"the team {team}", renamed)
        if changes:
            database.keys.change(name, **changes | ({"quota": None} if quota == 0 else {}))


@app.command()
def revoke(name: Name, database_url: DatabaseUrl = None) -> None:
    """Stop a key from working. What it has stored is kept, for `renew`."""
    with _open(database_url) as database:
        database.keys.revoke(name)


@app.command()
def renew(name: Name, database_url: DatabaseUrl = None) -> None:
    """Replace a key with a new one, which keeps its glossaries, memories and usage."""
    with _open(database_url) as database:
        _show(database.keys.renew(name))


@app.command()
def give(
    name: Annotated[str, typer.Argument(help="A key's name, as `list` or the log shows it.")],
    owner: Annotated[
        str,
        typer.Option("--from", metavar="NAME", help="Give what this key, or team:NAME, has."),
    ] = "",
    database_url: DatabaseUrl = None,
) -> None:
    """Give a key the glossaries, memories and documents that were stored without one."""
    with _open(database_url) as database:
        given, renamed = database.owners.give(owner, name)
    if not given:
        raise InputError(f"nothing was stored {f'by {owner}' if owner else 'without a key'}")
    logger.info("given to %s: %s", name, given)
    _warn_of_renaming(name, renamed)


@app.command("open")
def open_to_all(database_url: DatabaseUrl = None) -> None:
    """Let everyone in again, once all keys are revoked or their database is lost."""
    with _open(database_url, anew=True) as database:
        database.keys.open_to_all()
    logger.info("there are no named keys now, so a server without --api-key lets everyone in")


@contextmanager
def _open(url: str | None, *, anew: bool = False) -> Iterator["Database"]:
    from dragoman.database.database import Database

    location = locate(url)
    try:
        with closing(Database(location, anew=anew)) as database:
            if not anew:
                database.keys.all()  # says so if the keys are lost
            yield database
    except DatabaseError as error:
        raise DatabaseError(f"{location}: {error}") from None


def _warn_of_renaming(heir: str, renamed: dict[str, str]) -> None:
    for old, new in renamed.items():
        logger.warning("%s had a memory named %s, so the one given is now %s", heir, old, new)


def _show(key: str) -> None:
    print(key)
    logger.info("only its hash is stored, so this key cannot be shown again")


def _describe(key: NamedKey, used: int) -> tuple[str, ...]:
    rate_limit = "default" if key.rate_limit is None else f"{key.rate_limit or 'none'}"
    quota = f"{key.quota:,}" if key.quota else "none"
    days = _day(key.created), _day(key.revoked)
    access = "read-only" if key.read_only else "read-write"
    return key.name, f"{used:,}", quota, rate_limit, *days, key.team or "-", access


def _day(moment: float | None) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(moment)) if moment else "-"
