"""The structure of an XLIFF file, of version 1 or 2: its units, and their segments."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from dragoman.common.languages import normalise_code
from dragoman.errors import InputError
from dragoman.formats.catalogues.catalogue import Catalogue, CatalogueEntry
from dragoman.formats.catalogues.xml_elements import XmlElement, read_root, with_attributes

# The state of a new target. Version 1 has it on the target, and version 2 on the segment.
NEW_IN_1_0 = {"state": "needs-review"}
NEW_IN_1 = {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}
NEW_IN_2 = {"state": "translated", "subState": "dragoman:needs-review"}
_REVIEWED_IN_1 = {"state": "translated"}
_REVIEWED_IN_2 = {"state": "reviewed", "subState": "dragoman:approved"}

_CONTAINERS, UNITS = ("file", "body", "group"), ("trans-unit", "unit")
_LANGUAGES_IN_1, _LANGUAGES_IN_2 = ("source-language", "target-language"), ("srcLang", "trgLang")
_INHERITED = ("translate", "xml:space", *_LANGUAGES_IN_1, *_LANGUAGES_IN_2)
_UNTRANSLATED = ("new", "needs-translation", "initial")
_UNFINISHED, _REVIEWED = ("new", "needs-", "initial"), ("reviewed", "signed-off", "final")


@dataclass(frozen=True, eq=False)
class XliffSegment:
    """A source and its target: a `trans-unit` in version 1, and a `segment` in version 2."""

    key: str
    element: XmlElement
    source: XmlElement
    target: XmlElement | None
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
    def is_unfinished(self) -> bool:
        """Whether any tool has marked it as new or as a draft, which keeps it out of a memory."""
        return any(_is_unfinished(each.attributes) for each in (self.element, self.target) if each)

    @property
    def stated_languages(self) -> tuple[str, str]:
        """The source and the target as the file spells them; empty where it names none."""
        source, target = _LANGUAGES_IN_2 if self.is_version_2 else _LANGUAGES_IN_1
        return self.inherited.get(source, ""), self.inherited.get(target, "")

    @property
    def languages(self) -> tuple[str, str]:
        source, target = map(normalise_code, self.stated_languages)
        return source, target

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
        self.segments: dict[XliffSegment, CatalogueEntry] = {}  # each with the entry of its unit
        self.entry = self._read(root, "", {})

    def _read(self, element: XmlElement, path: str, inherited: Mapping[str, str]) -> CatalogueEntry:
        attributes, kind = element.attributes, element.local_name
        inherited = {**inherited, **inherited_from([element])}
        name = attributes.get("original") or attributes.get("id", "")
        name = f"/{name}" if kind in ("file", *UNITS) else f"<{name}>"
        key = self._catalogue.unique(path + name)
        entry = CatalogueEntry(key, element.start, element.end, element.comments_start)
        if kind in UNITS:
            self.segments |= dict.fromkeys(segments_of(element, inherited, key), entry)
        else:
            # A unit's id is unique in its file, so its key does not depend on its groups.
            path = key if kind == "file" else path
            children = element.elements(*_CONTAINERS, *UNITS)
            entry.children = [self._read(child, path, inherited) for child in children]
        return entry


def inherited_from(elements: Iterable[XmlElement]) -> dict[str, str]:
    """Gather the attributes that hold for all that lies within these elements."""
    return {n: v for each in elements for n, v in each.attributes.items() if n in _INHERITED}


def segments_of(
    unit: XmlElement, inherited: Mapping[str, str], unit_key: str = ""
) -> Iterator[XliffSegment]:
    originals = (each for group in unit.elements("originalData") for each in group.elements())
    data = {each.attributes.get("id", ""): each.text() for each in originals}
    is_2 = unit.local_name == "unit"
    for index, element in enumerate(unit.elements("segment") if is_2 else [unit], 1):
        if not (source := element.find("source")):
            raise InputError(f"line {element.line}: <{element.name}> has no <source>")
        key = f"{unit_key}/{element.attributes.get('id', index)}" if is_2 else unit_key
        yield XliffSegment(key, element, source, element.find("target"), inherited, data)


def _is_unfinished(attributes: Mapping[str, str]) -> bool:
    state = attributes.get("state", "")
    is_suggestion = attributes.get("state-qualifier") == "mt-suggestion"
    is_marked = is_suggestion or attributes.get("subState", "").endswith(":needs-review")
    return state not in _REVIEWED and (is_marked or state.startswith(_UNFINISHED))
