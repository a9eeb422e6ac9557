"""The one XML parser for what users send. It fetches nothing, and lets no entity grow."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from xml.parsers import expat

from dragoman.errors import InputError

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class XmlError(InputError):
    def __init__(self, line: int, column: int, reason: str) -> None:
        super().__init__(f"line {line}: the XML is malformed: {reason}")
        self.line, self.column, self.reason = line, column, reason


class EntityError(InputError):
    pass


class XmlParser:
    """Set handlers on `expat`, and then `feed` it."""

    def __init__(self, encoding: str | None = "utf-8", *, plain_entities: bool = False) -> None:
        """`plain_entities` admits those that are mere text, as Android's files name the app."""
        self._plain_entities = plain_entities
        self.expat = expat.ParserCreate(encoding)
        self.expat.buffer_text = True
        self.expat.EntityDeclHandler = self._check_entity

    @property
    def line(self) -> int:
        return self.expat.CurrentLineNumber

    def feed(self, data: bytes, *, is_last: bool = False) -> None:
        try:
            self.expat.Parse(data, is_last)
        except InputError:
            raise
        except expat.ExpatError as error:
            raise XmlError(error.lineno, error.offset + 1, expat.ErrorString(error.code)) from None
        except (LookupError, ValueError):
            raise XmlError(self.line, 1, "unknown encoding") from None

    def _check_entity(self, name: str, is_parameter: bool, value: str | None, *_: object) -> None:
        if not self._plain_entities:
            raise EntityError(f"line {self.line}: XML that declares entities is not supported")
        if is_parameter or value is None or "&" in value:
            raise EntityError(
                f"line {self.line}: the entity {name} refers to another entity or to a file, "
                "which is not supported"
            )


class Prolog:
    """Parses a stream as far as its root element, and checks what is declared before that."""

    def __init__(self) -> None:
        self.root: str | None = None
        self._parser = XmlParser(encoding=None)
        self._parser.expat.StartElementHandler = self._stop

    def checked(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            self.feed(chunk)
            yield chunk

    def feed(self, chunk: bytes) -> None:
        if self.root is None:
            with suppress(EOFError):
                self._parser.feed(chunk)

    def _stop(self, name: str, _: object) -> None:
        self.root = name
        raise EOFError


def fit_for_xml(text: str, replacement: str = "") -> str:
    """Drop or replace the control codes that no XML file can hold."""
    return _NOT_IN_XML.sub(replacement, text)
