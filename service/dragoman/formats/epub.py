"""EPUB 2 and 3: the chapters, both kinds of contents list, the title and the language."""

import html
import re
from dataclasses import dataclass

from dragoman.common.encodings import declare_utf8, decode
from dragoman.common.languages import normalise_code
from dragoman.errors import InputError
from dragoman.formats.archives.editor import ArchiveDocument, Editor, has_letters
from dragoman.formats.archives.xml_parts import XML, Element, text_within
from dragoman.formats.document import Document, Unit
from dragoman.formats.markup.tokeniser import tokenise
from dragoman.formats.reading import read_with_places
from dragoman.formats.reading_budget import spend_on_signs
from dragoman.formats.source_file import SourceFile
from dragoman.formats.table import BY_NAME
from dragoman.formats.text_document import TextDocument
from dragoman.text.core.content import Content, merged
from dragoman.text.options import TextOptions

_CONTAINER = "META-INF/container.xml"
_ENCRYPTION = "META-INF/encryption.xml"
_DC = "{http://purl.org/dc/elements/1.1/}"
_CHAPTERS = ("application/xhtml+xml", "text/html", "text/x-oeb1-document")
_NCX = "application/x-dtbncx+xml"
_UNREAD_PAGES = ("image/svg+xml", "application/x-dtbook+xml")
# An XML declaration, comments, and a DOCTYPE, whose own declarations the HTML reader cannot read.
_PROLOG = re.compile(
    r"(?:\s++|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^[>]*+(?:\[.*?\]\s*+)?>)*+", re.DOTALL | re.IGNORECASE
)
_LANGUAGE = re.compile(r"""(\s(?:xml:)?lang\s*=\s*["'])([\w-]*)""")
_ROOT_LANGUAGE = re.compile(r"""<html\b[^<>]*?\s(?:xml:)?lang\s*=\s*["']([\w-]*)""")
_DIRECTION = re.compile(r"""\sdir\s*=\s*["']\w*["']""")
_SVG_TEXT = re.compile(r"<(?:svg:)?(?:text|tspan)\b[^<>]*+>([^<>]*)")
_NOT_PROSE = ("epub:case", "case")  # the branch of a switch that is in another XML language


@dataclass
class _Chapter:
    prolog: str
    body: TextDocument


def read_epub(file: SourceFile) -> Document:
    return ArchiveDocument(file, _translate_book)


def _translate_book(editor: Editor) -> None:
    archive = editor.archive
    if _CONTAINER not in archive:
        raise InputError("it is a zip archive, but no EPUB book")
    locked = editor.parse(_ENCRYPTION).iter("{*}CipherReference") if _ENCRYPTION in archive else ()
    encrypted = {archive.resolve("", each.get("URI", "")) for each in locked}  # fonts often are
    packages = [
        part
        for each in editor.parse(_CONTAINER).iter("{*}rootfile")
        if each.get("media-type", "").endswith("+xml")
        and (part := archive.resolve("", each.get("full-path", "")))
    ]
    if not packages:
        raise InputError("its package document is missing")
    for package in filter(editor.first_visit, packages):
        with editor.edit(package) as root:
            _translate_metadata(editor, root)
        reading_order = {e.get("idref"): n for n, e in enumerate(root.iter("{*}itemref"))}
        items = root.iterfind("{*}manifest/{*}item")
        for item in sorted(items, key=lambda e: reading_order.get(e.get("id"), len(reading_order))):
            address, media_type = item.get("href", ""), item.get("media-type")
            if media_type not in (*_CHAPTERS, _NCX, *_UNREAD_PAGES):
                continue
            if (part := archive.resolve(package, address)) is None:
                editor.warn("the book lists this part, but does not hold it", address)
            elif part in encrypted:
                raise InputError("it is encrypted (DRM), and cannot be translated")
            elif not editor.first_visit(part):
                continue
            elif media_type == _NCX:
                _translate_contents(editor, part)
            elif media_type in _CHAPTERS:
                _translate_chapter(editor, part)
            elif item.get("id") in reading_order:
                editor.warn("a page that is not XHTML is kept as it is", part)


