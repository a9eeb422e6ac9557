"""Markdown: CommonMark, GitHub's extensions, and the syntax of MkDocs, MyST and Docusaurus."""

from dragoman.formats.markup.markdown.reading import read_markdown

__all__ = ["read_markdown"]
