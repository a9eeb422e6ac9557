"""Rewrites the syntax of MkDocs, MyST, Docusaurus and MDX as CommonMark, for the parser alone.

The copy has the source's length, so the parser's offsets hold for the source. A line of syntax
becomes a heading, with only its title left. If an indented body follows, the heading also opens a
list item, in which the body is text and not a block of code:

    !!! tip "Some title"   ->   -  #     Some title
"""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from dragoman.common.turns import checkpoint
from dragoman.formats.markup.markdown import mdx, shortcodes

# `{ .button }`, `{: #id }` or `{width=50}`, but not the placeholder `{name}`.
ATTRIBUTE_LIST = re.compile(r"\{(?::|[ ]?[.#][\w-]|[ ]?[\w-]++=)[^{}\r\n]{0,500}+\}")

_AFTER_INLINE = re.compile(rf"(?<=[)\]`*_]){ATTRIBUTE_LIST.pattern}")
_LINE = re.compile(
    r"(?m)^[ \t>]*+(?P<content>[^\w\s][^\r\n]*+|(?:import|export)\b[^\r\n]*+|\d++\. +[`~]{3}.*)"
)
_FENCE = re.compile(r"(?:(?:[-*+]|\d++\.) ++)?(?P<fence>`{3,}+(?!.*`)|~{3,}+)\s*+(?P<info>.*)")
_DIRECTIVE = re.compile(r"(?P<fence>`{3,}+|~{3,}+|:{3,}+)\{(?P<name>[\w:-]++)\} *+(?P<title>.*)")
_DIRECTIVE_OPTION = re.compile(
    r"\r?\n[ \t>]*+(?P<line>:(?P<name>[\w-]++):[ ]*+(?P<title>[^\r\n]*+))"
)
# MyST's directives that hold prose. Any other is taken for code.
_TITLED_DIRECTIVE = re.compile(
    "admonition|attention|caution|danger|error|hint|important|note|seealso|tip|todo|warning"
    "|card|dropdown|epigraph|grid-item-card|list-table|margin|rubric|sidebar|tab-item|table|topic"
)
_OTHER_PROSE_DIRECTIVE = re.compile(
    "container|deprecated|div|figure|grid|grid-item|image|only|tab-set|versionadded|versionchanged"
)
_WITH_INDENTED_BODY = re.compile(
    r"""(?:!!!|\?\?\?\+?)\ ?[\w-]++(?:\ ++[\w-]++)*+(?:\ ++"(?P<title>.*)")?
    | ===[+!]{0,2}\ ++"(?P<tab>.*)" """,
    re.VERBOSE,
)
_LINES_OF_SYNTAX = [
    re.compile(pattern)
    for pattern in (
        r":{3,}+ ?[\w-]++\[(?P<title>.*)\](?:\{[^{}]*+\})?",  # Docusaurus
        r":{3,}+ ?[\w-]++ ++(?P<title>[^{].*)",
        r":{3,}+.*",
        r"/{3,}+(?: *+[\w-]++(?: *+\| *+(?:(?<=html \| ).*|(?P<title>.*)))?)?",  # PyMdown's blocks
        r"\*\[[^\]]++\]: *+(?P<title>.*)",  # an abbreviation
        r";?-++8<-++.*",  # a snippet
        rf"\[TOC\]|\[\[_?(?i:toc)_?\]\]|{ATTRIBUTE_LIST.pattern}",
        r"\([\w.:/-]++\)=",  # a MyST target
        r"\{\{[<%][^{}]*+\}\}",  # a Hugo shortcode that `shortcodes` does not read
    )
]
_SNIPPET_LIST = re.compile(r"-++8<-++")
_MATHS_ENDS = {"$$": "$$", "\\[": "\\]"}
# Only with a sign of LaTeX in it, since `\(this\)` may just be in brackets.
_INLINE_MATHS = re.compile(r"\\\((?=[^\n]{0,80}?(?:[_^={]|\\[a-z]))(?:[^\\`\n]|\\[^()`\n])*+\\\)")
_DEFINITION = re.compile(r": ++\S")
_TAG_START = re.compile(r"<(?P<slash>/?)(?P<name>[A-Za-z][\w.]*+)")
_COMPONENT_NAME = re.compile(r"[A-Z]\w*?[a-z]")
_MARKDOWN_ATTRIBUTE = re.compile(r"\smarkdown(?:[\s>]|=(?![\"']?0))")
_MAY_KEEP_CONTENT = re.compile(r"translate|^<[a-z][^>]*\slang=")
_REST_OF_LINE = re.compile(r"[ \t]*+(?=[\r\n]|\Z)")
_ANY_BUT_A_LINE_END = re.compile(r"[^\r\n]")
_LONGEST_BLOCK = 20_000  # characters that are searched for its last line
_HEADING, _ITEM, _WIDE_ITEM = "#", "- #", "-  #"


