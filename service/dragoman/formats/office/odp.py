"""OpenDocument presentations: slides, notes, comments, and what masters show on the slides."""

from dragoman.formats.archives.editor import ArchiveDocument, Editor
from dragoman.formats.archives.xml_parts import Element, attribute, name_of
from dragoman.formats.document import Document
from dragoman.formats.office.fitting.impress_boxes import fitting
from dragoman.formats.office.fitting.impress_styles import Styles
from dragoman.formats.office.opendocument import edit_content, edit_part, translate_charts
from dragoman.formats.source_file import SourceFile

_BESIDE_A_SLIDE = {"notes": ", notes", "annotation": ", comments"}
_PROMPTS = ("title", "subtitle", "outline", "notes")  # on a master: Impress's own "Click to edit"


def read_odp(file: SourceFile) -> Document:
    return ArchiveDocument(file, _translate_presentation)


def _translate_presentation(editor: Editor) -> None:
    has_styles = "styles.xml" in editor.archive
    with edit_content(editor, "presentation") as (part, body):
        shared = editor.parse("styles.xml") if has_styles and editor.is_writing else None
        styles = Styles(part.root, shared)
        for number, page in enumerate(body.iterfind("{*}page"), 1):
            with fitting(editor, page, place := f"slide {number}", styles):
                for child in page.iterchildren("*"):
                    part.translate_all(child, place + _BESIDE_A_SLIDE.get(name_of(child), ""))
        for declaration in body.iterchildren("{*}header-decl", "{*}footer-decl"):
            editor.translate_element(declaration, "header or footer")
    if has_styles:
        with edit_part(editor, "styles.xml") as part:
            for shape in part.root.findall("{*}master-styles/{*}master-page/*"):
                if not _is_a_prompt(shape):
                    part.translate_all(shape, "slide master")
    translate_charts(editor)


def _is_a_prompt(shape: Element) -> bool:
    return name_of(shape) == "notes" or attribute(shape, "class") in _PROMPTS
