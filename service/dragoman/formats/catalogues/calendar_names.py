"""Lists of the days or the months, which CLDR knows. A model takes "Sun" for the one in the sky."""

from collections.abc import Sequence

from dragoman.common.plurals import cldr_locale

_WIDTHS = ("wide", "abbreviated", "short", "narrow")
# CLDR's numbers: days from Monday or from Sunday, and months.
_ORDERS = (("days", range(7)), ("days", (6, *range(6))), ("months", range(1, 13)))


def calendar_names(
    names: Sequence[str], source: str, target: str, *, within_dates: bool = False
) -> list[str] | None:
    """The target's names, if these are all the days or all the months in the source language.

    Some languages inflect a name `within_dates`.
    """
    if len(names) not in (7, 12):
        return None
    ours, theirs = cldr_locale(source), cldr_locale(target)
    if ours is None or theirs is None:
        return None
    context = "format" if within_dates else "stand-alone"
    for kind, order in _ORDERS:
        for width in _WIDTHS:
            known = getattr(ours, kind)[context].get(width, {})
            if [_bare(known.get(number, "")) for number in order] == [*map(_bare, names)]:
                return [getattr(theirs, kind)[context][width][number] for number in order]
    return None


def _bare(name: str) -> str:
    return name.casefold().rstrip(".")
