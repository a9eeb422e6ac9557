"""PowerPoint: slides, notes and comments, and what layouts and masters show on the slides."""

from collections.abc import Callable
from functools import cache, partial

from dragoman.formats.archives.editor import ArchiveDocument, Editor
from dragoman.formats.archives.xml_parts import Element
from dragoman.formats.document import Document
from dragoman.formats.office.drawings import translate_attachments, translate_drawing
from dragoman.formats.office.fitting.drawing_boxes import fitting
from dragoman.formats.office.fitting.drawing_text import Template, placeholder
from dragoman.formats.office.relationships import check_root, main_part, related, related_id
from dragoman.formats.office.xlsx import translate_workbook
from dragoman.formats.source_file import SourceFile

_OF_A_SLIDE = {"notesSlide": "notes", "comments": "comments"}
_TEMPLATES = {
    "slideMaster": "slide master",
    "slideLayout": "slide layout",
    "notesMaster": "notes master",
    "handoutMaster": "handout master",
}


def read_pptx(file: SourceFile) -> Document:
    return ArchiveDocument(file, _translate_presentation)


def _translate_presentation(editor: Editor) -> None:
    main = main_part(editor, "presentation")
    with editor.edit(main) as root:
        check_root(root, "presentation")
        order = {related_id(each): n for n, each in enumerate(root.iterfind("{*}sldIdLst/*"))}
        for section in root.iter("{*}section"):
            editor.translate_attribute(section, "name", "section names")
    parts = related(editor, main)
    parse = cache(editor.parse)
    slides = [each for each in parts if each.kind == "slide"]
    for number, slide in enumerate(sorted(slides, key=lambda s: order.get(s.id, len(order))), 1):
        if editor.first_visit(slide.part):
            template = partial(_template, editor, parse, root, slide.part)
            _translate_slide(editor, slide.part, f"slide {number}", template)
    for each in parts:  # grows, as masters lead to their layouts
        if each.kind in _TEMPLATES and editor.first_visit(each.part):
            place = _TEMPLATES[each.kind]
            with editor.edit(each.part) as root:
                for shape in root.iter("{*}sp", "{*}pic", "{*}graphicFrame"):
                    if not _is_a_prompt(shape):
                        translate_drawing(editor, shape, place)
            parts += (own := related(editor, each.part))
            translate_attachments(editor, own, place, translate_workbook)


def _translate_slide(
    editor: Editor, part: str, place: str, template: Callable[[], Template]
) -> None:
    with editor.edit(part) as root, fitting(editor, root, place, template):
        translate_drawing(editor, root, place)
    parts = related(editor, part)
    translate_attachments(editor, parts, place, translate_workbook)
    for each in parts:
        if each.kind in _OF_A_SLIDE and editor.first_visit(each.part):
            within = f"{place}, {_OF_A_SLIDE[each.kind]}"
            with editor.edit(each.part) as root:
                translate_drawing(editor, root, within)
                for comment in root.iterfind("{*}cm/{*}text"):  # as written before 2021
                    editor.translate_element(comment, within)


def _template(
    editor: Editor, parse: Callable[[str], Element], presentation: Element, slide: str
) -> Template:
    roots: list[Element | None] = []
    part: str | None = slide
    for kind in ("slideLayout", "slideMaster", "theme"):
        part = part and next((e.part for e in related(editor, part) if e.kind == kind), None)
        roots.append(parse(part) if part else None)
    layout, master, theme = roots
    fonts = {
        name: font.get("typeface", "")
        for name, kind in (("+mj-lt", "majorFont"), ("+mn-lt", "minorFont"))
        for font in (() if theme is None else theme.iterfind(f".//{{*}}{kind}/{{*}}latin"))
    }
    return Template(presentation, layout, master, fonts)


def _is_a_prompt(shape: Element) -> bool:
    """Whether it is PowerPoint's own "Click to edit", which is shown in the program's language."""
    found = placeholder(shape)
    if found is None or found.get("hasCustomPrompt") in ("1", "true"):
        return False
    return found.get("type") not in ("ftr", "hdr")
