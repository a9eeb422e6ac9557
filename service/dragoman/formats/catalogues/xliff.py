"""XLIFF 1.0 to 1.2, and 2. A new target gets a state that says that it awaits review."""

import re
from collections.abc import Iterator, Mapping

from dragoman.common.languages import language_name, normalise_code
from dragoman.formats.catalogues.catalogue import Catalogue, line_start
from dragoman.formats.catalogues.merging import CatalogueFormat
from dragoman.formats.catalogues.xliff_inline import read_inline_codes
from dragoman.formats.catalogues.xliff_segments import (
    NEW_IN_1,
    NEW_IN_1_0,
    NEW_IN_2,
    XliffSegment,
    XliffStructure,
)
from dragoman.formats.catalogues.xml_elements import (
    XmlElement,
    decode_xml,
    escape_text,
    opened,
    read_root,
    with_attributes,
)
from dragoman.formats.document import Document, Translations, Unit
from dragoman.formats.source_file import SourceFile
from dragoman.formats.splicing import spell, splice
from dragoman.text.core.content import Break, Content, Mark, text_of
from dragoman.text.core.placeholders import ICU_CHOICE
from dragoman.text.results import TextWarning

_STAND_IN = re.compile(r"(\{code_\d+\})")


def read_xliff(file: SourceFile) -> Document:
    return CatalogueFormat(lambda each: _XliffReader(each).read(), decode_xml, _relabel).parse(file)


def _relabel(catalogue: Catalogue) -> str:
    return splice(catalogue.text, _language_edits(catalogue.file, read_root(catalogue)))


def _language_edits(file: SourceFile, root: XmlElement) -> Iterator[tuple[int, int, str]]:
    is_2 = root.attributes["version"].startswith("2.")
    name = "trgLang" if is_2 else "target-language"
    for element in [root] if is_2 else root.elements("file"):
        if normalise_code(element.attributes.get(name, "")) != file.target:
            tag = with_attributes(element.start_tag, {name: file.target_tag})
            yield element.start, element.inner[0], tag


class _XliffReader:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._file = catalogue.file
        self._structure = XliffStructure(catalogue)

    def read(self) -> None:
        catalogue, segments = self._catalogue, self._structure.segments
        catalogue.root = self._structure.entry
        for edit in _language_edits(self._file, self._structure.root):
            catalogue.edit(*edit)
        filled = [(each, target) for each in segments if (target := each.translation)]
        catalogue.drafts = {}
        for segment, target in filled:
            for key, part in segment.parts(target).items():
                segments[segment].held[key] = read_inline_codes(catalogue.text, part, segment.data)
                if segment.awaits_review:
                    catalogue.drafts[key] = [segment.approval()]
        if foreign := next((each for each, _ in filled if self._is_foreign(each)), None):
            language = language_name(foreign.languages[1])
            message = f"the file held translations into {language}, which were replaced"
            place = catalogue.line(foreign.element.start)
            catalogue.warnings.append(TextWarning("replaced", message, place))
        # Some tools start a file with a copy of each source as its target.
        are_copies = all(target.text() == each.source.text() for each, target in filled)
        for segment in segments:
            for key, part in segment.parts(_source_of(segment)).items():
                catalogue.sources[key] = read_inline_codes(catalogue.text, part, segment.data)
            is_settled = segment.state or segment.is_approved or not are_copies
            is_finished = segment.translation and is_settled and not self._is_foreign(segment)
            if not is_finished and segment.inherited.get("translate") != "no":
                self._add_units(segment)

    def _is_foreign(self, segment: XliffSegment) -> bool:
        """Whether its target is in a third language."""
        source, target = segment.languages
        return target not in ("", source, self._file.target)

    def _add_units(self, segment: XliffSegment) -> None:
        catalogue, text = self._catalogue, self._catalogue.text
        source = _source_of(segment)
        start, end = source.inner
        space = segment.source.attributes.get("xml:space", segment.inherited.get("xml:space"))
        place = catalogue.line(source.start)
        parts: list[tuple[XmlElement, Unit, dict[str, Mark]]] = []
        for key, part in segment.parts(source).items():
            if content := catalogue.sources[key]:
                content, codes = _hide_codes_in_icu(content)
                is_folded = space != "preserve" and "\n" in text_of(content)
                syntax = "text" if ICU_CHOICE.search(text_of(content)) else None
                line_end = Break.FOLD if is_folded else Break.LINE
                unit = Unit(content, place, key=key, syntax=syntax, line_end=line_end)
                parts.append((part, catalogue.add(unit), codes))
                if notes := [note.text() for note in segment.element.elements("note")]:
                    catalogue.notes[key] = "\n".join(notes)
        if "<sub" in text[start:end]:
            message = "the text within an inline code (<sub>) was kept as it is"
            catalogue.warnings.append(TextWarning("not_translated", message, place))

        def write(translations: Translations) -> str | None:
            edits = [
                (part.inner[0] - start, part.inner[1] - start, _spell(translations[unit], codes))
                for part, unit, codes in parts
                if unit in translations
            ]
            if not edits:
                return None
            return self._with_target(segment, source, splice(text[start:end], edits))

        catalogue.edit(segment.element.start, segment.element.end, write)

    def _with_target(self, segment: XliffSegment, source: XmlElement, inner: str) -> str:
        """The whole segment, with its new target and state."""
        text, element, old = self._catalogue.text, segment.element, segment.target
        name = segment.source.name.removesuffix("source") + "target"
        tag = opened(old.start_tag if old else f"<{name}>")
        target = f"{with_attributes(tag, self._target_attributes(segment))}{inner}</{name}>"
        if old:
            edits = [(old.start, old.end, target)]
        else:
            edits = [(source.end, source.end, line_start(text, source.start) + target)]
        if segment.is_version_2 or segment.is_approved:
            own = NEW_IN_2 if segment.is_version_2 else {"approved": "no"}
            edits.append((element.start, element.inner[0], with_attributes(element.start_tag, own)))
        shifted = [(start - element.start, end - element.start, new) for start, end, new in edits]
        return splice(text[element.start : element.end], shifted)

    def _target_attributes(self, segment: XliffSegment) -> dict[str, str]:
        values = {}
        if not segment.is_version_2:
            values = dict(NEW_IN_1_0 if self._structure.version == "1.0" else NEW_IN_1)
        if "xml:lang" in (segment.target or segment.source).attributes:
            stated = segment.stated_languages[1]
            is_kept = segment.languages[1] == self._file.target
            values["xml:lang"] = stated if is_kept else self._file.target_tag
        if space := segment.source.attributes.get("xml:space"):
            values["xml:space"] = space
        return values


def _source_of(segment: XliffSegment) -> XmlElement:
    return segment.element.find("seg-source") or segment.source


def _hide_codes_in_icu(content: Content) -> tuple[Content, dict[str, Mark]]:
    """Angular puts codes within ICU's branches. As arguments, they can be read with the message."""
    if not ICU_CHOICE.search(text_of(content)):
        return content, {}
    codes = {f"{{code_{n}}}": node for n, node in enumerate(content) if isinstance(node, Mark)}
    pieces = (node if isinstance(node, str) else f"{{code_{n}}}" for n, node in enumerate(content))
    return ["".join(pieces)], codes


def _spell(content: Content, codes: Mapping[str, Mark]) -> str:
    if codes:
        pieces = (_STAND_IN.split(node) if isinstance(node, str) else [node] for node in content)
        nodes = (each for piece in pieces for each in piece)
        content = [codes.get(each, each) if isinstance(each, str) else each for each in nodes]
    return spell(content, escape_text)