def _translate_metadata(editor: Editor, package: Element) -> None:
    for element in package.iter(f"{_DC}title", f"{_DC}description"):
        if editor.is_foreign(element.get(f"{XML}lang", ""), element.text or ""):
            continue
        editor.translate_element(element, "title and description")
        _set_language(editor, element)
    for reference in package.iterfind("{*}guide/{*}reference"):
        editor.translate_attribute(reference, "title", "guide")
    if (metadata := package.find("{*}metadata")) is not None:
        if (language := metadata.find(f".//{_DC}language")) is None:
            metadata.append(language := metadata.makeelement(f"{_DC}language"))
        language.text = editor.language.short_tag
    _set_language(editor, package)
    for spine in package.iter("{*}spine") if package.get("version", "") >= "3" else ():
        # Japanese and Chinese books also turn their pages from the right.
        if editor.turns_direction or spine.get("page-progression-direction") == "rtl":
            spine.set("page-progression-direction", _direction(editor))
    editor.note_change()


def _translate_contents(editor: Editor, part: str) -> None:
    """The contents list of EPUB 2. That of EPUB 3 is a chapter like any other."""
    with editor.edit(part) as root:
        for label in root.iter("{*}navLabel", "{*}docTitle", "{*}navInfo"):
            _set_language(editor, label)
            for text in label.iterchildren("{*}text"):
                # Its only children are references such as `&nbsp;`.
                source = html.unescape(text_within(text)) if len(text) else text.text or ""
                if translation := editor.translate_string(source, "contents list"):
                    text.text, text[:] = translation, []
        _set_language(editor, root)


def _read_chapter(editor: Editor, part: str) -> _Chapter | None:
    """None for a chapter in a language that is kept."""
    decoded = decode(editor.read(part), editor.file.encoding, part)
    spend_on_signs(decoded.text, BY_NAME["html"].signs)
    if decoded.warning:
        editor.warn(decoded.warning, part, "encoding_guessed")
    text = declare_utf8(decoded.text)
    if (root := _ROOT_LANGUAGE.search(text)) and editor.is_foreign(root[1], text):
        return None
    if any(map(has_letters, _SVG_TEXT.findall(text))):
        editor.warn("the text within an SVG picture is kept as it is", part)
    prolog = match[0] if (match := _PROLOG.match(text)) else ""
    # Blank lines in the prolog's stead keep the numbers of lines true.
    body = "\n" * prolog.count("\n") + declare_utf8(text[len(prolog) :])
    options = TextOptions(
        format="html",
        max_depth=editor.file.limits.depth,
        ignore_tags=_NOT_PROSE,
        kept_languages=editor.file.kept_languages,
    )
    languages = (editor.file.source, editor.file.target)
    try:
        return _Chapter(prolog, read_with_places(_with_language(editor, body), options, languages))
    except InputError as error:
        raise InputError(f"{part}: {error}") from None


def _translate_chapter(editor: Editor, part: str) -> None:
    if (chapter := editor.once(part, lambda: _read_chapter(editor, part))) is None:
        return
    translations: dict[Unit, Content] = {}
    for unit in chapter.body.units:
        place = f"{part}, {unit.place}"
        if (translation := editor.translate(unit.content, place, unit.line_end)) is not None:
            translations[unit] = merged(translation)
    if translations:
        body = chapter.body.text(translations, chapter.body.warnings)[chapter.prolog.count("\n") :]
        editor.replace(part, (chapter.prolog + body).encode())
    for warning in chapter.body.warnings:
        editor.warn(warning.message, f"{part}, {warning.place}", warning.code)


def _with_language(editor: Editor, markup: str) -> str:
    """Names the target at the root, and wherever the source was named."""
    tag = editor.language.short_tag

    def rename(match: re.Match[str]) -> str:
        return match[1] + tag if normalise_code(match[2]) == editor.file.source else match[0]

    pieces = []
    for token in tokenise(markup, raw_text=("script", "style")):
        name = token.name if token.kind == "start" else ""
        raw = _LANGUAGE.sub(rename, token.raw) if name else token.raw
        if name in ("html", "body") and editor.turns_direction:
            raw = f'{raw[:5]} dir="{_direction(editor)}"{_DIRECTION.sub("", raw[5:])}'
        if name == "html":
            raw, count = _LANGUAGE.subn(rf"\g<1>{tag}", raw)
            raw = raw if count else f'{raw[:5]} xml:lang="{tag}"{raw[5:]}'
        pieces.append(raw)
    return "".join(pieces)


def _set_language(editor: Editor, element: Element) -> None:
    if element.get(f"{XML}lang"):
        element.set(f"{XML}lang", editor.language.short_tag)


def _direction(editor: Editor) -> str:
    return "rtl" if editor.language.is_right_to_left else "ltr"
