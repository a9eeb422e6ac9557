"""A file to read, with the languages and limits that it is read for."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import BinaryIO

from dragoman.common.encodings import Decoded, decode
from dragoman.common.languages import standard_tag
from dragoman.formats.reading_budget import DEFAULT_MAX_CHARACTERS, Signs, spend, spend_on_signs
from dragoman.text.options import KeptLanguages
from dragoman.text.results import TextWarning


@dataclass(frozen=True, kw_only=True)
class FileLimits:
    """Past any of these, a file is refused."""

    size: int = 200 * 2**20  # bytes
    unpacked_size: int = 2**30  # bytes, of all the parts of an archive
    characters: int | None = DEFAULT_MAX_CHARACTERS  # it also sizes the `reading_budget`
    parts: int = 20_000  # of an archive
    depth: int = 256  # of nested elements, objects and lists


@dataclass(frozen=True, kw_only=True)
class SourceFile:
    """A file to read, and what it is read for."""

    stream: BinaryIO  # seekable, at its start, and open until the translation has been written
    name: str
    source: str  # a language code, never "auto"
    target: str
    is_source_stated: bool = False  # by the user, so that it may tell the encoding
    # If the source was detected: the passages that are in another language, by their text.
    other_languages: Mapping[str, str] = field(default_factory=dict)
    asked_target: str | None = None  # as the user spelt it, perhaps with a region
    encoding: str | None = None  # as the user named it
    keep_anchors: bool = False  # of Markdown headings, since other files may link to them
    with_figures: bool = False  # whether digits alone, ids and settings are units too
    kept_languages: KeptLanguages = "other"
    limits: FileLimits = FileLimits()
    signs: Signs = ()  # of its format, once that is known
    previous: "SourceFile | None" = None  # an earlier translation, for a catalogue to merge with
    had_key: Callable[[str], bool] | None = None  # whether the source of `previous` had this key
    is_in_place: bool = False  # whether `previous` is this very file, which holds all languages
    warnings: list[TextWarning] = field(default_factory=list)  # about its encoding

    @property
    def target_tag(self) -> str:
        """The target language as it is written into a file: "de", "pt-BR", "zh-Hant"."""
        return standard_tag(self.asked_target or self.target)

    def text(self, legacy: str | None = None) -> str:
        """The whole file, without its byte-order mark and with its line ends as they are.

        `legacy` is the encoding that its format prescribes for bytes that are not Unicode.
        """
        spend(size=self.stream.seek(0, os.SEEK_END))
        self.stream.seek(0)
        languages = [self.source] if self.is_source_stated else []
        data = self.stream.read()
        decoded = decode(data, self.encoding, self.name, legacy=legacy, languages=languages)
        spend_on_signs(decoded.text, self.signs)
        self.warnings.extend(encoding_warnings(decoded))
        return decoded.text

    def is_plain_utf8(self, text: str) -> bool:
        """Whether the file holds its `text` as UTF-8 without a byte-order mark."""
        self.stream.seek(0)
        return self.stream.read() == text.encode()


def encoding_warnings(decoded: Decoded) -> list[TextWarning]:
    return (
        [TextWarning("encoding_guessed", decoded.warning, "whole file")] if decoded.warning else []
    )
