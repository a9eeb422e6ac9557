"""Reads XML, as documents or as fragments with no single root.

An element with text beside it is part of the sentence, and any other holds text of its own.
"""

from collections.abc import Sequence
from xml.parsers import expat

from dragoman.errors import InputError
from dragoman.text.core.document import Document
from dragoman.text.core.passages import Break, Markup, Role, write_plainly
from dragoman.text.formats.entities import EntityWriter, read_characters, split_escaped_quotes
from dragoman.text.formats.html import wants_translation
from dragoman.text.formats.tokeniser import Token, tokenise
from dragoman.text.formats.tree import Characters, Dialect, Display, Element, TreeBuilder, markup
from dragoman.text.options import TextOptions
from dragoman.text.results import TextWarning

_CDATA_START, _CDATA_END = "<![CDATA[", "]]>"
_WRAPPER = "<fragment>"
_XML = Dialect(EntityWriter, Break.LOOSE)
_CDATA = Dialect(lambda characters: _write_cdata, Break.LOOSE)


def read_xml(text: str, options: TextOptions) -> Document:
    builder = TreeBuilder(_XML, options.max_depth)
    _check_well_formed(text)
    kept = set(options.ignore_tags)
    for token in tokenise(text, xml=True):
        if token.kind == "text":
            for run in split_escaped_quotes(token.raw):
                builder.add(*read_characters(run.raw) if run.text == run.raw else [run])
        elif token.kind == "end":
            builder.close(len(builder.stack) - 1, (Markup(token.raw),))
        elif token.kind == "start" and not token.self_closing:
            translate = False if token.name in kept else wants_translation(token)
            builder.open(Element("", (Markup(token.raw),), Display.UNKNOWN, translate=translate))
        else:
            _add_leaf(builder, token)
    return builder.finish()


def _add_leaf(builder: TreeBuilder, token: Token) -> None:
    if token.raw.startswith(_CDATA_START):
        text = token.raw[len(_CDATA_START) : -len(_CDATA_END)]
        section = Element("", (Markup(_CDATA_START),), Display.BLOCK, (Markup(_CDATA_END),))
        section.children = [_CDATA, Characters(text, text), _XML]
        builder.add(section)
    elif token.name == "br":
        builder.add(markup(Role.SPACE, token.raw, Break.LINE))
    else:
        builder.add(markup(Role.ICON if token.kind == "start" else Role.AFTER, token.raw))


def _write_cdata(pieces: Sequence[str | Markup], warnings: list[TextWarning]) -> str:
    return write_plainly(pieces, warnings).replace(_CDATA_END, f"]]{_CDATA_END}{_CDATA_START}>")


def _check_well_formed(text: str) -> None:
    """Refuses malformed XML, and any internal DTD, which could declare entities."""

    def refuse_subset(name: str, system: object, public: object, has_subset: int) -> None:
        if has_subset:
            raise InputError("XML with an internal DTD subset is not supported")

    first = next((t for t in tokenise(text, xml=True) if not _is_preamble(t)), None)
    is_document = first is not None and first.raw.startswith(("<?xml ", "<!DOCTYPE"))
    parser = expat.ParserCreate("utf-8")
    parser.StartDoctypeDeclHandler = refuse_subset
    try:
        parser.Parse((text if is_document else f"{_WRAPPER}{text}</fragment>").encode(), True)
    except expat.ExpatError as error:
        column = error.offset + 1 - len(_WRAPPER) * (error.lineno == 1 and not is_document)
        raise InputError(
            f"the XML is malformed at line {error.lineno}, column {column}: "
            f"{expat.errors.messages[error.code]}"
        ) from None


def _is_preamble(token: Token) -> bool:
    return token.raw.isspace() or token.raw.startswith("<!--")
