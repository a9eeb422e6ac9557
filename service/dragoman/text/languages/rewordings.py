"""The other numbers that a time or a year may rightly become: 17:00, "the 90s", "1400-luku"."""

import re
from collections.abc import Sequence

from dragoman.text.languages import cldr, english
from dragoman.text.languages.amounts import Amount

_CLOCK = re.compile(r"\d ?[:h] ?\d\d|\d ?(?:h|Uhr)\b|\d ?[時时点點시]")
_YEARS = re.compile(r"\d{4} ?[-–/] ?\d\d(?!\d)|['’]\d\d(?!\d)")  # 2019-20, '98
_LAST_YEAR = 2100
_BUDDHIST_ERA = 543  # years before ours, as Thai counts them


class Rewordings:
    """Those that a sentence and its translation give cause for: 3 cats never become 15."""

    def __init__(self, source: str, output: str, *languages: str) -> None:
        both = f"{source}\n{output}"
        self._has_time = bool(_CLOCK.search(both) or english.TIME_OF_DAY.search(both))
        self._has_century = bool(english.CENTURY.search(both))
        self._has_short_year = bool(_YEARS.search(both) or english.DECADE.search(both))
        self._has_era = "th" in languages
        # Where a month's name is a number, as "3月" is, the other side has a word for it.
        names = [cldr.month_names(language) for language in languages]
        is_numbered = any("1" in own[0] for own in names)
        named = {
            n for own in names for n, name in enumerate(own, 1) if name.isalpha() and name in both
        }
        self._months = named if is_numbered else set()

    def unexplained(self, amounts: Sequence[Amount], others: Sequence[Amount]) -> list[Amount]:
        """Leave out the times, dates and years that the other side gives in another form."""
        known = {number for other in others if self._has_parts(other) for number in other.parts}
        reworded = self._months.union(*map(self.forms, known))

        def is_known(number: int) -> bool:
            return number in reworded or not known.isdisjoint(self.forms(number))

        def is_explained(amount: Amount) -> bool:
            parts = [part for part in amount.parts if part]
            return self._has_parts(amount) and bool(parts) and all(map(is_known, parts))

        return [amount for amount in amounts if not is_explained(amount)]

    def forms(self, number: int) -> set[int]:
        """A number, and the same on the other clock, in another era, short, or as a century."""
        forms, (hundreds, rest) = {number}, divmod(number, 100)
        if number <= 12 and self._has_time:
            forms.add(number + 12)
        if 100 <= number < _LAST_YEAR:
            forms |= {number + _BUDDHIST_ERA} if self._has_era else set()
            forms |= {hundreds, hundreds + 1} if self._has_century and not rest else set()
            forms |= {rest} if self._has_short_year and number > 1000 else set()
        return forms

    def _has_parts(self, amount: Amount) -> bool:
        """Whether its runs of digits may stand apart: those of 9.30 may, but not those of 2.5."""
        is_decimal = amount.value is not None and amount.value != int(amount.value)
        return not amount.scaled and (self._has_time or not is_decimal)
