"""Turns bytes into text as people save it, by a named, declared or detected encoding."""

import codecs
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from io import BufferedIOBase, TextIOWrapper
from typing import BinaryIO, TextIO, cast

from dragoman.errors import InputError

_UNICODE = "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be"
# Without the code pages of DOS and old Macs, for which chardet mistakes "5 €" and "It’s".
_LEGACY = (
    "cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp1257 cp1258 cp874 koi8-r koi8-u "
    "iso8859-2 iso8859-5 iso8859-7 cp932 euc_jis_2004 iso2022_jp_2 cp949 gb18030 big5hkscs"
)
# With fewer different bytes beyond ASCII, a text of any length gives chardet too little to go by:
# it reads a price list's £ as Ł. With more, it does better alone, as a file may hold any language.
_ENOUGH_SIGNS = 4
_SIGNS_REACH = 4096
_ASCII = bytes(range(128))
_CERTAIN = ("utf-8", "utf-8-sig", "utf-16", "utf-32")
# As in browsers, these labels mean the supersets that Windows writes under them.
_SUPERSETS = {"iso8859-1": "cp1252", "shift_jis": "cp932", "gb2312": "gb18030", "euc_kr": "cp949"}
_NOT_FOR_FILES = ("idna", "punycode", "raw-unicode-escape", "unicode-escape")
_STREAM_REACH = 2**22  # bytes by which a stream's encoding is judged
_PO_HEADER_REACH = 2**16

# A browser looks for the declaration in the first 1,024 bytes.
_DECLARATION_REACH = 1024
_DECLARATION = re.compile(
    r"""(?:<\?xml\s[^<>]*?encoding|<meta\s[^<>]*?charset)\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE
)
_PO_DECLARATION = re.compile(r'^"Content-Type:[^"]*charset=([\w.:-]+)', re.I | re.M)
_NOT_TEXT = re.compile(r"[\0\ud800-\udfff]")


class EncodingError(InputError):
    """Bytes are not text in the encoding that was named or found."""


@dataclass(frozen=True)
class Decoded:
    text: str  # without its byte-order mark, and with its line ends as they are
    encoding: str
    warning: str | None = None  # set if the encoding is a guess


def decode(
    data: bytes,
    encoding: str | None,
    name: str,
    *,
    legacy: str | None = None,
    languages: Collection[str] = (),
) -> Decoded:
    """Turns the bytes of the file called `name` into text.

    `encoding` holds for any bytes, and `legacy` for those that are not Unicode. `languages` are all
    that the file is said to hold, as normalised codes.
    """
    legacy = legacy or _declared(data)
    found = encoding or _detect(data, len(data), name, legacy, languages)
    try:
        text = data.decode(_codec(found))
    except UnicodeError:
        raise _unreadable(name, found) from None
    if wrong := _NOT_TEXT.search(text):
        what = "NUL characters" if wrong[0] == "\0" else "half of a surrogate pair"
        raise EncodingError(f"{name} holds {what}, so it is not plain text; save it as UTF-8")
    is_guess = not (encoding or legacy or found in _CERTAIN or text.encode() == data)
    return Decoded(text.removeprefix("\ufeff"), found, _guessed(name, found) if is_guess else None)


@contextmanager
def decode_stream(
    stream: BinaryIO | BufferedIOBase,
    name: str,
    *,
    legacy: str | None = None,
    languages: Collection[str] = (),
    warn: Callable[[str], None] | None = None,
    errors: str = "strict",
    newline: str | None = None,
) -> Iterator[TextIO]:
    """Like `decode`, for a file too large to hold. `errors` and `newline` are as for `open`."""
    stream.seek(0)
    head = stream.read(_STREAM_REACH + 1)  # one more tells chardet that the text goes on
    legacy = legacy or _declared(head)
    encoding = _detect(head, _STREAM_REACH, name, legacy, languages)
    if warn and not (legacy or encoding in _CERTAIN):
        warn(_guessed(name, encoding))
    stream.seek(0)
    text = TextIOWrapper(cast(BinaryIO, stream), encoding, errors, newline)
    try:
        yield text
    except UnicodeDecodeError:
        raise _unreadable(name, encoding) from None
    finally:
        if not text.closed:
            text.detach()  # or it would close the caller's stream


def _detect(
    data: bytes, reach: int, name: str, legacy: str | None, languages: Collection[str]
) -> str:
    """Asks chardet for the encoding. With `legacy`, it chooses between that and Unicode."""
    import chardet

    legacy = legacy and _codec(legacy)
    signs = set(data.translate(None, _ASCII)[:_SIGNS_REACH]) if languages else ()
    candidates = (
        [legacy] if legacy else _code_pages(languages if len(signs) < _ENOUGH_SIGNS else ())
    )
    try:
        found = chardet.detect(
            data,
            max_bytes=reach or 1,
            include_encodings=[*_UNICODE.split(), *candidates],
            no_match_encoding=legacy,
            compat_names=False,
        )["encoding"]
    except ValueError:  # one of Python's encodings that chardet lacks
        raise _unreadable(name, legacy) from None
    if found is None:
        raise _unreadable(name, "text")
    return "utf-8" if found == "ascii" else found


def _code_pages(languages: Collection[str]) -> list[str]:
    """The legacy encodings that suit the languages, or all if chardet lacks one of them.

    Those of East Asia always stay, since few bytes are valid in them by chance.
    """
    from chardet.registry import REGISTRY

    known = [REGISTRY[name] for name in _LEGACY.split()]
    suitable = [[each for each in known if language in each.languages] for language in languages]
    if suitable and all(suitable):
        known = [
            each for each in known if each.is_multibyte_cjk or any(each in s for s in suitable)
        ]
    return [each.name for each in known]


def _guessed(name: str, encoding: str) -> str:
    return f"{name} is not UTF-8, and was read as {encoding}"


def _declared(data: bytes) -> str | None:
    """The charset that HTML, XML or PO declares, unless it is one that the bytes show anyway."""
    head = data[:_PO_HEADER_REACH].decode("latin-1")
    found = _DECLARATION.search(head, endpos=_DECLARATION_REACH) or _PO_DECLARATION.search(head)
    with suppress(EncodingError):
        if found and not (codec := _codec(found[1])).startswith(("utf", "ascii")):
            return _SUPERSETS.get(codec, codec)
    return None


def _codec(label: str) -> str:
    """Python's name for a text encoding."""
    with suppress(LookupError, ValueError):  # the latter for a NUL in the label
        if (codec := codecs.lookup(label).name) not in _NOT_FOR_FILES and "a".encode(codec):
            return codec
    raise EncodingError(f"{label!r} is not a known text encoding; save the file as UTF-8")


def _unreadable(name: str, encoding: str | None) -> EncodingError:
    return EncodingError(f"{name} cannot be read as {encoding}; save it as UTF-8")


def declare_utf8(markup: str) -> str:
    """Changes the charset that HTML or XML declares to UTF-8, in which all output is written."""
    declared = _DECLARATION.search(markup, endpos=_DECLARATION_REACH)
    if not declared or declared[1].lower() in ("utf-8", "utf8"):
        return markup
    return f"{markup[: declared.start(1)]}utf-8{markup[declared.end(1) :]}"
