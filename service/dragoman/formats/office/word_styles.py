"""How Word's runs look, and which language they and their named styles are marked as."""

from collections.abc import Hashable
from copy import copy

from dragoman.formats.archives.batches import edit_in_batches
from dragoman.formats.archives.editor import Editor
from dragoman.formats.archives.xml_parts import Element, attribute, name_of
from dragoman.formats.office.runs import CODE, Style, code_styles, describe

_UNSEEN = ("lang", "noProof", "rtl", "cs", "bCs", "iCs", "szCs", "kern", "")
_LEAST_SEEN_SPACING = 20  # a point, Word's "Expanded". Converters from PDF set less on every word
_EMPHASES = (
    *("rStyle", "b", "i", "u", "strike", "dstrike", "caps", "smallCaps", "vanish"),
    *("highlight", "vertAlign", "rPrChange"),
)
_OFF = ("0", "false", "off", "none", "baseline")
MOST_REMEMBERED_STYLES = 500


class WordStyles:
    def __init__(self, editor: Editor, part: str | None) -> None:
        """`part` holds the named styles."""
        self._languages = editor.once("languages", lambda: _languages(editor, part) if part else {})
        self._known: dict[Hashable, Style] = {}

    def language_of(self, paragraph: Element) -> str:
        """The language of a paragraph's named style."""
        if not self._languages:
            return ""
        return self._languages.get(_value(paragraph, "pPr", "pStyle"), "")

    def of_run(self, properties: Element) -> Style:
        """Read a run's properties. A document repeats a few of them thousands of times."""
        spelling = tuple([(len(each), each.tag, *each.items()) for each in properties.iter()])
        if (style := self._known.get(spelling)) is None:
            if len(self._known) == MOST_REMEMBERED_STYLES:
                self._known.clear()
            style = self._known[spelling] = self._read(copy(properties))
        return style

    def _read(self, properties: Element) -> Style:
        seen = [child for child in properties if _is_seen(child)]
        values = {name_of(child): attribute(child, "val") for child in seen}
        named = self._languages.get(values.get("rStyle", ""), "")
        return Style(
            describe(seen, ignored=["hint"]),
            [properties],
            is_emphasis=any(name in _EMPHASES and v not in _OFF for name, v in values.items()),
            is_raised=values.get("vertAlign") == "superscript",
            language=CODE if named == CODE else _value(properties, "lang") or named,
        )


def _is_seen(setting: Element) -> bool:
    name = name_of(setting)
    if name == "spacing":
        twentieths = attribute(setting, "val").lstrip("-")
        return not twentieths.isdecimal() or float(twentieths) >= _LEAST_SEEN_SPACING
    if name == "rFonts":
        return len(setting.attrib) > bool(attribute(setting, "hint"))
    return name not in _UNSEEN


def _languages(editor: Editor, part: str) -> dict[str, str]:
    """By id, of the styles that name one. The default style's is taken for the source's."""
    languages: dict[str, str] = {}
    lineage: dict[str, tuple[str, str]] = {}

    def visit(batch: Element) -> None:
        for style in batch.iterchildren("{*}style"):
            id = attribute(style, "styleId")
            lineage[id] = _value(style, "name"), _value(style, "basedOn")
            if (tag := _value(style, "rPr", "lang")) and attribute(style, "default") != "1":
                languages[id] = tag

    editor.spend_on_xml(part)
    edit_in_batches(editor, part, "styles", visit, save=False, is_paid=True)
    return languages | code_styles(lineage)


def _value(element: Element, *path: str) -> str:
    for name in path:
        if (child := next(element.iterchildren(f"{{*}}{name}"), None)) is None:
            return ""
        element = child
    return attribute(element, "val")
