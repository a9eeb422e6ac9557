"""Tells what can be seen of a page, and whether it is a scan."""

from collections.abc import Sequence

from dragoman.formats.pdf.content.page import WHITE, Drawing, Glyph, Page
from dragoman.formats.pdf.geometry import BoxIndex

_SCAN_AREA = 0.5  # of the page, which its pictures cover
_FEW_GLYPHS = 80
_STAMP_MARGIN = 0.1  # of the page's height, where a scanner or a court stamps its text
_MOST_FILLS = 5_000  # more make a map or a chart, and each would be compared with all the others


def shown_glyphs(page: Page) -> list[Glyph]:
    """Those that no later picture or shape hides, so that none is brought to light."""
    first = page.glyphs[0].serial if page.glyphs else 0
    covers = BoxIndex(
        (each.box, each.after)
        for each in page.drawings
        if each.is_opaque and not each.is_rule and each.after > first
    )
    shown: list[Glyph] = []
    run, later = None, []
    for glyph in page.glyphs:
        if glyph.run is not run:
            run = glyph.run
            band = page.box.upright(run.angle)._replace(bottom=glyph.y, top=glyph.y + run.size)
            found = covers.touching(band.upright(-run.angle))
            later = [box.upright(run.angle) for box, after in found if after > glyph.serial]
        x, y = (glyph.left + glyph.right) / 2, glyph.y + 0.3 * glyph.run.size
        if not (later and any(b.left < x < b.right and b.bottom < y < b.top for b in later)):
            shown.append(glyph)
    return shown


def shown_drawings(page: Page) -> list[Drawing]:
    """Without fills in the colour of what is under them, which Word draws behind each line."""
    fills = {each for each in page.drawings if each.is_opaque and each.paint and not each.is_rule}
    if len(fills) > _MOST_FILLS:
        return page.drawings
    areas = BoxIndex((each.box, each) for each in page.drawings if not each.is_rule)

    def is_unseen(drawing: Drawing) -> bool:
        around = [each for _, each in areas.touching(drawing.box.grown(-1, -1))]
        under = next(iter(around[: around.index(drawing)][-1:]), None)
        colour = under.paint and under.paint.fill if under else WHITE
        is_within = (under.box if under else page.box).grown(0.5, 0.5).contains(drawing.box)
        return is_within and bool(drawing.paint and drawing.paint[:2] == (colour, None))

    return [each for each in page.drawings if not (each in fills and is_unseen(each))]


def is_scan(page: Page, shown: Sequence[Glyph]) -> bool:
    """Whether its text is in a picture, perhaps with what OCR made of it hidden there."""
    pictures = sum(each.box.width * each.box.height for each in page.drawings if not each.paint)
    if pictures and page.invisible_glyphs > _FEW_GLYPHS:
        return True
    if pictures < _SCAN_AREA * page.box.width * page.box.height:
        return False
    body = page.box.grown(0, -_STAMP_MARGIN * page.box.height)
    is_blank = not any(body.touches(glyph.box.upright(-glyph.run.angle)) for glyph in shown)
    is_covered = len(page.glyphs) - len(shown) > max(len(shown), _FEW_GLYPHS)
    return is_covered or (is_blank and len(shown) < 3 * _FEW_GLYPHS)
