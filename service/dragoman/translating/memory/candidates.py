"""The entries that a memory holds for a request, in the order in which they are to be tried."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from dragoman.errors import InputError
from dragoman.translating.memory.entries import Entry, Memory
from dragoman.translating.memory.varieties import Fit, fit, names_variety

_MOST_CHARACTERS = 50_000_000  # of the entries that one request may bring into memory


class Candidates:
    def __init__(self, memory: Memory, keys: Collection[bytes], source: str, target: str) -> None:
        self._source, self._target = source, target
        self._asks_for_variety = names_variety(target)
        self._found: defaultdict[bytes, list[Entry]] = defaultdict(list)
        characters = 0
        for key, entry in memory.look_up(keys):
            characters += len(entry.source) + len(entry.target)
            if characters > _MOST_CHARACTERS:
                raise InputError(
                    f"the memory's entries for this text have over {_MOST_CHARACTERS:,} "
                    "characters; split it"
                )
            if fit(entry.target_language, target) is not Fit.OTHER_SCRIPT:
                self._found[key].insert(0, entry)

    def under(self, keys: Sequence[bytes]) -> list[Entry]:
        """Gives the best first. `keys` are those of the very text, and then of its pattern."""
        found = [(rank, each) for rank, key in enumerate(keys) for each in self._found.get(key, ())]
        found.sort(key=lambda pair: self._merit(*pair), reverse=True)  # of equals, the later
        return [entry for _, entry in found]

    def is_last_resort(self, entry: Entry) -> bool:
        """Whether the entry is for another region than the one that was asked for."""
        is_other = fit(entry.target_language, self._target) is Fit.OTHER_REGION
        return self._asks_for_variety and is_other

    def suits_better(self, entry: Entry, other: Entry) -> bool:
        """Whether the entry is nearer than the other to a variety that was asked for."""
        fits = [fit(each.target_language, self._target) for each in (entry, other)]
        return self._asks_for_variety and fits[0] > fits[1]

    def _merit(self, rank: int, entry: Entry) -> tuple[int, ...]:
        target = fit(entry.target_language, self._target)
        source = names_variety(self._source) and fit(entry.source_language, self._source)
        return target if self._asks_for_variety else 0, -rank, target, source
