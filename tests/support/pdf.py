"""Makes PDFs with ReportLab or from operators, and inspects them with PDFium."""

import io
from itertools import combinations

import pypdfium2
from pypdf import PdfWriter
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import BaseDocTemplate, Frame, PageTemplate, Paragraph

from dragoman.formats.pdf.units import read_pdf
from dragoman.formats.pdf.writing.output import new_stream, to_pdf
from dragoman.formats.source_file import SourceFile

HELVETICA = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
SENTENCES = [
    "The ferry leaves the harbour at dawn and returns before the evening tide.",
    "Passengers who travel with bicycles should board through the lower gate.",
    "In winter the timetable changes, because the northern channel often freezes.",
    "Tickets are sold at the kiosk beside the old customs house in Market Street.",
    "The crew speaks several languages and will gladly answer any question.",
]


def drawn(draw, size=(400, 400), **options):
    """What `draw` paints on a canvas."""
    stream = io.BytesIO()
    canvas = Canvas(stream, pagesize=size, **options)
    canvas.setFont("Helvetica", 10)
    draw(canvas)
    canvas.save()
    return stream.getvalue()


def paragraph(text, **style):
    return Paragraph(text, ParagraphStyle("own", **({"spaceAfter": 8} | style)))


def flowed(story, columns=1, size=(400, 400), on_page=lambda canvas, document: None):
    width = (size[0] - 60) / columns
    frames = [Frame(30 + index * width, 40, width, size[1] - 80) for index in range(columns)]
    stream = io.BytesIO()
    template = PageTemplate(frames=frames, onPage=on_page)
    BaseDocTemplate(stream, pagesize=size, pageTemplates=[template]).build(story)
    return stream.getvalue()


def spelt(*contents, resources=lambda add: {}, **page_entries):
    """A page for each content stream. /F is Helvetica, and `add` makes an object indirect."""
    writer = PdfWriter()

    def add(value):
        return writer._add_object(to_pdf(value))

    shared = add({"/Font": {"/F": HELVETICA}} | resources(add))
    for content in contents:
        entries = {"/Contents": add(new_stream(content)), "/Resources": shared}
        entries |= {f"/{key}": value for key, value in page_entries.items()}
        writer.add_blank_page(400, 400).update(to_pdf(entries))
    writer.write(stream := io.BytesIO())
    return stream.getvalue()


def read(data, target="de", **options):
    stream = io.BytesIO(data)
    return read_pdf(SourceFile(stream=stream, name="a.pdf", source="en", target=target, **options))


def texts(data):
    """Each unit's text, with its marks as their roles."""
    signs = {"OPEN": "[", "CLOSE": "]", "OBJECT": "@", "AFTER": "^", "SPACE": "|"}
    return [
        "".join(node if isinstance(node, str) else signs[node.role.name] for node in unit.content)
        for unit in read(data).units
    ]


def rewritten(data, change=str.upper, target="de"):
    """The file with each stretch of its text changed, and the warnings."""
    document = read(data, target)
    translations = {
        unit: [change(node) if isinstance(node, str) else node for node in unit.content]
        for unit in document.units
    }
    document.write(translations, output := io.BytesIO())
    return output.getvalue(), document.warnings


def extracted(data):
    pages = pypdfium2.PdfDocument(data)
    return " ".join(word for page in pages for word in page.get_textpage().get_text_range().split())


def letters(data, page=0):
    """Each character that is not white space, with the box of its ink and its size."""
    text = pypdfium2.PdfDocument(data)[page].get_textpage()
    found = (
        (chr(pypdfium2.raw.FPDFText_GetUnicode(text, index)), text.get_charbox(index), index)
        for index in range(text.count_chars())
    )
    size = pypdfium2.raw.FPDFText_GetFontSize
    return [(each, box, size(text, index)) for each, box, index in found if not each.isspace()]


def find(data, word, page=0):
    """The box of a word as left, bottom, right and top, and its size."""
    found = letters(data, page)
    word = word.replace(" ", "")
    start = "".join(each for each, _, _ in found).index(word)
    lefts, bottoms, rights, tops = zip(
        *(b for _, b, _ in found[start : start + len(word)]), strict=True
    )
    return (min(lefts), min(bottoms), max(rights), max(tops)), found[start][2]


def overlapping(data, page=0):
    """Pairs of letters whose ink shares more than kerning explains."""
    return [
        (first, second)
        for (first, a, size), (second, b, _) in combinations(letters(data, page), 2)
        if min(a[2], b[2]) - max(a[0], b[0]) > 0.25 * size
        and min(a[3], b[3]) - max(a[1], b[1]) > 0.1
    ]


def pixels(data, page=0):
    """Two to a point, with the row of y = 0 first."""
    return (
        pypdfium2.PdfDocument(data)[page]
        .render(scale=2, rev_byteorder=True)
        .to_numpy()[::-1]
        .copy()
    )


def within(image, box):
    left, bottom, right, top = (round(2 * each) for each in box)
    return image[max(bottom, 0) : top, max(left, 0) : right]
