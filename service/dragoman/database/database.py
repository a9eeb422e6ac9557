"""The database as a whole."""

from dragoman.database.location import Location
from dragoman.database.stored_documents import StoredDocuments
from dragoman.database.stored_glossaries import StoredGlossaries
from dragoman.database.stored_keys import StoredKeys
from dragoman.database.stored_memories import StoredMemories
from dragoman.database.stored_usage import StoredUsage
from dragoman.database.transactions import Connections


class Database:
    """Each kind of thing that is stored. Every call blocks, and may raise `DatabaseError`."""

    def __init__(self, location: Location) -> None:
        self._connections = Connections(location)
        self.keys = StoredKeys(self._connections)
        self.usage = StoredUsage(self._connections)
        self.glossaries = StoredGlossaries(self._connections)
        self.memories = StoredMemories(self._connections)
        self.documents = StoredDocuments(self._connections)

    def close(self) -> None:
        self._connections.close()
