"""What OpenDocument's texts, presentations and spreadsheets share: parts, styles and charts."""

from collections.abc import Iterator
from contextlib import contextmanager

from dragoman.errors import InputError
from dragoman.formats.archives.editor import Editor
from dragoman.formats.archives.xml_parts import Element, attribute, name_of, text_within
from dragoman.formats.office.formulas import SpeltOutTexts
from dragoman.formats.office.odt_paragraphs import TEXT, Paragraph
from dragoman.formats.office.runs import CODE, Style, code_styles, describe

OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_STYLE = "{urn:oasis:names:tc:opendocument:xmlns:style:1.0}"
_FO = "{urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0}"
_SVG = "{urn:oasis:names:tc:opendocument:xmlns:svg-compatible:1.0}"
PARAGRAPHS = (f"{TEXT}p", f"{TEXT}h")
_KINDS = {"text": "text document", "presentation": "presentation", "spreadsheet": "spreadsheet"}
_MANIFEST = "META-INF/manifest.xml"
_MEDIA_TYPE = "application/vnd.oasis.opendocument."
_EMBEDDED = (_MEDIA_TYPE, "application/vnd.sun.star.oleobject")
_UNSEEN = (
    "rsid",
    *(f"{name}{kind}" for name in ("language", "country") for kind in ("", "-asian", "-complex")),
)
_EMPHASES = ("font-weight", "font-style", "text-underline-style", "text-line-through-style")
_NO_LANGUAGE = ("zxx", "none")


class Part:
    """`content.xml` or `styles.xml`, with the styles by which its paragraphs are read."""

    def __init__(self, editor: Editor, root: Element) -> None:
        self.root, self._editor = root, editor
        automatic = root.iterfind(f"{OFFICE}automatic-styles/{_STYLE}style")
        self._styles = {attribute(each, "name"): _style(each) for each in automatic}
        named = editor.once("languages", lambda: _named_languages(editor))
        self._languages = named | _languages(root, "automatic-styles", named)

    def translate_alt_text(self, parent: Element, place: str) -> None:
        for element in parent.iter(f"{_SVG}title", f"{_SVG}desc"):
            self._editor.translate_element(element, place)

    def translate_paragraph(self, element: Element, place: str) -> None:
        parent = element.getparent()
        assert parent is not None
        if parent.get(f"{OFFICE}value-type", "string") != "string":
            return  # it shows a cell's number or date
        paragraph = Paragraph(element, self._styles, self._languages)
        if paragraph.translate(self._editor, place) and parent.get(f"{OFFICE}string-value"):
            parent.set(f"{OFFICE}string-value", cell_text(parent))

    def translate_all(self, parent: Element, place: str) -> None:
        self.translate_alt_text(parent, f"{place}, alt text")
        for element in list(parent.iter(*PARAGRAPHS)):
            self.translate_paragraph(element, place)


@contextmanager
def edit_content(editor: Editor, kind: str) -> Iterator[tuple[Part, Element]]:
    """Yield `content.xml` and its body, which must be of this kind."""
    if _MANIFEST not in editor.archive:
        raise InputError("it is a zip archive, but no OpenDocument file")
    if editor.parse(_MANIFEST).find(".//{*}encryption-data") is not None:
        raise InputError("it is encrypted; save it without a password")
    if "META-INF/documentsignatures.xml" in editor.archive:
        editor.warn_of_signature()
    with edit_part(editor, "content.xml") as part:
        if (body := part.root.find(f"{OFFICE}body/{OFFICE}{kind}")) is None:
            raise InputError(f"it is an OpenDocument file, but no {_KINDS[kind]}")
        yield part, body


@contextmanager
def edit_part(editor: Editor, name: str) -> Iterator[Part]:
    with editor.edit(name) as root:
        yield Part(editor, root)
        if editor.is_writing:
            _set_language(editor, root)


