"""Reads XML, as documents or as fragments with no single root.

An element with text beside it is part of the sentence, and any other holds text of its own. A DTD
is kept as it is, and no parser sees it, so no entity is ever expanded or fetched.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from html.entities import html5
from itertools import takewhile

from dragoman.common.pairs import Pair
from dragoman.errors import InputError
from dragoman.formats.markup.entities import EntityWriter, read_characters, split_escaped_quotes
from dragoman.formats.markup.language_marks import LanguageMarks, read_with_marks
from dragoman.formats.markup.tag_rules import (
    displays_from,
    language_of,
    wants_translation,
    with_target_language,
)
from dragoman.formats.markup.tokeniser import Token, tokenise
from dragoman.formats.markup.tree import Characters, Dialect, Display, Element, TreeBuilder
from dragoman.formats.text_document import TextDocument, write_plainly
from dragoman.formats.xml_parser import XmlError, XmlParser
from dragoman.text.core.content import Break, Mark, Markup, Raw, Role, markup, text_of
from dragoman.text.options import TextOptions
from dragoman.text.results import TextWarning

_CDATA_START, _CDATA_END = "<![CDATA[", "]]>"
_WRAPPER = "<fragment>"
_NAMED_REFERENCE = re.compile(r"(&[^\W\d][\w.:-]*+;)")
_DECLARED_ENTITY = re.compile(r"<!ENTITY\s++([^\s%]++)")
_NUMBER = re.compile(r"[\d\s.,%+-]++")
_PREDEFINED = ("&amp;", "&lt;", "&gt;", "&quot;", "&apos;")


def read_xml(text: str, options: TextOptions, languages: Pair) -> TextDocument:
    preamble = [*takewhile(_is_preamble, tokenise(text, xml=True))]
    doctype = next((each.raw for each in preamble if each.raw.startswith("<!DOCTYPE")), "")
    _check_well_formed(text, preamble)
    declared = {f"&{name};" for name in _DECLARED_ENTITY.findall(doctype)}.difference(_PREDEFINED)
    return read_with_marks(partial(_read, text, options, declared), options, languages)


def _read(
    text: str, options: TextOptions, declared: Collection[str], marks: LanguageMarks
) -> TextDocument:
    dialect = Dialect(EntityWriter, Break.LOOSE if options.split_at_newlines else Break.FOLD)
    builder = TreeBuilder(dialect, options.max_depth, marks)
    elements = _ElementRules(options)
    for token in tokenise(text, xml=True):
        if token.kind == "text":
            builder.add(*_read_text(token.raw, declared))
        elif token.kind == "end":
            builder.close(len(builder.stack) - 1, (Markup(token.raw),))
        elif token.kind == "start":
            elements.start(builder, token)
        elif token.raw.startswith(_CDATA_START):
            builder.add(_cdata_section(token.raw, dialect))
        else:
            builder.add(markup(Role.AFTER, token.raw))
    document = builder.finish()
    # An element that holds only a number is data, which a program parses.
    document.units = [u for u in document.units if not _NUMBER.fullmatch(text_of(u.content))]
    return document


class _ElementRules:
    """Applies the options that name elements."""

    def __init__(self, options: TextOptions) -> None:
        self._kept = set(options.ignore_tags)
        self._displays = displays_from(options)
        self._default = Display.UNKNOWN if options.outline_detection else Display.INLINE

    def start(self, builder: TreeBuilder, token: Token) -> None:
        display = self._displays.get(token.name, self._default)
        if token.self_closing and token.name == "br":
            builder.add(markup(Role.SPACE, token.raw, Break.LINE))
            return
        translate = False if token.name in self._kept else wants_translation(token)
        translate, foreign = builder.choose(translate, language_of(token))
        if token.attributes and builder.is_translated(translate):
            token = with_target_language(token, builder.marks, xml=True)
        builder.open(
            Element("", (Markup(token.raw),), display, translate=translate, foreign=foreign)
        )
        if token.self_closing:
            builder.close(len(builder.stack) - 1, ())


def _read_text(raw: str, declared: Collection[str]) -> Iterator[Characters | Mark]:
    """An entity that is not one of HTML's stands for unknown words, as a placeholder does."""
    for run in split_escaped_quotes(raw):
        if run.text != run.raw:
            yield run
            continue
        for index, piece in enumerate(_NAMED_REFERENCE.split(run.raw)):
            if index % 2 and (piece in declared or piece[1:] not in html5):
                yield Mark(Role.OBJECT, (Markup(piece),), label=piece)
            else:
                yield from read_characters(piece)


def _cdata_section(raw: str, outside: Dialect) -> Element:
    text = raw[len(_CDATA_START) : -len(_CDATA_END)]
    section = Element("", (Markup(_CDATA_START),), Display.BLOCK, (Markup(_CDATA_END),))
    inside = Dialect(lambda characters: _write_cdata, outside.line_end)
    section.children = [inside, Characters(text, text), outside]
    return section


def _write_cdata(pieces: Sequence[str | Raw], warnings: list[TextWarning]) -> str:
    return write_plainly(pieces, warnings).replace(_CDATA_END, f"]]{_CDATA_END}{_CDATA_START}>")


def _check_well_formed(text: str, preamble: Sequence[Token]) -> None:
    """Refuses malformed XML. The parser gets a copy with blanks for the DTD and the entities."""
    has_doctype = any(token.raw.startswith("<!DOCTYPE") for token in preamble)
    is_document = has_doctype or any(token.raw.startswith("<?xml ") for token in preamble)

    def hide_if_known(reference: re.Match[str]) -> str:
        is_known = has_doctype or reference[0][1:] in html5
        return "_" * len(reference[0]) if is_known else reference[0]

    head = "".join(
        re.sub(r"[^\r\n]", " ", token.raw) if token.raw.startswith("<!DOCTYPE") else token.raw
        for token in preamble
    )
    checked = head + _NAMED_REFERENCE.sub(hide_if_known, text[len(head) :])
    whole = checked if is_document else f"{_WRAPPER}{checked}</fragment>"
    parser = XmlParser()
    parser.expat.StartDoctypeDeclHandler = _refuse_doctype
    try:
        parser.feed(whole.encode(), is_last=True)
    except XmlError as error:
        column = error.column - (len(_WRAPPER) if error.line == 1 and not is_document else 0)
        raise InputError(
            f"the XML is malformed at line {error.line}, column {column}: {error.reason}"
        ) from None


def _refuse_doctype(*_: object) -> None:
    raise InputError("the XML is malformed: its DOCTYPE never ends")


def _is_preamble(token: Token) -> bool:
    return token.raw.isspace() or (token.kind == "other" and not token.raw.startswith(_CDATA_START))
