"""Tells which format a file is in, and refuses by name the kinds that are not read."""

import re
from codecs import BOM_UTF8
from contextlib import suppress
from pathlib import Path, PurePath

from dragoman.common.files import open_binary
from dragoman.errors import InputError
from dragoman.formats.table import BY_NAME, FORMATS, Format, format_for_name
from dragoman.formats.xml_parser import Prolog

HEAD_BYTES = 65536  # as much as a licence before an XML file's root may take

# No extension here may be a language's code, since `corpus.ps` is plain text in Pashto.
_UNREAD_DOCUMENTS = {
    "an old Word file (save it as .docx)": "doc dot",
    "an old PowerPoint file (save it as .pptx)": "ppt pps",
    "an old Excel file (save it as .xlsx)": "xls xlsb",
    "an RTF file (save it as .docx)": "rtf",
    "an Office template or a file with macros": "docm dotx dotm pptm potx ppsx xlsm xltx",
    "an OpenDocument file of a kind that is not read": "odg ott otp ots fodt fodp fods",
    "an iWork file": "pages numbers key",
    "a Kindle or FictionBook e-book": "mobi azw azw3 fb2",
    "an e-mail": "eml msg",
    "a document in a markup language that is not read": (
        "tex rst adoc asciidoc idml dita ditamap mht mhtml"
    ),
    "a catalogue of a kind that is not read": "plist ftl json5 jsonc hjson",
    "a translation memory or a term base": "tmx tbx",
    "a subtitle file of a kind that is not read": "sub sbv ttml dfxp lrc smi scc stl",
}
_OTHER_KINDS = {
    "a data file": "jsonl ndjson parquet sqlite",
    "a picture": "png jpg jpeg gif bmp tif tiff webp heic avif svg ico psd",
    "a sound or a video": "mp3 wav flac ogg m4a mp4 mov avi mkv webm",
    "an archive": "zip gz tgz tar bz2 xz zst 7z rar",
    "a program or a configuration file": (
        "py js mjs jsx tsx vue css scss java cpp php sql bat toml ini cfg conf exe dll"
    ),
}
_SIGNATURES = {
    b"\xd0\xcf\x11\xe0": "an encrypted Office file, or one in the old binary format",
    b"{\\rtf": "an RTF file (save it as .docx)",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"GIF89a": "a picture",
    b"\x1f\x8b": "an archive",
    b"\xde\x12\x04\x95": "a compiled gettext catalogue (translate its .po file)",
}
_XML_START = re.compile(rb"[\s\xef\xbb\xbf\xfe\xff]*+<(?:\?xml|!DOCTYPE|!--|TS\b)")
ZIP = b"PK\x03\x04"


def recognise(name: str, head: bytes, format: str | None = None) -> Format:
    """The format that the user named, or else the one that the file's name and first bytes show."""
    if format is not None and format not in (each.name for each in FORMATS):
        raise InputError(f"format must be one of {', '.join(each.name for each in FORMATS)}")
    found = BY_NAME[format] if format else format_for_name(name)
    if format == "text":
        return found
    kind = None if format else unread_document_kind(name) or _kind(name, _OTHER_KINDS)
    kind = kind or next(
        (each for start, each in _SIGNATURES.items() if head.startswith(start)), None
    )
    if not kind and found.name != "pdf" and head.startswith(b"%PDF-"):
        kind = "a PDF file by another name (call it .pdf, or name its format)"
    if not kind and not format and _is_typescript(name, head):
        kind = "TypeScript, or at any rate no file of Qt Linguist's"
    if not kind and found.is_text and head.startswith(ZIP):
        kind = "a zip archive (if it is an Office file or a book, name its format)"
    if not kind and not format and PurePath(name).suffix and not has_known_extension(name):
        # Such as a shell's `.sh`, which is also the code of a language.
        root = _root_element(head) if head.lstrip(BOM_UTF8).startswith(b"<?xml") else None
        if known := next((each for each in FORMATS if root and each.root == root), None):
            return known
        if root:
            kind = f"XML of a kind that is not read (<{root}>; the format xml takes all its text)"
        elif head.startswith(b"#!/"):
            kind = "a program"
    if kind:
        extensions = " ".join(extension for each in FORMATS for extension in each.extensions)
        message = f"{name} is {kind}, and cannot be translated; Dragoman reads {extensions}"
        raise InputError(message, code="unsupported_file", kind=kind)
    if found.name == "xml" and not format and (root := _root_element(head)):
        return next((each for each in FORMATS if each.root == root), found)
    return found


def is_a_source(path: Path) -> bool:
    """Whether a file in a folder is one to translate. Only a `.ts` file is opened to tell."""
    if format_for_name(path).name != "qt":
        return has_known_extension(path.name)
    with open_binary(path) as stream:
        return not _is_typescript(path.name, stream.read(HEAD_BYTES))


def _is_typescript(name: str, head: bytes) -> bool:
    """Whether a file has the extension of Qt's catalogues, but does not begin as XML does."""
    return format_for_name(name).name == "qt" and not _XML_START.match(head.replace(b"\0", b""))


def unread_document_kind(name: str) -> str | None:
    """What a file is, if its extension says that it holds text which no format reads."""
    return _kind(name, _UNREAD_DOCUMENTS)


def _kind(name: str, kinds: dict[str, str]) -> str | None:
    extension = PurePath(name).suffix.lower().removeprefix(".")
    return next((kind for kind, each in kinds.items() if extension in each.split()), None)


def has_known_extension(name: str) -> bool:
    return PurePath(name).suffix.lower() in format_for_name(name).extensions


def _root_element(head: bytes) -> str | None:
    prolog = Prolog()
    with suppress(InputError):  # the format's reader says what is wrong
        prolog.feed(head)
    return prolog.root
