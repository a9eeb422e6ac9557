"""gettext's PO and POT files. A new translation is marked `fuzzy`."""

from collections.abc import Iterable, Iterator

from dragoman.common.languages import ENGLISH, language_name, normalise_code
from dragoman.formats.catalogues import printf
from dragoman.formats.catalogues.catalogue import ELEMENTS_IN_A_UNIT, Catalogue, CatalogueEntry
from dragoman.formats.catalogues.merging import CatalogueFormat
from dragoman.formats.catalogues.plural_forms import PluralMessage, find_count
from dragoman.formats.catalogues.po_header import header_language, plural_forms, relabelled
from dragoman.formats.catalogues.po_syntax import PoEntry, read_entries, write_field
from dragoman.formats.document import Document, Translations, Unit
from dragoman.formats.reading_budget import foresee
from dragoman.formats.source_file import SourceFile
from dragoman.formats.splicing import splice
from dragoman.text.core.content import Content
from dragoman.text.results import TextWarning

# The flags of the languages whose `printf` takes numbered arguments, and then of the others.
_NUMBERING = {f"{each}-format" for each in ("c", "objc", "php", "perl", "awk", "java-printf")}
_PRINTF = _NUMBERING | {f"{each}-format" for each in ("python", "javascript", "ruby", "lua", "go")}


def read_po(file: SourceFile) -> Document:
    return CatalogueFormat(lambda each: _PoReader(each).read(), relabel=_relabel).parse(file)


def _relabel(catalogue: Catalogue) -> str:
    return splice(catalogue.text, list(_PoReader(catalogue).header_edits()))


def _refuse_if_too_large(catalogue: Catalogue) -> None:
    """Before any parsing, take every message for one that needs translating."""
    text, forms = catalogue.text, len(plural_forms("", catalogue.file.target).numbers)
    units = text.count("msgstr") - text.count("msgstr[") + forms * text.count("msgid_plural")
    foresee(ELEMENTS_IN_A_UNIT * units, size=2 * len(text))  # a key is held twice


def _header_text(entries: Iterable[PoEntry]) -> str:
    return next((entry.value("msgstr") for entry in entries if not entry.key), "")


