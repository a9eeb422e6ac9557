"""Finds the JavaScript in an MDX page: `import` and `export` statements, and components' tags."""

import re

_STATEMENT = re.compile(
    r"""import\s++(?:type\s++)?
        (?:(?:\w++\s*+,\s*+)?(?:\{[^{}]*+\}|\*\s*+as\s++\w++|\w++)\s*+from\s*+)?['"]
    | export\s++(?:(?:const|let|var)\s++[\w{\[][^=\n]*+= | (?:async\s++)?function\b
                  | default\s | class\s++[A-Z] | [{*])""",
    re.VERBOSE,
)
_BLANK_LINE = r"\n[ \t\r]*+(?:\n|\Z)|\Z"
_IN_STATEMENT = re.compile(rf"""["'][^"'\n]*+["']|[(){{}}\[\]]|{_BLANK_LINE}""")
_IN_TAG = re.compile(rf""""[^"\n]*+"|'[^'\n]*+'|[{{}}>]|{_BLANK_LINE}""")
_LONGEST = 10_000  # characters that are searched for the end of a statement


def end_of_statement(text: str, start: int) -> int | None:
    """The first blank line outside brackets. None if no statement starts here, or it never ends."""
    if not _STATEMENT.match(text, start, start + _LONGEST):
        return None
    depth = 0
    for found in _IN_STATEMENT.finditer(text, start, start + _LONGEST):
        if found[0].strip():
            depth += {"(": 1, "{": 1, "[": 1, ")": -1, "}": -1, "]": -1}.get(found[0], 0)
        elif depth <= 0:
            return found.start()
    return None


def end_of_tag(text: str, start: int) -> int:
    """The offset after the tag's `>`, or else where the search for one gave up."""
    depth = 0
    for found in _IN_TAG.finditer(text, start):
        depth += {"{": 1, "}": -1}.get(found[0], 0)
        if depth <= 0 and found[0].strip() in (">", ""):
            return found.end()
    return len(text)
