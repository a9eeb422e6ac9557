"""The table of formats, which the command, the routes and the page all read."""

from dataclasses import dataclass
from pathlib import PurePath


@dataclass(frozen=True)
class Format:
    name: str
    label: str
    extensions: tuple[str, ...]
    media_type: str
    reader: str  # "module:function", imported when it is first needed
    root: str | None = None  # the root element by which it is known in a file named .xml

    @property
    def is_text(self) -> bool:
        """Whether a string can be in this format, and not only a file."""
        return self.reader.startswith(_TEXT)

    @property
    def is_catalogue(self) -> bool:
        """Whether its messages have keys, so that a translation merges with an earlier one."""
        return self.reader.startswith("dragoman.documents.catalogues.")


_TEXT = "dragoman.text.formats."
_CATALOGUES = "dragoman.documents.catalogues."
_SUBTITLES = "dragoman.documents.subtitles."

# fmt: off
FORMATS = (
    Format("text", "Plain text", (".txt",), "text/plain",
           _TEXT + "plain:read_plain"),
    Format("html", "HTML", (".html", ".htm", ".xhtml"), "text/html",
           _TEXT + "html:read_html"),
    Format("xml", "XML", (".xml",), "application/xml",
           _TEXT + "xml:read_xml"),
    Format("markdown", "Markdown", (".md", ".markdown", ".mdx"), "text/markdown",
           _TEXT + "markdown:read_markdown"),
    Format("srt", "SubRip subtitles", (".srt",), "application/x-subrip",
           _TEXT + "srt:read_srt"),
    Format("vtt", "WebVTT subtitles", (".vtt",), "text/vtt",
           _SUBTITLES + "webvtt:read_webvtt"),
    Format("ass", "ASS subtitles", (".ass", ".ssa"), "text/x-ssa",
           _SUBTITLES + "ass:read_ass"),
    Format("po", "gettext PO", (".po", ".pot"), "text/x-gettext-translation",
           _CATALOGUES + "po:read_po"),
    Format("xliff", "XLIFF", (".xlf", ".xliff"), "application/xliff+xml",
           _CATALOGUES + "xliff:read_xliff", root="xliff"),
    Format("json", "JSON messages", (".json", ".arb"), "application/json",
           _CATALOGUES + "json_catalogue:read_json"),
    Format("yaml", "YAML messages", (".yml", ".yaml"), "application/yaml",
           _CATALOGUES + "rails:read_yaml"),
    Format("android", "Android resources", (), "application/xml",
           _CATALOGUES + "android:read_android", root="resources"),
    Format("strings", "Apple strings", (".strings",), "text/plain",
           _CATALOGUES + "apple:read_apple_strings"),
    Format("docx", "Word document", (".docx",),
           "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
           "dragoman.documents.office.docx:read_docx"),
    Format("pptx", "PowerPoint presentation", (".pptx",),
           "application/vnd.openxmlformats-officedocument.presentationml.presentation",
           "dragoman.documents.office.pptx:read_pptx"),
    Format("xlsx", "Excel workbook", (".xlsx",),
           "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
           "dragoman.documents.office.xlsx:read_xlsx"),
    Format("odt", "OpenDocument text", (".odt",), "application/vnd.oasis.opendocument.text",
           "dragoman.documents.office.odt:read_odt"),
    Format("epub", "EPUB book", (".epub",), "application/epub+zip",
           "dragoman.documents.epub:read_epub"),
)
# fmt: on

# Not offered to users: the paragraphs of files travel in it.
INLINE = Format(
    "inline", "Text with numbered marks", (), "text/plain", _TEXT + "inline:read_inline"
)

BY_NAME = {format.name: format for format in (*FORMATS, INLINE)}
TEXT_FORMATS = tuple(format.name for format in FORMATS if format.is_text)


def format_for_name(file_name: str | PurePath) -> Format:
    """The format that a file's extension stands for; plain text if it is none that we know."""
    extension = PurePath(file_name).suffix.lower()
    return next((each for each in FORMATS if extension in each.extensions), BY_NAME["text"])
