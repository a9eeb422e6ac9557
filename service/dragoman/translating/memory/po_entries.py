"""The finished translations in a gettext catalogue, read line by line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TextIO

from babel.messages.pofile import unescape

from dragoman.common.languages import ENGLISH
from dragoman.errors import InputError
from dragoman.translating.memory.entries import LONGEST_ENTRY, Entry

_LINE = re.compile(r'(msgctxt|msgid|msgid_plural|msgstr(?:\[\d\])?)?\s*+("(?:[^"\\]|\\.)*+")')
_LANGUAGE = re.compile(r"^(X-Source-)?Language: *+([\w-]++)", re.MULTILINE)


@dataclass
class _Message:
    line: int = 1
    is_fuzzy: bool = False
    fields: dict[str, str] = field(default_factory=dict)

    @property
    def translations(self) -> list[str]:
        return [text for name, text in self.fields.items() if name.startswith("msgstr")]


def read_po_entries(text: TextIO, source: str | None, target: str | None) -> Iterator[Entry]:
    """The languages count where the header names none."""
    for message in _messages(text):
        translations = message.translations
        if "msgid" not in message.fields or not translations:
            raise InputError(f"line {message.line}: an entry needs a msgid and a msgstr")
        if not message.fields["msgid"]:
            named = dict(_LANGUAGE.findall(translations[0]))
            source, target = named.get("X-Source-") or source, named.get("") or target
        # With more than two plural forms, the English text does not say which of them is meant.
        elif not message.is_fuzzy and len(translations) <= 2:
            originals = (message.fields["msgid"], message.fields.get("msgid_plural", ""))
            for original, translation in zip(
                originals, (translations[0], translations[-1]), strict=True
            ):
                if not (original.strip() and translation.strip()):
                    continue
                if not target:
                    raise InputError(f"line {message.line}: the header names no Language")
                yield Entry(source or ENGLISH, target, original, translation)


def _messages(text: TextIO) -> Iterator[_Message]:
    message, name = _Message(), ""
    longest_line = 2 * LONGEST_ENTRY
    for number, raw in enumerate(iter(lambda: text.readline(longest_line), ""), start=1):
        if not (line := raw.strip()):
            continue
        if name.startswith("msgstr") and line.startswith(("#", "msgctxt", "msgid")):
            yield message
            message, name = _Message(number), ""
        if line.startswith("#"):
            is_flag = line.startswith("#,") and "fuzzy" in line
            message.is_fuzzy = (message.is_fuzzy or is_flag) and not line.startswith("#~")
            continue
        match = _LINE.fullmatch(line)
        if not match or not (match[1] or name) or match[1] in message.fields:
            raise InputError(f"line {number}: this is not a line of a PO file")
        name = match[1] or name
        string = unescape(match[2]) if "\\" in line else match[2][1:-1]
        message.fields[name] = message.fields.get(name, "") + string
        if len(message.fields[name]) > LONGEST_ENTRY:
            raise InputError(
                f"line {number}: a message is longer than {LONGEST_ENTRY:,} characters"
            )
    if name:
        yield message
