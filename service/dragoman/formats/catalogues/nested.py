"""Catalogues of nested keys, in JSON or YAML: which strings are messages, and their plurals."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol

from dragoman.common.languages import normalise_code
from dragoman.common.plurals import CATEGORIES, cldr_locale, plural_categories, whole_numbers
from dragoman.errors import InputError
from dragoman.formats.catalogues.calendar_names import calendar_names
from dragoman.formats.catalogues.catalogue import Catalogue, CatalogueEntry, line_start
from dragoman.formats.catalogues.plural_forms import PluralMessage, find_count
from dragoman.formats.document import Translations, Unit
from dragoman.formats.splicing import spell
from dragoman.text.core.content import Content, marks_of

_COUNT = re.compile(r"\{\{\s*count\s*(?:,[^{}]*)?\}\}|%\{count\}|%<count>[\d.]*[a-z]|\{count\}")
_SUFFIX = re.compile(rf"(.+_)(?:{'|'.join(CATEGORIES)})", re.DOTALL)
_MAY_BE_BESIDE_FORMS = ("id", "description", "hash")  # in go-i18n's files
_LOCALE_KEYS = ("@@locale", "locale", "_locale", "lang", "language", "code")
# Rails keeps these among its messages, and fails on a word that it does not know.
_SETTING = re.compile(r"date\.order\[\d\]|number\.[\w.]*round_mode|time\.[ap]m")


@dataclass(eq=False)
class NestedValue:
    """A string, a mapping, a list, or (with none of the three) anything else."""

    start: int
    end: int
    string: str | None = None
    members: list["Member"] | None = None
    items: list["NestedValue"] | None = None
    separator: str = ""  # between its members, beside white space
    is_alias: bool = False


@dataclass(eq=False)
class Member:
    key: str
    start: int
    key_end: int
    value: NestedValue
    comments_start: int | None = None


class NestedSyntax(Protocol):
    def key(self, name: str) -> str: ...

    def string(self, text: str, like: NestedValue, parent: NestedValue) -> str:
        """A string, written in the style of one that the file has."""


@dataclass
class _Forms:
    """One plural message of a mapping."""

    found: dict[str, Member]  # by key
    wanted: dict[str, Content] = field(default_factory=dict)  # by key, in order


class NestedReader:
    def __init__(self, catalogue: Catalogue, syntax: NestedSyntax, only: str | None = None) -> None:
        """With `only`, each message is a mapping in which only that key holds text."""
        self._catalogue = catalogue
        self._syntax = syntax
        self._only = only
        self._source, self._target = catalogue.file.source, catalogue.file.target

    def read(self, root: NestedValue) -> None:
        catalogue = self._catalogue
        entry = catalogue.root = CatalogueEntry("", root.start, root.end)
        if language := self._language_key(root):
            catalogue.has_language_key = True
            if (earlier := catalogue.earlier) and earlier.units and not earlier.has_language_key:
                raise InputError(f"its translation lacks the root key {catalogue.file.target_tag}")
            if not self._is_language(language.key, self._target):
                name = self._syntax.key(catalogue.file.target_tag)
                catalogue.edit(language.start, language.key_end, name)
            entry = catalogue.root = CatalogueEntry("", language.start, language.value.end)
            self._read_value(entry, "", language.value, root)
        else:
            self._read_value(entry, "", root, root)

    def _language_key(self, root: NestedValue) -> Member | None:
        """Rails, for one, puts all the messages under their language's code."""
        languages = [each for each in root.members or () if each.value.string is None]
        source = next((m for m in languages if self._is_language(m.key, self._source)), None)
        target = next((m for m in languages if self._is_language(m.key, self._target)), None)
        if source and target and source is not target:
            message = f"it has both {source.key} and {target.key}; keep each in a file of its own"
            raise self._catalogue.error(target.start, message)
        # "id", "no" and "it" are common keys too, so a language's key must have no other company.
        alone = all(len(each.key.partition("-")[0]) == 2 for each in languages[1:])
        return source if alone and len(languages) == len(root.members or ()) else None

    @staticmethod
    def _is_language(key: str, language: str) -> bool:
        is_tag = re.fullmatch(r"[a-z]{2,3}(?:[_-](?:[A-Z][a-z]{3}|[A-Z]{2}|\d{3}))*", key)
        return bool(is_tag) and normalise_code(key) == normalise_code(language)

    def _read_value(
        self, entry: CatalogueEntry, path: str, value: NestedValue, parent: NestedValue
    ) -> None:
        """A list is merged as a whole, so what is within it adds to the list's own entry."""
        if value.members is not None:
            entry.children, entry.separator = list(self._entries(path, value)), value.separator
        if self._write_calendar_names(path, value):
            return
        for index, item in enumerate(value.items or ()):
            inner = CatalogueEntry("", item.start, item.end)
            self._read_value(inner, f"{path}[{index}]", item, value)
            entry.held |= {key: held for each in inner.walk() for key, held in each.held.items()}
        if value.string and not _SETTING.fullmatch(path):
            entry.held[path] = [value.string]
            unit = self._add_unit(path, [value.string])
            write = partial(self._write, value, parent)
            self._catalogue.edit_value(value.start, value.end, unit, write)

    def _write_calendar_names(self, path: str, value: NestedValue) -> bool:
        items = [item for item in value.items or () if item.string]
        sources = [item.string or "" for item in items]
        is_rails = path.startswith("date.")
        names = calendar_names(sources, self._source, self._target, within_dates=is_rails)
        for item, name in zip(items, names or (), strict=False):
            self._catalogue.edit(item.start, item.end, self._syntax.string(name, item, value))
        return bool(names)

    def _entries(self, path: str, mapping: NestedValue) -> Iterator[CatalogueEntry]:
        plurals = {key: forms for forms in self._plurals(mapping) for key in forms.found}
        for member in mapping.members or ():
            key, value = self._catalogue.unique(_join(path, member.key)), member.value
            entry = CatalogueEntry(key, member.start, value.end, member.comments_start)
            entry.inherited = value.is_alias
            if (forms := plurals.get(member.key)) and forms.found[member.key] is member:
                entry.held[key] = [value.string or ""]
                self._add_forms(path, member, forms, mapping)
            elif not self._is_about_messages(path, member):
                self._read_value(entry, key, value, mapping)
            yield entry

    def _is_about_messages(self, path: str, member: Member) -> bool:
        """Whether a member is metadata. The one that names the language is brought up to date."""
        value, stated = member.value, member.value.string or ""
        is_locale = not path and member.key in _LOCALE_KEYS
        if is_locale and self._is_language(stated, self._source):
            tag = self._catalogue.file.target_tag
            tag = tag.replace("-", "_") if member.key == "@@locale" or "_" in stated else tag
            self._catalogue.edit(value.start, value.end, self._syntax.string(tag, value, value))
            return True
        if member.key == "description" and value.string and self._only:
            self._catalogue.notes[_join(path, self._only)] = value.string
        for note in value.members or () if member.key.startswith("@") else ():  # ARB's
            if note.key == "description" and note.value.string:
                self._catalogue.notes[_join(path, member.key[1:])] = note.value.string
        if self._only and path:
            return member.key != self._only
        is_note = member.key.startswith("@") and (value.string is None or member.key[1:2] == "@")
        return is_note or member.key == "$schema"

    def _plurals(self, mapping: NestedValue) -> Iterator[_Forms]:
        strings = {each.key: each for each in mapping.members or () if each.value.string}
        keys = {each.key for each in mapping.members or ()}
        # i18next has `files_one` and `files_other`. Rails has a mapping of `one` and `other`.
        stems = [match[1] for key in strings if (match := _SUFFIX.fullmatch(key))]
        if keys <= {*CATEGORIES, *_MAY_BE_BESIDE_FORMS}:
            stems.append("")
        for stem in dict.fromkeys(stems):
            members = {each: strings[stem + each] for each in CATEGORIES if stem + each in strings}
            other = members.get("other")
            # `reason_other` may be a message like any other.
            if other and ("one" in members or _COUNT.search(other.value.string or "")):
                wanted = self._sources(members, is_ordinal=stem.endswith("_ordinal_"))
                found = {member.key: member for member in members.values()}
                yield _Forms(found, {stem + each: wanted[each] for each in wanted})
        for key, member in strings.items():
            if plural := strings.get(f"{key}_plural"):
                yield self._old_i18next_forms(member, plural)

    def _sources(self, members: dict[str, Member], *, is_ordinal: bool) -> dict[str, Content]:
        if not is_ordinal:
            return self._plural(members).for_language(self._target)
        locale = cldr_locale(self._target)
        wanted = {*members, *(locale.ordinal_form.tags if locale else ())}
        sources = {each: members.get(each, members["other"]) for each in CATEGORIES}
        return {each: [m.value.string or ""] for each, m in sources.items() if each in wanted}

    def _plural(self, members: dict[str, Member]) -> PluralMessage:
        texts = {category: member.value.string or "" for category, member in members.items()}
        named = _COUNT.search(texts["other"])
        count = named[0] if named else find_count(texts.get("one", ""), texts["other"])
        return PluralMessage(
            {category: [text] for category, text in texts.items()}, self._source, count
        )

    def _old_i18next_forms(self, singular: Member, plural: Member) -> _Forms:
        """Before its version 21: `key` and `key_plural`, or `key_0` and on if there are not two."""
        message = self._plural({"one": singular, "other": plural})
        sources = message.for_language(self._source)
        forms = _Forms({singular.key: singular, plural.key: plural})
        forms.wanted[singular.key] = sources.get("one", sources["other"])
        numbers = (whole_numbers(self._target, each) for each in plural_categories(self._target))
        whole = [each for each in numbers if each]
        if len(whole) != 2:
            for index, each in enumerate(whole):
                forms.wanted[f"{singular.key}_{index}"] = message.for_numbers(each)
        forms.wanted[plural.key] = sources["other"]
        return forms

    def _add_forms(self, path: str, member: Member, forms: _Forms, mapping: NestedValue) -> None:
        """Add a form that the file has, and the missing ones that come just before it."""
        catalogue, value = self._catalogue, member.value
        keys = list(forms.wanted)
        end = start = keys.index(member.key)
        while start and keys[start - 1] not in forms.found:
            start -= 1
        present = {each.key for each in mapping.members or ()} if start < end else set()
        for key in (each for each in keys[start:end] if each not in present):
            unit = self._add_unit(catalogue.unique(_join(path, key)), forms.wanted[key])
            at = member.comments_start or member.start
            catalogue.edit(at, at, partial(self._write_member, key, unit, member, mapping))
        unit = self._add_unit(_join(path, member.key), forms.wanted[member.key])
        catalogue.edit_value(value.start, value.end, unit, partial(self._write, value, mapping))

    def _add_unit(self, key: str, content: Content) -> Unit:
        is_html = key.endswith(("_html", ".html")) and not marks_of(content)  # as Rails names it
        syntax = "html" if is_html else None
        return self._catalogue.add(Unit(content, f"key {key}", key=key, syntax=syntax))

    def _write(self, like: NestedValue, parent: NestedValue, content: Content) -> str:
        return self._syntax.string(spell(content), like, parent)

    def _write_member(
        self, key: str, unit: Unit, like: Member, mapping: NestedValue, translations: Translations
    ) -> str | None:
        if unit not in translations:
            return None
        text = self._catalogue.text
        colon = text[like.key_end : like.value.start]
        colon = colon if re.fullmatch(r"\s*:\s*", colon) else ": "
        value = self._write(like.value, mapping, translations[unit])
        gap = mapping.separator + line_start(text, like.start)
        return self._syntax.key(key) + colon + value + gap


def _join(path: str, key: str) -> str:
    return f"{path}.{key}" if path else key
