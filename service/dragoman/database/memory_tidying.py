"""Removes the rows of a memory that no reader sees any more, in many short transactions."""

from sqlalchemy import delete, select

from dragoman.database.memory_rows import BATCH_ROWS, IS_RIVAL, OTHER
from dragoman.database.schema import memories
from dragoman.database.schema import memory_entries as entries
from dragoman.database.transactions import Connections


def remove_hidden_rows(
    connections: Connections, memory_id: int, import_id: int, *, is_stored: bool
) -> None:
    """Removes the rows that an import has replaced or, if it was abandoned, its own."""
    own = select(entries.c.id).where(entries.c.import_id == import_id).order_by(entries.c.id)
    last = 0
    while True:
        with connections.reading() as connection:
            ids = connection.scalars(own.where(entries.c.id > last).limit(BATCH_ROWS)).all()
            if not ids:
                return
            hidden, last = ids, ids[-1]
            if is_stored:
                in_batch = entries.c.import_id == import_id, entries.c.id.between(ids[0], last)
                rivals = select(entries.c.id, OTHER.c.id).where(*in_batch, *IS_RIVAL)
                hidden = [min(pair) for pair in connection.execute(rivals)]
        if hidden:
            with connections.writing(durable=False) as connection:
                lock = select(memories.c.id).where(memories.c.id == memory_id).with_for_update()
                connection.execute(lock)
                in_memory = entries.c.memory_id == memory_id, entries.c.id.in_(hidden)
                connection.execute(delete(entries).where(*in_memory))
