"""Times of day and dates in figures.

Each has one form that needs no knowledge of the rest of its document. A time is written on the
24-hour clock, as "14:30" in a timetable has to stay. A date stays as it is, as "03/02/2031" has to.
"""

import re

from dragoman.text.core.marked import Kind, Sample, Span
from dragoman.text.core.requests import Model
from dragoman.text.core.words import UNSPACED
from dragoman.text.languages import cldr, english
from dragoman.text.languages.amounts import any_of
from dragoman.text.languages.casing import is_common_word

_HOUR, _MINUTE = "(?:2[0-4]|[01]?[0-9])", "[0-5][0-9]"
_APART = r"(?<![A-Za-z0-9/])(?<![^._][._])"  # a row of dots may come right before
_HALF_OF_DAY = r"(?i:[ap]\.\ ?m\b|[ap]m\b)"
# What follows the hour, and what has to precede it where that also makes a duration: "dura 12h".
_O_CLOCK = {
    "pt": ("hs?|horas", "[àÀ]s?|[dD]as|[pP]elas|(?:[aA]té|[eE]ntre|[aA]pós) as|volta d[ae]"),
    "fr": ("h|heures", "[àÀ]|[dD]ès|[vV]ers"),
    "es": ("hs?|horas", "las?"),
    "ca": ("h|hores", "les|la"),
    "de": ("Uhr", ""),
    "nl": ("uur", "[oO]m|[vV]anaf|tot"),
}
_LINK = r"(?:\ ?[-–—~～〜]\ ?|\ (?:[^\W\d]{1,5}\ ){1,2})"
_OTHER_END = rf"\b{_HOUR}(?: ?h(?:{_MINUTE})?|:{_MINUTE})\b"
_RANGE_BEFORE, _RANGE_AFTER = re.compile(rf"{_OTHER_END}{_LINK}\Z"), re.compile(_LINK + _OTHER_END)
_NEAR = 24  # characters
_NEXT_WORD = re.compile(r"""\.(?:["”)]*+\Z|\ (?P<word>[A-Z][a-z]*+)\b)""")
_TIME_TRACE = re.compile(
    rf"""(?<![\d:])\d\d?\ ?(?:[:.h時时点點시]|Uhr)\ ?(?P<count>\d\d)(?![.:]?\d)(?:min\b|[分분]|h\b)?
    (?:\ ?{_HALF_OF_DAY}(?<!\ am)(?:(?<=\.[mM])\.(?!\Z))? | (?:\ am\b(?!\ [A-ZÄÖÜ\d])))?""",
    re.VERBOSE,
)
_DATE = Sample("11/11/20{}", re.compile(r"(?<!\d)11([./-] ?)11\1(?:20)?(?P<count>\d\d)(?!\d)"))


def time_look(language: str) -> str:
    o_clock = _O_CLOCK.get(language, ("(?!)",))[0]
    half = _HALF_OF_DAY if language == "en" else rf"(?![aA]m){_HALF_OF_DAY}"  # German's "am"
    period = rf"(?i:{any_of(cldr.day_periods(language))})(?![a-zа-я])"
    leading = any_of(filter(UNSPACED.match, cldr.day_periods(language)))  # "下午3:30"
    last = rf"(?P<last>{_HOUR})(?P<last_minute>[:.h]{_MINUTE}|h)?"
    last += rf"\ ?(?P<last_half>{half}|(?(last_minute){period}|(?!)))"
    return rf"""(?:(?P<period_before>{leading})|(?=[0-9]){_APART}(?<![0-9][:,])(?<![%$+#]))
        (?P<hour>{_HOUR})
        (?:(?P<mark>[:.h])(?P<minute>{_MINUTE})(?P<second>:{_MINUTE})?(?:min)?)?
        (?: \ ?(?P<half>{half})
          | (?:\ ?(?P<o_clock>{o_clock})\b|(?(minute)|(?={_LINK}[0-9]|\ {period})))
            (?: \ (?P<period>{period})
              | (?=(?P<link>{_LINK}){last}) )? )
        (?![A-Za-z0-9_%]|[.,:][0-9])"""


