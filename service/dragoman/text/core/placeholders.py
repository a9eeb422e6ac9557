"""The grammar of placeholders, as pieces of patterns that hold in verbose mode too.

The memory has a frozen one of its own, since databases hold keys that were made with it.
"""

import re

# What follows `%` and its argument: flags, width, precision, length and conversion.
PRINTF_CONVERSION = (
    r"[-+0\#',]{0,4}(?:\d{1,3}|\*)?(?:\.(?:\d{1,3}|\*))?"
    r"(?:(?:hh|ll|[hlLzjtq])(?=[diuxXof]))?[A-Za-z@]"
)
PRINTF_ARGUMENT = r"(?:\d{1,3}\$|\([\w.-]++\)|<\w++>)"  # %1$s, %(name)s, %<name>s
APPLE_VARIABLE = r"(?:\d{1,3}\$)?\#@\w++@"  # %#@files@, %2$#@files@
PRINTF = rf"%(?:%|{APPLE_VARIABLE}|{PRINTF_ARGUMENT}?{PRINTF_CONVERSION})"
INTEGER_CONVERSIONS = "diu"

ICU_CHOICE = re.compile(r"\{\ ?\w++\ ?,\ ?(?:plural|select|selectordinal)\ ?,")


def braces(depth: int) -> str:
    """Match a pair of braces within a line, nested to a depth: `{name}`, `{{ name }}`."""
    inner = f"|{braces(depth - 1)}" if depth > 1 else ""
    return rf"\{{(?:[^{{}}\n]++{inner})*+\}}"
