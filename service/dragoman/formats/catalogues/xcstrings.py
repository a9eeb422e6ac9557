"""Xcode's string catalogs, which hold every language. A new translation is `needs_review`."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from dragoman.common.plurals import CATEGORIES
from dragoman.formats.catalogues.apple_messages import plural_sources, read_message, write_message
from dragoman.formats.catalogues.catalogue import Catalogue, CatalogueEntry
from dragoman.formats.catalogues.json_insertion import JsonInserter, Pending, as_object
from dragoman.formats.catalogues.json_values import parse_json, string_within, within
from dragoman.formats.catalogues.language_labels import find_language, find_variety, new_label
from dragoman.formats.catalogues.merging import CatalogueFormat
from dragoman.formats.catalogues.nested import Member, NestedValue
from dragoman.formats.document import Document, Translations, Unit
from dragoman.formats.reading_budget import spend
from dragoman.formats.source_file import SourceFile
from dragoman.text.core.content import Content
from dragoman.text.results import TextWarning

_TEXTS = ("stringUnit", "stringSet")  # one value, and the phrases of an App Shortcut
_UNNAMED = (*_TEXTS, "variations", "plural", "device", "width", "substitutions")  # in units' keys
_DRAFT, _APPROVED = "needs_review", "translated"
_MESSAGE_DEPTH = 3


@dataclass
class _Node:
    """What a localization needs, or a part of one: texts, or further nodes and their settings."""

    sources: dict[str, Content] = field(default_factory=dict)  # by the keys of units
    children: dict[str, "_Node"] = field(default_factory=dict)
    settings: list[tuple[str, Any]] = field(default_factory=list)

    def keys(self) -> list[str]:
        return [*self.sources, *(key for each in self.children.values() for key in each.keys())]  # noqa: SIM118


def read_xcstrings(file: SourceFile) -> Document:
    format = CatalogueFormat(lambda each: _Reader(each).read(), indents=True, copies_settings=True)
    return format.parse(file)


class _Reader:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue, file = catalogue, catalogue.file
        root = parse_json(catalogue)
        strings, self._stated = within(root, "strings"), string_within(root, "sourceLanguage")
        if strings is None or strings.members is None or not self._stated:
            raise catalogue.error(0, 'a string catalog needs "sourceLanguage" and "strings"')
        self._strings = strings
        self._inserter = JsonInserter(catalogue, root)
        found = (e.key for m in strings.members for e in _members(within(m.value, "localizations")))
        languages = catalogue.languages = [*dict.fromkeys([self._stated, *found])]
        self._source = find_language(file.source, languages) or self._stated
        earlier = catalogue.earlier
        self._earlier = {e.key: e for e in earlier.root.children or ()} if earlier else {}
        self._target = find_variety(file.target_tag, languages) or new_label(file.target_tag)
        if earlier:  # which may call the language otherwise than the source does
            self._target = next(_labels_held(earlier.root), self._target)
        self._unsourced: list[str] = []

    def read(self) -> None:
        catalogue, strings = self._catalogue, self._strings
        catalogue.drafts = {}
        entries = [self._read_message(member) for member in _members(strings)]
        catalogue.root = CatalogueEntry("", strings.start, strings.end, None, entries, {}, ",")
        if self._unsourced:
            message = f"messages with no text in {self._source} were skipped"
            place = f"key {self._unsourced[0]}"
            warning = TextWarning("not_translated", f"{message} ({len(self._unsourced)})", place)
            catalogue.warnings.append(warning)

    def _read_message(self, member: Member) -> CatalogueEntry:
        name, message = self._catalogue.unique(member.key), member.value
        source = within(message, "localizations", self._source)
        target = within(message, "localizations", self._target)
        if text := string_within(message, "localizations", self._stated, "stringUnit", "value"):
            self._catalogue.sources[name] = read_message(text)
        wanted = _Node()
        if self._is_wanted(member, source):
            wanted = self._wanted(source, name) if source else wanted
            if not wanted.children and self._source == self._stated:
                wanted.children["stringUnit"] = _Node({name: read_message(member.key)})
            elif not wanted.children:
                self._unsourced.append(name)
        self._catalogue.notes |= dict.fromkeys(wanted.keys(), string_within(message, "comment"))
        entry = self._entry(member, name, levels=2)
        for localization in _localizations(entry):
            if localization.key == self._target and target:
                self._hold(localization, target, name)
        for localization in _localizations(entry):
            if localization.key == self._stated != self._target:
                localization.source_of = [key for each in entry.walk() for key in each.held]
        is_reshaped = bool(wanted.children) and self._give_up_former_forms(name, wanted)
        if is_reshaped and target and self._catalogue.file.is_in_place:
            self._inserter.replace(target, self._pending(self._target, wanted), _MESSAGE_DEPTH + 2)
        elif wanted.children and self._has_room(name, wanted, entry, is_reshaped):
            localizations = _Node(children={self._target: wanted})
            self._fill(message, _Node(children={"localizations": localizations}), _MESSAGE_DEPTH)
        return entry

    def _is_wanted(self, member: Member, source: NestedValue | None) -> bool:
        flag = within(member.value, "shouldTranslate")
        return (
            self._source != self._target
            and bool(source or member.key)
            and member.value.members is not None
            and string_within(member.value, "extractionState") != "stale"
            and not (flag and self._catalogue.text.startswith("false", flag.start))
        )

    def _wanted(self, source: NestedValue, key: str) -> _Node:
        node = _Node()
        for member in _members(source):
            name, value = member.key, member.value
            if name in _TEXTS:
                child = _Node({k: read_message(text) for k, text in _texts(value, key).items()})
            elif name == "plural" and string_within(value, "other", "stringUnit", "value"):
                child = self._plural(value, key)
            elif value.members is not None:
                child = self._wanted(value, _join(key, name))
            else:
                setting = self._catalogue.text[value.start : value.end]
                node.settings += [(name, json.loads(setting))] if value.items is None else []
                continue
            if child.sources or child.children:
                node.children[name] = child
        return node

    def _plural(self, source: NestedValue, key: str) -> _Node:
        texts = {each: string_within(source, each, "stringUnit", "value") for each in CATEGORIES}
        forms = {category: text for category, text in texts.items() if text}
        return _Node(
            children={
                category: _Node(children={"stringUnit": _Node({_join(key, category): content})})
                for category, content in plural_sources(forms, self._catalogue.file).items()
            }
        )

    def _entry(self, member: Member, key: str, levels: int) -> CatalogueEntry:
        entry = CatalogueEntry(key, member.start, member.value.end, separator=",")
        if levels and member.value.members is not None:
            entry.children = [self._entry(e, e.key, levels - 1) for e in member.value.members]
        return entry

    def _hold(self, entry: CatalogueEntry, value: NestedValue, key: str) -> None:
        """Note the texts of the target's localization, and which of them await review."""
        if entry.key not in _TEXTS:
            entry.children = [self._entry(member, member.key, 0) for member in _members(value)]
            for child, member in zip(entry.children, _members(value), strict=True):
                self._hold(child, member.value, _join(key, member.key))
        elif _is_filled(value):
            entry.held = {k: read_message(text) for k, text in _texts(value, key).items()}
            state, drafts = within(value, "state"), self._catalogue.drafts
            if state and state.string != _APPROVED and drafts is not None:
                drafts |= {k: [(state.start, state.end, f'"{_APPROVED}"')] for k in entry.held}

    def _give_up_former_forms(self, name: str, wanted: _Node) -> bool:
        """Have an earlier localization replaced whole, if its forms are a former source's."""
        earlier, had_key = self._earlier.get(name), self._catalogue.file.had_key
        if not (earlier and had_key) or _fits(earlier, wanted):
            return False
        held = {key: text for entry in earlier.walk() for key, text in entry.held.items()}
        if not all(map(had_key, held)):
            return False
        for localization in _localizations(earlier):
            if localization.children:  # as only the target's has
                localization.children, localization.held = None, held
        return True

    def _has_room(self, name: str, wanted: _Node, entry: CatalogueEntry, is_reshaped: bool) -> bool:
        """A translator may vary a message by plural or device where the source does not."""
        if not (self._catalogue.file.is_in_place or _fits(entry, wanted)):
            return False
        if name in self._earlier and not (is_reshaped or _fits(self._earlier[name], wanted)):
            self._catalogue.keep_other_forms(f"key {name}")
            return False
        return True

    def _fill(self, parent: NestedValue, wanted: _Node, depth: int) -> None:
        """Add what an object lacks, and replace its texts that are new or empty.

        In place, all of the target's texts are the earlier translation's, and may be replaced.
        """
        missing: dict[str, Pending] = {}
        spend(size=len(wanted.children) * len(_members(parent)))  # each is searched for
        for name, node in wanted.children.items():
            if (existing := within(parent, name)) is None:
                missing[name] = self._pending(name, node)
            elif (name in _TEXTS and self._catalogue.file.is_in_place) or (
                not any(map(_is_filled, _text_objects(name, existing))) and name != "localizations"
            ):
                self._inserter.replace(existing, self._pending(name, node), depth + 1)
            elif name not in _TEXTS:
                self._fill(existing, node, depth + 1)
        if missing:
            self._inserter.add(parent, missing, depth)

    def _pending(self, name: str, node: _Node) -> Pending:
        if name not in _TEXTS:
            members = {key: self._pending(key, child) for key, child in node.children.items()}
            return partial(as_object, members, beside=node.settings)
        add = self._catalogue.add
        units = [add(Unit(source, f"key {key}", key=key)) for key, source in node.sources.items()]

        def write(translations: Translations) -> dict[str, Any] | None:
            values = [write_message(u.content, translations[u]) for u in units if u in translations]
            texts = {"values": values} if name == "stringSet" else {"value": "".join(values)}
            return {"state": _DRAFT, **texts} if values else None

        return write


