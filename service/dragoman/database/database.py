"""The database as a whole."""

from dragoman.database.location import Location
from dragoman.database.owners import Owners
from dragoman.database.stored_documents import StoredDocuments
from dragoman.database.stored_entries import StoredEntries
from dragoman.database.stored_glossaries import StoredGlossaries
from dragoman.database.stored_keys import StoredKeys
from dragoman.database.stored_memories import StoredMemories
from dragoman.database.stored_reviews import StoredReviews
from dragoman.database.stored_suggestions import StoredSuggestions
from dragoman.database.stored_usage import StoredUsage
from dragoman.database.transactions import Connections


class Database:
    """Each kind of thing that is stored. Every call blocks, and may raise `DatabaseError`."""

    def __init__(self, location: Location, *, anew: bool = False) -> None:
        """A database that has held keys and is lost is created again only with `anew`."""
        self._connections = Connections(location, anew=anew)
        self.keys = StoredKeys(self._connections, location.key_marks)
        self.usage = StoredUsage(self._connections)
        self.glossaries = StoredGlossaries(self._connections)
        self.memories = StoredMemories(self._connections)
        self.entries = StoredEntries(self._connections, self.memories)
        self.suggestions = StoredSuggestions(self._connections, self.memories)
        self.documents = StoredDocuments(self._connections)
        self.reviews = StoredReviews(self._connections)
        self.owners = Owners(self._connections)

    def is_sound(self) -> bool:
        """False once the database was found lost or replaced. It must then be opened again."""
        return self._connections.is_sound()

    def verify(self) -> None:
        self._connections.verify()

    def close(self) -> None:
        self._connections.close()
