"""Stores how many characters each caller has translated in each month."""

from collections.abc import Mapping

from sqlalchemy import Connection, select

from dragoman.database.schema import usage
from dragoman.database.transactions import Connections
from dragoman.database.upserts import upsert

Counts = Mapping[tuple[str, str], int]  # by month and owner


class StoredUsage:
    def __init__(self, connections: Connections) -> None:
        self._connections = connections

    def add(self, counts: Counts) -> None:
        with self._connections.writing(durable=False) as connection:
            add_usage(connection, counts)

    def of_month(self, month: str) -> dict[str, int]:
        query = select(usage.c.owner, usage.c.characters).where(usage.c.month == month)
        with self._connections.reading() as connection:
            return dict(connection.execute(query).all())

    def history(self) -> list[tuple[str, str, int]]:
        """Lists each month, owner and count, the latest month first."""
        query = select(usage).where(usage.c.characters != 0)
        with self._connections.reading() as connection:
            rows = connection.execute(query.order_by(usage.c.month.desc(), usage.c.owner))
            return [(month, owner, characters) for month, owner, characters in rows]


def add_usage(connection: Connection, counts: Counts) -> None:
    insert = upsert(connection, usage)
    total = usage.c.characters + insert.excluded.characters
    connection.execute(
        insert.on_conflict_do_update(index_elements=["month", "owner"], set_={"characters": total}),
        [
            {"month": month, "owner": owner, "characters": characters}
            # Sorted, so that two replicas lock the rows in the same order.
            for (month, owner), characters in sorted(counts.items())
        ],
    )
