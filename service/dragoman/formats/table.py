"""The table of formats, which the command, the routes and the page all read."""

from dataclasses import dataclass
from pathlib import PurePath

from dragoman.formats.reading_budget import Signs


@dataclass(frozen=True)
class Format:
    name: str
    label: str
    extensions: tuple[str, ...]
    media_type: str
    reader: str  # "module:function", imported when it is first needed
    signs: Signs = ()  # what its text is charged for before it is parsed; not for archives
    root: str | None = None  # the root element by which it is known in a file named .xml
    holds_all_languages: bool = False  # so that a translation is added to it; in CSV, once read

    @property
    def is_text(self) -> bool:
        """Whether a string can be in this format, and not only a file."""
        return self.name in (*TEXT_FORMATS, INLINE.name)

    @property
    def is_catalogue(self) -> bool:
        """Whether its messages have keys, so that a translation merges with an earlier one."""
        return self.holds_all_languages or self.reader.startswith(_CATALOGUES)


TEXT_FORMATS = ("text", "html", "xml", "markdown", "srt")

_MARKUP = "dragoman.formats.markup."
_CATALOGUES = "dragoman.formats.catalogues."
_SUBTITLES = "dragoman.formats.subtitles."

# What begins a line, tag, value or sentence, each with the elements that reading it may take.
_LINE_END = r"\r\n?|\n"
_IN_TEXT = ((_LINE_END, 1.5), (r"[\p{Sentence_Terminal}{\\#]", 1.5))
_IN_HTML = (("<(?!/)", 4), ("</|&", 1))
_IN_XML = (*_IN_HTML, (r"[=\\]", 0.5))
_IN_MARKDOWN = ((_LINE_END, 2), (r"[<>|]|(?<![^\s\d])[-+*.):][ \t]", 4), (r"[][!&\\*_~`$^=]", 1.5))
_IN_CUES = ((_LINE_END, 1.5), (r"[\p{Sentence_Terminal}<{\\]", 1.5))
_IN_PO = ((rf"{_LINE_END}|\\|msg", 1), ('"', 0.1))
_IN_RESOURCES = (("<(?!/)", 1.5), (r"</|[&\\=]", 0.5))
_IN_JSON = ((r"[,:[{]", 1),)
_IN_YAML = ((rf"{_LINE_END}|[,:[{{]|[-?][ \t]", 1),)
_IN_STRINGS = ((r"[;\\]", 1),)
_IN_STRING_CATALOG = ((r"[,[{]", 1), (":", 0.25))
_IN_PROPERTIES = ((rf"{_LINE_END}|[|{{]", 1), (r"[\\']", 0.1))
_IN_NOTEBOOK = ((r"[,:[{]", 0.5),)  # its Markdown is charged for as it is read
_IN_TABLE = ((_LINE_END, 0.5), (r"[,;\t|]", 0.125))

