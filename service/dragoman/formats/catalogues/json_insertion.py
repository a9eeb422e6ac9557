"""Adds members to a JSON file's objects, laid out like those that it has."""

import json
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Protocol

from dragoman.formats.catalogues.catalogue import Catalogue, line_start
from dragoman.formats.catalogues.nested import NestedValue
from dragoman.formats.document import Translations


class Pending(Protocol):
    """A value that depends on translations. It gives None if they are missing."""

    def __call__(self, translations: Translations, /) -> Any: ...


class JsonInserter:
    def __init__(self, catalogue: Catalogue, root: NestedValue) -> None:
        self._catalogue = catalogue
        text, first = catalogue.text, (root.members or [])[0]
        self._colon = text[first.key_end : first.value.start]
        lead = line_start(text, first.start)
        self._step = lead.lstrip("\r\n") if lead.startswith(("\r", "\n")) else None

    def add(self, parent: NestedValue, members: Mapping[str, Pending], depth: int) -> None:
        """Insert members in the order of their keys. The root's depth is 1."""
        if not parent.members:
            self.replace(parent, partial(as_object, members), depth)
            return
        for key in sorted(members):
            following = next((each for each in parent.members if each.key > key), None)
            at = following.start if following else parent.members[-1].value.end
            write = partial(self._member, key, members[key], depth, is_last=not following)
            self._catalogue.edit(at, at, write)

    def replace(self, old: NestedValue, new: Pending, depth: int) -> None:
        def write(translations: Translations) -> str | None:
            value = new(translations)
            return None if value is None else self._spell(value, depth - 1)

        self._catalogue.edit(old.start, old.end, write)

    def _member(
        self, key: str, pending: Pending, depth: int, translations: Translations, *, is_last: bool
    ) -> str | None:
        if (value := pending(translations)) is None:
            return None
        member = self._spell(key, depth) + self._colon + self._spell(value, depth)
        gap = "," + self._line_start(depth)
        return gap + member if is_last else member + gap

    def _spell(self, value: object, depth: int) -> str:
        separators = (",", self._colon)
        text = json.dumps(value, ensure_ascii=False, indent=self._step, separators=separators)
        return text.replace("\n", self._line_start(depth))

    def _line_start(self, depth: int) -> str:
        return "" if self._step is None else self._catalogue.newline + self._step * depth


def as_object(
    members: Mapping[str, Pending], translations: Translations, beside: Sequence[Any] = ()
) -> dict[str, Any] | None:
    """The members that have values, and with them the items `beside`, sorted by key."""
    values = [(key, pending(translations)) for key, pending in members.items()]
    found = [item for item in values if item[1] is not None]
    return dict(sorted([*found, *beside], key=lambda item: item[0])) if found else None