def _members(value: NestedValue | None) -> list[Member]:
    return value.members or [] if value else []


def _join(key: str, name: str) -> str:
    return key if name in _UNNAMED else f"{key}[{name}]"


def _texts(value: NestedValue, key: str) -> Mapping[str, str]:
    phrases = values.items or () if (values := within(value, "values")) else ()
    texts = {f"{key}[{index}]": each.string or "" for index, each in enumerate(phrases)}
    return {k: text for k, text in (texts or {key: string_within(value, "value")}).items() if text}


def _is_filled(value: NestedValue) -> bool:
    return string_within(value, "state") != "new" and bool(_texts(value, ""))


def _text_objects(name: str, value: NestedValue) -> Iterator[NestedValue]:
    if name in _TEXTS:
        yield value
    for member in _members(value):
        yield from _text_objects(member.key, member.value)


def _localizations(message: CatalogueEntry) -> list[CatalogueEntry]:
    found = (each for each in message.children or () if each.key == "localizations")
    return [localization for each in found for localization in each.children or ()]


def _labels_held(root: CatalogueEntry) -> Iterator[str]:
    """The name of the target language in a file that has been read, for each of its messages."""
    return (e.key for message in root.children or () for e in _localizations(message) if e.children)


def _fits(message: CatalogueEntry, wanted: _Node) -> bool:
    """Whether the target's texts are all among those wanted, but for further plural forms."""
    keys = {*wanted.keys()}
    stems = {key.removesuffix("[other]") for key in keys if key.endswith("[other]")}
    keys.update(f"{stem}[{category}]" for stem in stems for category in CATEGORIES)
    return all(key in keys for entry in message.walk() for key in entry.held)
