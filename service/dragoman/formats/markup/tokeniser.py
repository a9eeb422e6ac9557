"""Cuts HTML or XML into tags and text, by the rules of the HTML standard's tokeniser.

The standard library's parser would not do: it gives no offsets for attributes, and before its
2025 security releases it takes quadratic time on unterminated tags.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from dragoman.common.turns import checkpoint
from dragoman.formats.reading_budget import spend

_SPACE = r"\t\n\f\r "
_ATTRIBUTE = rf"""
    (?P<attribute>[^{_SPACE}/>][^{_SPACE}/>=]*+)
    (?:[{_SPACE}]*+=[{_SPACE}]*+(?P<value>"[^"]*+"?|'[^']*+'?|[^{_SPACE}>]*+))?"""
_NEXT_IN_TAG = re.compile(rf"[{_SPACE}/]*+(?:(?P<end>>)|{_ATTRIBUTE})", re.VERBOSE)
_TAG_NAME = re.compile(rf"</?([^{_SPACE}/>]*+)")
_BARE_TAG = r"(</?[a-z][a-z0-9]{0,15}>)"
_HTML_MARKUP = re.compile(rf"{_BARE_TAG}|<(?:[A-Za-z!?]|/.)", re.DOTALL)
_XML_MARKUP = re.compile(rf"{_BARE_TAG}|<")
_HTML_COMMENT_END = re.compile(r"--!?>")
_QUOTED = r"""(?:"[^"]*+"|'[^']*+')"""
_INTERNAL_DTD = rf"""\[(?:[^\]"'<]++|{_QUOTED}|<!--.*?-->|<\?.*?\?>|<(?!!--|\?))*+\]"""
_XML_DECLARATION = re.compile(rf"""<!(?:[^>"'\[]++|{_QUOTED}|{_INTERNAL_DTD})*+>""", re.DOTALL)
_IN_SCRIPT = re.compile(rf"<!(?=--)|-->|</?script(?=[{_SPACE}/>])", re.IGNORECASE)


@dataclass(slots=True)
class Attribute:
    name: str
    start: int  # of the value with its quotes, within the tag; equal to `end` if it has none
    end: int


@dataclass(slots=True)
class Token:
    # "other" is a comment or a declaration; "broken" is the rest, from one that never ends.
    kind: Literal["text", "start", "end", "raw text", "other", "broken"]
    raw: str
    name: str = ""
    attributes: tuple[Attribute, ...] = ()
    self_closing: bool = False

    def has(self, name: str) -> bool:
        return any(attribute.name == name for attribute in self.attributes)

    def value(self, name: str) -> str:
        found = (self.raw[a.start : a.end] for a in self.attributes if a.name == name)
        return next(found, "").strip("\"'")


def tokenise(text: str, *, xml: bool = False, raw_text: Collection[str] = ()) -> Iterator[Token]:
    """Within the elements named in `raw_text`, such as `script`, only their end tag is markup."""
    position = 0
    last_bracket = text.rfind(">")
    never_closed: set[str] = set()
    search = (_XML_MARKUP if xml else _HTML_MARKUP).search
    while (found := search(text, position)) and (start := found.start()) < last_bracket:
        checkpoint()
        if position < start:
            yield Token("text", text[position:start])
        if found[1]:
            token = _bare_tag(found[1])
        else:
            token = _read_markup(text, start, xml) or Token("broken", text[start:])
        position = end = start + len(token.raw)
        is_raw = token.kind == "start" and token.name in raw_text
        # HTML ignores the slash of `<script/>`, unless nothing else would end it. XHTML does not.
        if is_raw and token.self_closing and (token.name in never_closed or _is_xhtml(text)):
            is_raw = False
        if is_raw and (end := _end_of_raw_text(text, position, token.name)) == len(text):
            never_closed.add(token.name)
            is_raw = not token.self_closing
        if is_raw:
            yield replace(token, self_closing=False)
            yield Token("raw text", text[position:end])
            position = end
        else:
            yield token
    if position < len(text):
        yield Token("text", text[position:])


def _is_xhtml(text: str) -> bool:
    return text.startswith("<?xml") or "http://www.w3.org/1999/xhtml" in text[:1000]


def _end_of_raw_text(text: str, start: int, name: str) -> int:
    if name != "script":
        closing = re.compile(rf"</{name}[{_SPACE}/>]", re.IGNORECASE).search(text, start)
        return closing.start() if closing else len(text)
    # Within a comment, a script may write another, whose end tag is not its own.
    in_comment = nested = False
    for found in _IN_SCRIPT.finditer(text, start):
        if found[0] in ("<!", "-->"):
            in_comment = found[0] == "<!"
            nested = nested and in_comment
        elif not found[0].startswith("</"):
            nested = in_comment
        elif nested:
            nested = False
        else:
            return found.start()
    return len(text)


@lru_cache(maxsize=512)
def _bare_tag(raw: str) -> Token:
    return Token("end" if raw[1] == "/" else "start", raw, raw.strip("</>"))


def _read_markup(text: str, start: int, xml: bool) -> Token | None:
    first = text[start + 1 + (text[start + 1] == "/")]
    if (xml and first not in "!?") or (first.isascii() and first.isalpha()):
        return _read_tag(text, start, xml)
    end = _end_of_other(text, start, xml)
    return Token("other", text[start:end]) if end > start else None


def _end_of_other(text: str, start: int, xml: bool) -> int:
    def after(terminator: str, offset: int) -> int:
        found = text.find(terminator, start + offset)
        return found + len(terminator) if found >= 0 else 0

    if text.startswith("<!--", start):
        if xml or text.startswith(("<!-->", "<!--->"), start):
            return after("-->", 4 if xml else 2)
        return match.end() if (match := _HTML_COMMENT_END.search(text, start + 4)) else 0
    if text.startswith("<![CDATA[", start):
        return after("]]>", 9)
    # A browser would end PHP at the first ">", but no browser is meant to see it.
    if text.startswith("<?" if xml else ("<?php", "<?="), start):
        return after("?>", 2)
    if xml:
        return match.end() if (match := _XML_DECLARATION.match(text, start)) else 0
    return after(">", 2)


def _read_tag(text: str, start: int, xml: bool) -> Token | None:
    head = _TAG_NAME.match(text, start)
    assert head
    attributes = []
    position = head.end()
    while (match := _NEXT_IN_TAG.match(text, position)) and not match["end"]:
        spend(0.4)
        value_start, value_end = match.span("value") if match["value"] else (match.end(),) * 2
        name = match["attribute"].lower()
        attributes.append(Attribute(name, value_start - start, value_end - start))
        position = match.end()
    if not match:
        return None
    return Token(
        "end" if text[start + 1] == "/" else "start",
        text[start : match.end()],
        head[1] if xml else head[1].lower(),
        tuple(attributes),
        self_closing=match[0].endswith("/>"),
    )