def translate_charts(editor: Editor, kept: SpeltOutTexts | None = None) -> None:
    """Translate the embedded charts, but for `kept` texts, and warn of other embedded files."""
    manifest = editor.parse(_MANIFEST)
    entries = {attribute(each, "full-path"): attribute(each, "media-type") for each in manifest}
    for folder, media_type in entries.items():
        name, content = folder.rstrip("/"), f"{folder}content.xml"
        if media_type == f"{_MEDIA_TYPE}chart" and content in editor.archive:
            with editor.edit(content) as root:
                part = Part(editor, root)
                for number, element in enumerate(list(root.iter(*PARAGRAPHS)), 1):
                    if kept is None or text_within(element) not in kept:
                        part.translate_paragraph(element, f"chart {name}, paragraph {number}")
        elif name and media_type.startswith(_EMBEDDED) and not media_type.endswith("formula"):
            editor.warn("the embedded file is kept as it is", name)


def cell_text(cell: Element) -> str:
    return "\n".join(map(text_within, cell.iterchildren(*PARAGRAPHS)))


def _named_languages(editor: Editor) -> dict[str, str]:
    root = editor.parse("styles.xml") if "styles.xml" in editor.archive else None
    return {} if root is None else _languages(root, "styles", {})


def _languages(root: Element, section: str, named: dict[str, str]) -> dict[str, str]:
    """By name, of the styles that have one. Their parents may be among the `named` styles."""
    styles = root.findall(f"{OFFICE}{section}/{_STYLE}style")
    lineage = {name: (tag, "") for name, tag in named.items() if tag == CODE}
    for style in styles:
        name = attribute(style, "name")
        lineage[name] = name.replace("_20_", " "), attribute(style, "parent-style-name")
    return {
        attribute(style, "name"): language
        for style in styles
        for settings in style.iterchildren(f"{_STYLE}text-properties")
        if (language := settings.get(f"{_FO}language"))
    } | code_styles(lineage)


def _style(automatic: Element) -> Style:
    """Writer makes a new automatic style for each sitting, though they look the same."""
    settings = list(automatic.iterchildren(f"{_STYLE}text-properties"))
    named = attribute(automatic, "parent-style-name")
    position = "".join(attribute(each, "text-position") for each in settings)
    emphases = {attribute(each, name) for each in settings for name in _EMPHASES}
    is_raised = position.startswith(("super", *"123456789"))
    return Style(
        named + describe(settings, _UNSEEN).removeprefix("text-properties"),
        is_emphasis=bool(named or is_raised or emphases - {"", "normal", "none"}),
        is_raised=is_raised,
    )


def _set_language(editor: Editor, root: Element) -> None:
    """A language is a property of styles: the default ones, and any that name their own."""
    language = editor.language
    kind = "asian" if language.is_east_asian else "complex" if language.is_complex else ""
    names = [f"{_STYLE}{name}-{kind}" if kind else _FO + name for name in ("language", "country")]
    for style in root.iter(f"{_STYLE}default-style", f"{_STYLE}style"):
        is_default = name_of(style) == "default-style"
        for settings in style.iterchildren(f"{_STYLE}text-properties"):
            stated = settings.get(names[0], "none")
            is_kept = (
                stated in _NO_LANGUAGE or editor.marks.foreign(stated) in editor.marks.believed
            )
            if is_default or not is_kept:
                settings.set(names[0], language.language)
                settings.set(names[1], language.region or "none")
                settings.attrib.pop(f"{_STYLE}rfc-language-tag{kind and '-'}{kind}", "")
                editor.note_change()
        for settings in style.iterchildren(f"{_STYLE}paragraph-properties"):
            mode = settings.get(f"{_STYLE}writing-mode")
            if editor.turns_direction and (is_default or mode in ("lr-tb", "rl-tb")):
                turned = "rl-tb" if language.is_right_to_left else "lr-tb"
                settings.set(f"{_STYLE}writing-mode", turned)
                editor.note_change()
