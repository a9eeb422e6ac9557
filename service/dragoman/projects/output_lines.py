"""The lines of a translated document, and the passages that they belong to."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from dragoman.formats.prepared_file import PreparedFile
from dragoman.text.core.content import count_line_ends, spelling_of
from dragoman.translating.pairing.alignment import Item, align
from dragoman.translating.pairing.passages import item_of


class OutputLines:
    def __init__(self, output: PreparedFile | None) -> None:
        self.units = output.document.lines() if output else []
        self.items = [item_of(each, output.file.target) for each in self.units] if output else []
        self.sketches = {item.sketch.digest: item.sketch for item in self.items}
        self._is_cut = bool(output and output.document.is_cut)

    def pair(self, expected: Sequence[Sequence[Item]]) -> dict[int, int]:
        """For each line that has a partner among the expected ones, the index of its passage."""
        owners = [index for index, items in enumerate(expected) for _ in items]
        pairs = align([item for items in expected for item in items], self.items)
        return {line: owners[index] for index, line in pairs.items()}

    def gather(self, owners: Mapping[int, int]) -> defaultdict[int, list[int]]:
        """The lines of each passage. A line without a partner joins the one before, if it can."""
        owned: defaultdict[int, list[int]] = defaultdict(list)
        before = None
        for index, line in enumerate(self.units):
            owner = owners.get(index, before)
            can_join = line.gap is not None and owner == before
            before = owner if owner is not None and (can_join or not owned[owner]) else None
            if before is not None:
                owned[before].append(index)
        return owned

    def begins_paragraph(self, index: int) -> bool:
        return not self._is_cut or count_line_ends(spelling_of(self.units[index].gap or ())) > 1