@dataclass
class CommonMark:
    text: str
    # For each line that was rewritten: where it ends, by where its marker starts.
    rewritten: dict[int, int] = field(default_factory=dict)
    tags: list[tuple[int, int]] = field(default_factory=list)  # hidden, but for their attributes
    captions: list[tuple[int, int]] = field(default_factory=list)  # in hidden shortcodes


def as_commonmark(text: str, start: int, kept_elements: Collection[str]) -> CommonMark:
    """All before `start` is front matter, and is blanked."""
    text = re.sub(r"\r(?!\n)", "\n", text)
    return _Rewriter(text, kept_elements).rewrite(start)


class _Rewriter:
    def __init__(self, text: str, kept_elements: Collection[str]) -> None:
        self._text = text
        self._kept_elements = kept_elements
        self._result = CommonMark("")
        self._pieces: list[str] = []
        self._copied = 0  # so much of the text is in the pieces
        self._scanned = 0  # no tag starts before this, as a search for its end has shown
        self._code_fence = ""
        self._directive_fences: list[str] = []
        self._open_components: Counter[str] = Counter()

    def rewrite(self, start: int) -> CommonMark:
        self._replace(0, start, "")
        for line in _LINE.finditer(self._text, start):
            checkpoint()
            if line.start("content") >= self._copied:
                self._rewrite_line(line["content"].rstrip(), line.start("content"))
        text = "".join(self._pieces) + self._text[self._copied :]
        text = _INLINE_MATHS.sub(lambda found: f"`{'x' * (len(found[0]) - 2)}`", text)
        self._result.text = _AFTER_INLINE.sub(lambda found: "{".ljust(len(found[0]), "."), text)
        return self._result

    def _rewrite_line(self, line: str, start: int) -> None:
        end = start + len(line)
        if self._code_fence:
            if _closes(line, self._code_fence):
                self._code_fence = ""
        elif self._directive_fences and _closes(line, self._directive_fences[-1]):
            self._directive_fences.pop()
            self._replace(start, end, _HEADING)
        elif directive := _DIRECTIVE.fullmatch(self._text, start, end):
            self._rewrite_directive(directive)
        elif fence := _FENCE.fullmatch(line):
            self._code_fence = fence["fence"]
        elif block := _WITH_INDENTED_BODY.fullmatch(self._text, start, end):
            self._replace(start, end, _WIDE_ITEM, block.span("tab" if block["tab"] else "title"))
        elif _SNIPPET_LIST.fullmatch(line):
            self._hide_up_to(line, start, end)
        elif line in _MATHS_ENDS or line.startswith("\\begin{"):
            self._hide_up_to(_MATHS_ENDS.get(line) or _end_of_environment(line), start, end)
        elif _DEFINITION.match(line):
            self._replace(start, start + 1, "-")
        elif statement_end := self._statement_end(start):
            self._replace(start, statement_end, _HEADING)
        elif tag := _TAG_START.match(self._text, start):
            self._rewrite_tag(tag)
        elif shortcode := shortcodes.SHORTCODE.match(self._text, start):
            self._rewrite_shortcode(shortcode)
        else:
            matches = (pattern.fullmatch(self._text, start, end) for pattern in _LINES_OF_SYNTAX)
            if found := next(filter(None, matches), None):
                self._replace(start, end, _HEADING, _title_of(found))

    def _rewrite_directive(self, directive: re.Match[str]) -> None:
        name, fence = directive["name"], directive["fence"]
        if not _TITLED_DIRECTIVE.fullmatch(name) and not _OTHER_PROSE_DIRECTIVE.fullmatch(name):
            if fence[0] == ":":
                self._hide_up_to(fence, *directive.span())
            else:
                self._code_fence = fence
            return
        self._directive_fences.append(fence)
        title = _title_of(directive) if _TITLED_DIRECTIVE.fullmatch(name) else None
        self._replace(*directive.span(), _HEADING, title)
        end = directive.end()
        while option := _DIRECTIVE_OPTION.match(self._text, end):
            title = _title_of(option) if option["name"] in ("alt", "caption") else None
            self._replace(*option.span("line"), _HEADING, title)
            end = option.end()

    def _rewrite_shortcode(self, shortcode: re.Match[str]) -> None:
        """Hides a shortcode, with its body if that is code. Liquid's logic stays in its text."""
        if end := shortcodes.end_of_code(shortcode):
            self._replace(shortcode.start(), end, _HEADING)
        elif (captions := list(shortcodes.captions(shortcode))) or shortcode["style"] != "%":
            self._replace(*shortcode.span(), _HEADING)
            self._result.captions += captions

    def _rewrite_tag(self, tag: re.Match[str]) -> None:
        """Hides an MDX component's tag, or a `<div markdown>`, if it has its lines to itself."""
        name, start = tag["name"], tag.start()
        if start < self._scanned:
            return
        end = self._scanned = mdx.end_of_tag(self._text, start)
        raw = self._text[start:end]
        if not raw.endswith(">") or not _REST_OF_LINE.match(self._text, end):
            return
        if tag["slash"]:
            if self._open_components[name]:
                self._open_components[name] -= 1
                self._replace(start, end, _HEADING)
        elif name.lower() in self._kept_elements or _MAY_KEEP_CONTENT.search(raw):
            return
        elif (is_component := _COMPONENT_NAME.match(name)) or _MARKDOWN_ATTRIBUTE.search(raw):
            if is_component and not raw.endswith("/>"):
                self._open_components[name] += 1
            self._replace(start, end, _ITEM)
            self._result.tags.append((start, end))

    def _statement_end(self, start: int) -> int | None:
        """A statement starts a block: `import` at the start of a wrapped line is just a word."""
        before = self._text[max(start - 3, self._copied) : start].replace("\r", "")
        starts_block = before.endswith("\n\n") or (start - self._copied <= 2 and not before.strip())
        return mdx.end_of_statement(self._text, start) if starts_block else None

    def _hide_up_to(self, closing: str, start: int, end: int) -> None:
        """Hides a block, if a later line consists of `closing`."""
        line = re.compile(rf"\n[ \t>]*+{re.escape(closing)}(?=[ \t\r]*+(?:\n|\Z))")
        if found := line.search(self._text, end, end + _LONGEST_BLOCK):
            self._replace(start, found.end(), _HEADING)

    def _replace(
        self, start: int, end: int, marker: str, title: tuple[int, int] | None = None
    ) -> None:
        """Blanks a range but for its title, and writes the marker at its start."""
        blanked = _ANY_BUT_A_LINE_END.sub(" ", self._text[start:end])
        if title and title[0] > start + len(marker):
            blanked = (
                blanked[: title[0] - start]
                + self._text[slice(*title)]
                + blanked[title[1] - start :]
            )
        self._pieces += [self._text[self._copied : start], marker, blanked[len(marker) :]]
        self._copied = end
        if marker:
            self._result.rewritten[start] = end


def _end_of_environment(line: str) -> str:
    return line[: line.find("}") + 1].replace("begin", "end", 1)


def _closes(line: str, fence: str) -> bool:
    return line.startswith(fence) and not line.strip(fence[0])


def _title_of(found: re.Match[str]) -> tuple[int, int] | None:
    return found.span("title") if found.groupdict().get("title") else None