# fmt: off
FORMATS = (
    Format("text", "Plain text", (".txt",), "text/plain",
           "dragoman.formats.plain.reading:read_plain", _IN_TEXT),
    Format("html", "HTML", (".html", ".htm", ".xhtml"), "text/html",
           _MARKUP + "html:read_html", _IN_HTML),
    Format("xml", "XML", (".xml",), "application/xml",
           _MARKUP + "xml:read_xml", _IN_XML),
    Format("markdown", "Markdown", (".md", ".markdown", ".mdx"), "text/markdown",
           _MARKUP + "markdown:read_markdown", _IN_MARKDOWN),
    Format("srt", "SubRip subtitles", (".srt",), "application/x-subrip",
           _SUBTITLES + "srt:read_srt", _IN_CUES),
    Format("vtt", "WebVTT subtitles", (".vtt",), "text/vtt",
           _SUBTITLES + "webvtt:read_webvtt", _IN_CUES),
    Format("ass", "ASS subtitles", (".ass", ".ssa"), "text/x-ssa",
           _SUBTITLES + "ass:read_ass", _IN_CUES),
    Format("po", "gettext PO", (".po", ".pot"), "text/x-gettext-translation",
           _CATALOGUES + "po:read_po", _IN_PO),
    Format("xliff", "XLIFF", (".xlf", ".xliff"), "application/xliff+xml",
           _CATALOGUES + "xliff:read_xliff", _IN_RESOURCES, root="xliff"),
    Format("json", "JSON messages", (".json", ".arb"), "application/json",
           _CATALOGUES + "json_catalogue:read_json", _IN_JSON),
    Format("yaml", "YAML messages", (".yml", ".yaml"), "application/yaml",
           _CATALOGUES + "rails:read_yaml", _IN_YAML),
    Format("android", "Android resources", (), "application/xml",
           _CATALOGUES + "android:read_android", _IN_RESOURCES, root="resources"),
    Format("strings", "Apple strings", (".strings",), "text/plain",
           _CATALOGUES + "apple:read_apple_strings", _IN_STRINGS),
    Format("stringsdict", "Apple plural rules", (".stringsdict",), "application/xml",
           _CATALOGUES + "stringsdict:read_stringsdict", _IN_RESOURCES),
    Format("xcstrings", "Apple string catalog", (".xcstrings",), "application/json",
           _CATALOGUES + "xcstrings:read_xcstrings", _IN_STRING_CATALOG, holds_all_languages=True),
    Format("resx", ".NET resources", (".resx", ".resw"), "application/xml",
           _CATALOGUES + "resx:read_resx", _IN_RESOURCES),
    Format("properties", "Java properties", (".properties",), "text/plain",
           _CATALOGUES + "properties:read_properties", _IN_PROPERTIES),
    Format("qt", "Qt Linguist", (".ts",), "application/xml",
           _CATALOGUES + "qt:read_qt", _IN_RESOURCES, root="TS"),
    Format("csv", "CSV table", (".csv",), "text/csv",
           "dragoman.formats.delimited.reading:read_csv", _IN_TABLE),
    Format("tsv", "TSV table", (".tsv",), "text/tab-separated-values",
           "dragoman.formats.delimited.reading:read_tsv", _IN_TABLE),
    Format("ipynb", "Jupyter notebook", (".ipynb",), "application/x-ipynb+json",
           "dragoman.formats.notebook:read_notebook", _IN_NOTEBOOK),
    Format("docx", "Word document", (".docx",),
           "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
           "dragoman.formats.office.docx:read_docx"),
    Format("pptx", "PowerPoint presentation", (".pptx",),
           "application/vnd.openxmlformats-officedocument.presentationml.presentation",
           "dragoman.formats.office.pptx:read_pptx"),
    Format("xlsx", "Excel workbook", (".xlsx",),
           "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
           "dragoman.formats.office.xlsx:read_xlsx"),
    Format("odt", "OpenDocument text", (".odt",), "application/vnd.oasis.opendocument.text",
           "dragoman.formats.office.odt:read_odt"),
    Format("odp", "OpenDocument presentation", (".odp",),
           "application/vnd.oasis.opendocument.presentation",
           "dragoman.formats.office.odp:read_odp"),
    Format("ods", "OpenDocument spreadsheet", (".ods",),
           "application/vnd.oasis.opendocument.spreadsheet",
           "dragoman.formats.office.ods:read_ods"),
    Format("epub", "EPUB book", (".epub",), "application/epub+zip",
           "dragoman.formats.epub:read_epub"),
    Format("pdf", "PDF", (".pdf",), "application/pdf",
           "dragoman.formats.pdf.units:read_pdf"),
)
# fmt: on

# Not offered to users: `translate --server` sends the units of files in it.
INLINE = Format(
    "inline", "Text with numbered marks", (), "text/plain", "dragoman.formats.inline:read_inline"
)

BY_NAME = {format.name: format for format in (*FORMATS, INLINE)}


def format_for_name(file_name: str | PurePath) -> Format:
    """The format that a file's extension stands for; plain text if it is none that we know."""
    extension = PurePath(file_name).suffix.lower()
    return next((each for each in FORMATS if extension in each.extensions), BY_NAME["text"])