class _PoReader:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._target = catalogue.file.target
        _refuse_if_too_large(catalogue)
        self._entries = list(read_entries(catalogue.lines))
        self._messages = [entry for entry in self._entries if entry.key]
        self._header = _header_text(self._entries)
        earlier = catalogue.earlier
        header = _header_text(read_entries(earlier.lines)) if earlier else self._header
        self._forms = plural_forms(header, self._target)

        stated = header_language(self._header)
        source, target = normalise_code(catalogue.file.source), normalise_code(self._target)
        self._is_target = stated == target
        self._is_foreign = stated not in ("", source, target)
        # With every entry filled in the source language, the msgids are mere keys.
        self._is_monolingual = stated == source != target and all(
            e.translations[0].value for e in self._messages
        )

    def read(self) -> None:
        catalogue = self._catalogue
        for edit in self.header_edits():
            catalogue.edit(*edit)
        entries = catalogue.root.children = [self._read_entry(entry) for entry in self._entries]
        catalogue.drafts = {
            key: list(_unflagged(entry, catalogue.newline))
            for entry, read in zip(self._entries, entries, strict=True)
            if "fuzzy" in entry.flags
            for key in read.held
        }
        if self._is_foreign and any(e.translations[0].value for e in self._messages):
            language = language_name(header_language(self._header))
            message = f"the file held translations into {language}, which were replaced"
            catalogue.warnings.append(TextWarning("replaced", message, "the header"))

    def header_edits(self) -> Iterator[tuple[int, int, str]]:
        newline = self._catalogue.newline
        header = relabelled(self._header, self._catalogue.file.target_tag, self._forms)
        written = write_field("msgstr", header, newline)
        entry = next((entry for entry in self._entries if not entry.key), None)
        if entry is None:
            yield 0, 0, f'msgid ""{newline}{written}{newline}{newline}'
        elif header != self._header:
            yield entry.translations[0].start, entry.end, written
            # A template's header is fuzzy, and some compilers refuse a catalogue whose header is.
            for line in entry.flag_lines if entry.flags == ["fuzzy"] else ():
                yield line.start, line.end + len(newline), ""

    def _held(self, entry: PoEntry) -> list[tuple[str, str]]:
        """List each of the target's forms as its suffix to `msgstr`, and what the entry has."""
        values = [each.value for each in entry.translations]
        if "msgid_plural" not in entry.fields:
            return [("", values[0])]
        count = len(self._forms.numbers)
        return [(f"[{form}]", value) for form, value in enumerate((values + [""] * count)[:count])]

    def _read_entry(self, entry: PoEntry) -> CatalogueEntry:
        key = self._catalogue.unique(entry.key)
        result = CatalogueEntry(key, entry.start, entry.end)
        if not entry.key:
            return result
        place = self._catalogue.line(entry.fields_start)
        forms: dict[str, Unit | str] = {}
        for (suffix, value), source in zip(self._held(entry), self._sources(entry), strict=True):
            if value:
                result.held[key + suffix] = [value]
            if self._is_finished(entry, value):
                forms[suffix] = value
            else:
                forms[suffix] = self._catalogue.add(Unit(source, place, key=key + suffix))
        comments = [each.value for each in entry.comments if each.value.startswith("#.")]
        if note := "\n".join([*comments, entry.value("msgctxt")]).strip():
            self._catalogue.notes |= {key + suffix: note for suffix in forms}
        self._add_edits(entry, forms)
        return result

    def _is_finished(self, entry: PoEntry, value: str) -> bool:
        if self._is_foreign or self._is_monolingual or "fuzzy" in entry.flags:
            return False
        is_copy = value in (entry.value("msgid"), entry.value("msgid_plural"))
        return bool(value) and (self._is_target or not is_copy)

    def _sources(self, entry: PoEntry) -> list[Content]:
        singular = entry.translations[0].value if self._is_monolingual else entry.value("msgid")
        if "msgid_plural" not in entry.fields:
            return [[singular]]
        plural = entry.translations[-1].value if self._is_monolingual else ""
        plural = plural or entry.value("msgid_plural")
        count = find_count(singular, plural)
        positional = printf.positional(plural)
        may_move = len(positional) == 1 or not _NUMBERING.isdisjoint(entry.flags)
        if count in positional and not (may_move and positional.count(count) == 1):
            count = None
        # Whatever their language, gettext takes msgid for 1 and msgid_plural for the rest.
        forms = PluralMessage({"one": [singular], "other": [plural]}, ENGLISH, count)
        return [forms.for_numbers(numbers) for numbers in self._forms.numbers]

    def _add_edits(self, entry: PoEntry, forms: dict[str, Unit | str]) -> None:
        newline = self._catalogue.newline
        units = [form for form in forms.values() if isinstance(form, Unit)]

        def value(form: Unit | str, translations: Translations) -> str:
            if isinstance(form, str) or form not in translations:
                return form if isinstance(form, str) else ""
            content = translations[form]
            if not _PRINTF.isdisjoint(entry.flags):
                content = printf.escape_new_percents(form.content, content)
            return printf.number_if_reordered(form.content, content)

        def is_touched(translations: Translations) -> bool:
            return any(unit in translations for unit in units)

        def write_forms(translations: Translations) -> str | None:
            fits = len(forms) == len(entry.translations) and not self._is_foreign
            if fits and not is_touched(translations):
                return None
            return newline.join(
                write_field(f"msgstr{suffix}", value(form, translations), newline)
                for suffix, form in forms.items()
            )

        self._catalogue.edit(entry.translations[0].start, entry.end, write_forms)
        if "fuzzy" not in entry.flags:
            at, flag = _fuzzy_flag(entry, newline)
            self._catalogue.edit(at, at, lambda found: flag if is_touched(found) else None)


def _fuzzy_flag(entry: PoEntry, newline: str) -> tuple[int, str]:
    """What to insert, and where: flags come after the comments, but before an old msgid."""
    if lines := entry.flag_lines:
        return lines[0].start + len("#,"), " fuzzy,"
    old_msgid = (comment.start for comment in entry.comments if comment.value.startswith("#|"))
    return next(old_msgid, entry.fields_start), "#, fuzzy" + newline


def _unflagged(entry: PoEntry, newline: str) -> Iterator[tuple[int, int, str]]:
    """The edits that take away `fuzzy`, and the old msgid that goes with it."""
    for line in entry.comments:
        if line.value.startswith(("#,", "#|")):
            flags = (flag.strip() for flag in line.value[2:].split(",") if line.value[1] == ",")
            others = ", ".join(flag for flag in flags if flag != "fuzzy")
            yield line.start, line.end + len(newline), f"#, {others}{newline}" if others else ""