def write_time(found: re.Match[str], model: Model) -> Span | None:
    language, own, end = model.source.language, int(found["hour"]), found.end()
    half = found["half"] or found["period"] or found["period_before"]
    if found["half"]:
        end += "." in half and _is_inner_stop(found.string, end, model)
    has_cue = _has_cue(found, language)
    if found[0].endswith("min") and own <= 12 and not has_cue:  # more likely a duration
        return Span(*found.span(), Kind.NAME)
    if half and (found["half"] or found["mark"] in (":", "h") or found["o_clock"] or has_cue):
        hour = _on_24_hour_clock(own, half, language)
    elif found["last"] and _begins_range(found):
        last = _on_24_hour_clock(int(found["last"]), found["last_half"], language)
        hour = own if own > 12 else (last - (last - own) % 12) % 24  # "9–5 p.m."
    elif _is_time_of_day(found, language, has_cue):
        hour = own
    elif found[0] == "12h":  # noon or a duration, which a model would make "12 a.m."
        return Span(*found.span(), Kind.NAME)
    else:
        return None
    digits = "00" if not hour else found["hour"] if hour == own else str(hour)
    written = f"{digits}:{found['minute'] or '00'}{found['second'] or ''}"
    mark = "h" if "h" in (found["mark"], found["o_clock"]) else ":"
    sample = Sample(f"{digits}{mark}{{}}", _TIME_TRACE, most=59)
    return Span(found.start(), end, Kind.FIGURE, replacement=written, sample=sample)


def date_look(language: str) -> str:
    return (
        rf"(?=[0-9]){_APART}"
        + r"""
        (?: [0-3]?[0-9]/[0-3]?[0-9]/[0-9]{2}(?:[0-9]{2})?
          | [0-3]?[0-9](?P<mark>[.-])[0-3]?[0-9](?P=mark)[12][0-9]{3}
          | [12][0-9]{3}/[01]?[0-9]/[0-3]?[0-9] )
        (?![A-Za-z0-9_]|[./][0-9])"""
    )


def write_date(found: re.Match[str], model: Model) -> Span:
    return Span(*found.span(), Kind.FIGURE, sample=_DATE)


def _on_24_hour_clock(hour: int, half: str, language: str) -> int:
    """Choose the half of the day that lies nearest to "p.m." or "in the evening"."""
    if hour > 12:
        return hour
    if not (period := cldr.day_periods(language).get(half.lower())):
        return hour % 12 + 12 * (half[0] in "pP")

    def distance(own: int) -> int:
        return min(min((own - each) % 24, (each - own) % 24) for each in period)

    return min(hour % 12, hour % 12 + 12, key=distance)


def _is_inner_stop(text: str, end: int, model: Model) -> bool:
    """Whether "p.m" is followed by a stop of its own, which does not end the sentence too."""
    if not (following := _NEXT_WORD.match(text, end)):
        return text.startswith(".", end)
    word = following["word"]
    return bool(word) and word != "I" and not is_common_word(word, model.source)


def _begins_range(found: re.Match[str]) -> bool:
    """Tell "from 9 to 5 p.m." from "March 3 and 5 p.m."."""
    before = found.string[max(found.start() - _NEAR, 0) : found.start()]
    if found["minute"] or found["o_clock"]:
        return True
    if any(map(str.isalpha, found["link"])):
        return english.is_range(before, found["link"])
    return len(found["link"]) == 1 or not before.rstrip().rpartition(" ")[2].istitle()


def _has_cue(found: re.Match[str], language: str) -> bool:
    """Whether the word before a number is one that comes before an hour, such as "às"."""
    cue, start = _O_CLOCK.get(language, ("", ""))[1], found.start()
    before = found.string[max(start - _NEAR, 0) : start]
    return bool(cue and re.search(rf"(?<!\w)(?:{cue}) \Z", before))


def _is_time_of_day(found: re.Match[str], language: str, has_cue: bool) -> bool:
    """Tell "às 12h", "9h-18h" and "das 8 às 17h" from "dura 12h" and "12h ou 24h"."""
    text, (start, end) = found.string, found.span()
    if found["mark"] in (":", "h"):
        return True
    if not found["o_clock"]:
        return has_cue and not found["mark"] and bool(_RANGE_AFTER.match(text, end))
    if has_cue or not _O_CLOCK[language][1]:
        return True
    other = _RANGE_BEFORE.search(text[max(start - _NEAR, 0) : start]) or _RANGE_AFTER.match(
        text, end
    )
    return other is not None and ("24" not in found[0] + other[0] or " " not in other[0])
