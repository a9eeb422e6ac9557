"""Reads the manual's Markdown: its examples, links, headings and inline code."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


@dataclass(frozen=True)
class Block:
    language: str
    code: str
    line: int


@dataclass(frozen=True)
class Page:
    blocks: list[Block]
    links: list[str]
    anchors: set[str]
    code_spans: list[str]


def page_name(path):
    return str(path.relative_to(ROOT))


@cache
def read_page(path):
    tokens = MarkdownIt().enable("table").parse(path.read_text(encoding="utf-8"))
    inline = [child for token in tokens for child in token.children or []]
    headings = [tokens[i + 1] for i, token in enumerate(tokens) if token.type == "heading_open"]
    return Page(
        blocks=[Block(t.info, t.content, t.map[0] + 1) for t in tokens if t.type == "fence"],
        links=[link for t in inline if (link := t.attrGet("href") or t.attrGet("src"))],
        anchors={_anchor(heading) for heading in headings},
        code_spans=[t.content for t in inline if t.type == "code_inline"],
    )


def _anchor(heading):
    """The anchor that GitHub gives a heading."""
    text = "".join(child.content for child in heading.children)
    return re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")
