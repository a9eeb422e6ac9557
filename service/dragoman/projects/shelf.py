"""People's translations whose source has left its place, for any file that gains that source."""

from collections import defaultdict
from collections.abc import Iterable

from dragoman.common.languages import standard_tag
from dragoman.formats.document import Unit
from dragoman.projects.fingerprints import form
from dragoman.projects.records import Existing, OutputRecord, SetAside


class Shelf:
    def __init__(self, records: Iterable[OutputRecord] = ()) -> None:
        self._items: defaultdict[tuple[str, str, str], list[Existing]] = defaultdict(list)
        self._arrivals: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        for record in records:
            for each in record.set_aside:
                self.add(record.target, each)

    def arrivals(self, target: str, format: str) -> set[str]:
        """The identities of the source passages that some file has gained since the last run."""
        return self._arrivals[standard_tag(target), format]

    def add(self, target: str, item: SetAside) -> None:
        identity = item.existing.record.identity
        self._items[identity, standard_tag(target), item.format].append(item.existing)

    def find(self, target: str, format: str, unit: Unit, identity: str) -> Existing | None:
        """The last one added, unless another had the unit's key or markup."""
        items = self._items.get((identity, standard_tag(target), format), [])
        return max(reversed(items), key=lambda each: each.record.form == form(unit), default=None)
