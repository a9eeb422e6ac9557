"""The structure of an XLIFF file, of version 1 or 2: its units, and their segments."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from dragoman.common.languages import normalise_code
from dragoman.formats.catalogues.catalogue import Catalogue, CatalogueEntry
from dragoman.formats.catalogues.xml_elements import XmlElement, read_root, with_attributes

# The state of a new target. Version 1 has it on the target, and version 2 on the segment.
NEW_IN_1_0 = {"state": "needs-review"}
NEW_IN_1 = {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}
NEW_IN_2 = {"state": "translated", "subState": "dragoman:needs-review"}
_REVIEWED_IN_1 = {"state": "translated"}
_REVIEWED_IN_2 = {"state": "reviewed", "subState": "dragoman:approved"}

_CONTAINERS, _UNITS = ("file", "body", "group"), ("trans-unit", "unit")
_LANGUAGES_IN_1, _LANGUAGES_IN_2 = ("source-language", "target-language"), ("srcLang", "trgLang")
_INHERITED = ("translate", "xml:space", *_LANGUAGES_IN_1, *_LANGUAGES_IN_2)
_UNTRANSLATED = ("new", "needs-translation", "initial")


@dataclass(frozen=True)
class XliffSegment:
    """A source and its target: a `trans-unit` in version 1, and a `segment` in version 2."""

    key: str
    element: XmlElement
    source: XmlElement
    target: XmlElement | None
    entry: CatalogueEntry  # of its unit
    inherited: Mapping[str, str]  # attributes, from the elements around it
    data: Mapping[str, str]  # its unit's `originalData`, by id

    @property
    def is_version_2(self) -> bool:
        return self.element.local_name == "segment"

    @property
    def state(self) -> str:
        holder = self.element if self.is_version_2 else self.target
        return holder.attributes.get("state", "") if holder else ""

    @property
    def translation(self) -> XmlElement | None:
        """The target, unless it is empty or its state says that it is no translation."""
        target = self.target
        is_filled = target and (target.text().strip() or any(target.elements()))
        return target if is_filled and self.state not in _UNTRANSLATED else None

    @property
    def is_approved(self) -> bool:
        return self.element.attributes.get("approved") == "yes"

    @property
    def awaits_review(self) -> bool:
        if self.is_version_2:
            return NEW_IN_2.items() <= self.element.attributes.items()
        return self.state.startswith("needs-") and not self.is_approved

    def approval(self) -> tuple[int, int, str]:
        """The edit that marks its target as reviewed."""
        holder = self.element if self.is_version_2 else self.target or self.element
        state = _REVIEWED_IN_2 if self.is_version_2 else _REVIEWED_IN_1
        return holder.start, holder.inner[0], with_attributes(holder.start_tag, state)

    @property
    def languages(self) -> tuple[str, str]:
        """As the file states them; empty where it does not."""
        source, target = _LANGUAGES_IN_2 if self.is_version_2 else _LANGUAGES_IN_1
        stated = self.inherited
        return normalise_code(stated.get(source, "")), normalise_code(stated.get(target, ""))

    def parts(self, element: XmlElement) -> dict[str, XmlElement]:
        """By key. In version 1, a `seg-source` and its target mark their sentences with `mrk`."""
        marked = [each for each in element.elements("mrk") if each.attributes.get("mtype") == "seg"]
        parts = {f"{self.key}/{e.attributes.get('mid', n)}": e for n, e in enumerate(marked)}
        return parts or {self.key: element}


class XliffStructure:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self.root = root = read_root(catalogue)
        self.version = root.attributes.get("version", "")
        if root.local_name != "xliff":
            raise catalogue.error(root.start, f"the root element is <{root.name}>, not <xliff>")
        if not self.version.startswith(("1.", "2.")):
            raise catalogue.error(root.start, f"its version is {self.version!r}, not 1.x or 2.x")
        self.segments: list[XliffSegment] = []
        self.entry = self._read(root, "", {})

    def _read(self, element: XmlElement, path: str, inherited: Mapping[str, str]) -> CatalogueEntry:
        attributes, kind = element.attributes, element.local_name
        inherited = {**inherited, **{n: v for n, v in attributes.items() if n in _INHERITED}}
        name = attributes.get("original") or attributes.get("id", "")
        name = f"/{name}" if kind in ("file", *_UNITS) else f"<{name}>"
        key = self._catalogue.unique(path + name)
        entry = CatalogueEntry(key, element.start, element.end, element.comments_start)
        if kind in _UNITS:
            self.segments += self._segments(element, entry, inherited)
        else:
            # A unit's id is unique in its file, so its key does not depend on its groups.
            path = key if kind == "file" else path
            children = element.elements(*_CONTAINERS, *_UNITS)
            entry.children = [self._read(child, path, inherited) for child in children]
        return entry

    def _segments(
        self, unit: XmlElement, entry: CatalogueEntry, inherited: Mapping[str, str]
    ) -> Iterator[XliffSegment]:
        originals = (each for group in unit.elements("originalData") for each in group.elements())
        data = {each.attributes.get("id", ""): each.text() for each in originals}
        is_2 = unit.local_name == "unit"
        for index, element in enumerate(unit.elements("segment") if is_2 else [unit], 1):
            if not (source := element.find("source")):
                raise self._catalogue.error(element.start, f"<{element.name}> has no <source>")
            key = f"{entry.key}/{element.attributes.get('id', index)}" if is_2 else entry.key
            yield XliffSegment(key, element, source, element.find("target"), entry, inherited, data)
