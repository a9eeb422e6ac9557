"""Tells what can be seen of a page, and whether it is a scan."""

from collections.abc import Sequence
from itertools import groupby

from dragoman.formats.pdf.content.page import WHITE, Drawing, Glyph, Page
from dragoman.formats.pdf.geometry import Box, BoxIndex
from dragoman.formats.pdf.limits import take_steps

_SCAN_AREA = 0.5  # of the page, which its pictures cover
_FEW_GLYPHS = 80
_STAMP_MARGIN = 0.1  # of the page's height, where a scanner or a court stamps its text
_MOST_AREAS = 5_000  # more make a map or a chart, and each would be compared with all the others


def shown_glyphs(page: Page) -> list[Glyph]:
    """Those that no later picture or shape hides, so that none is brought to light."""
    first = page.glyphs[0].serial if page.glyphs else 0
    covers = BoxIndex(
        (each.box, each.after)
        for each in page.drawings
        if each.is_opaque and not each.is_rule and each.after > first
    )
    shown: list[Glyph] = []
    for (run, y), glyphs in groupby(page.glyphs, lambda glyph: (glyph.run, glyph.y)):
        row = list(glyphs)
        band = Box(min(g.left for g in row), y, max(g.right for g in row), y + run.size)
        found = covers.touching(band.upright(-run.angle))
        take_steps(len(row) * len(found))
        later = [(box, after) for box, after in found if after > row[0].serial]
        seen = [glyph for glyph in row if not _is_covered(glyph, later)] if later else row
        # Slanting text is drawn again in its old turn, so what covers a part of it still does.
        shown += row if seen and run.angle % 90 else seen
    return shown


def _is_covered(glyph: Glyph, covers: Sequence[tuple[Box, int]]) -> bool:
    x, y = glyph.box.centre, glyph.y + 0.3 * glyph.run.size
    x, y, _, _ = Box(x, y, x, y).upright(-glyph.run.angle)
    return any(
        after > glyph.serial and left < x < right and bottom < y < top
        for (left, bottom, right, top), after in covers
    )


def shown_drawings(page: Page) -> list[Drawing]:
    """Without fills in the colour of what is under them, which Word draws behind each line."""
    areas = [each for each in page.drawings if not each.is_rule]
    if len(areas) > _MOST_AREAS:
        return page.drawings
    index, unseen = BoxIndex((each.box, each) for each in areas), set()
    for place, drawing in enumerate(areas):
        if drawing.is_opaque and drawing.paint and not drawing.paint.stroke:
            under = index.last_touching(drawing.box.grown(-1, -1), place)
            colour = under.paint and under.paint.fill if under else WHITE
            is_within = (under.box if under else page.box).grown(0.5, 0.5).contains(drawing.box)
            if is_within and drawing.paint.fill == colour:
                unseen.add(drawing)
    return [each for each in page.drawings if each not in unseen]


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
