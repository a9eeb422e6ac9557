"""Splits a content stream or a CMap into operators, each with its operands and its bytes' range."""

import re
from collections.abc import Iterator
from typing import Any

from dragoman.formats.pdf.limits import take_steps

_REGULAR = rb"[^\s\0()<>\[\]{}/%]"
_TOKEN = re.compile(
    rb"(?:[\s\0]++|%[^\r\n]*+)*+(?:"
    rb"(?:[+-](?=[+-]))*+(?P<number>[+-]?+(?:\d++\.?+\d*+|\.\d++))"
    rb"|\((?P<string>(?:[^()\\]++|\\.)*+)\)"
    rb"|<(?P<hex>[\da-fA-F\s]*+)>"
    rb"|(?P<name>/" + _REGULAR + rb"*+)"
    rb"|(?P<word>" + _REGULAR + rb"++)"
    rb"|(?P<open>\[|<<)|(?P<close>\]|>>)|(?P<nested>\()|(?P<stray>.))",
    re.DOTALL,
)
_PARENTHESIS = re.compile(rb"\\.|[()]", re.DOTALL)
_ESCAPE = re.compile(rb"\\([0-7]{1,3}|\r\n|.)", re.DOTALL)
_ESCAPED = {b"n": b"\n", b"r": b"\r", b"t": b"\t", b"b": b"\b", b"f": b"\f"}
_NAME_ESCAPE = re.compile(rb"#([\da-fA-F]{2})")
# A picture's bytes can spell "EI" too, but are then not followed by text.
_IMAGE_END = re.compile(rb"EI(?=\s[\s -~]{10}|[\s][\s -~]*\Z|\Z)")
_SEPARATORS = b" \t\n\r\f\v\0)<>[]{}/(+-"
_CONSTANTS = {b"true": True, b"false": False, b"null": None}
_STEPS_IN_A_TOKEN = 2.5  # with what its operator does
_LONGEST_NUMBER = 40  # digits; more would overflow what is computed from it


def count_tokens(data: bytes) -> int:
    """Estimate the operators and operands from what parts them, far faster than reading them."""
    separators = len(data) - len(data.translate(None, _SEPARATORS))
    return max(separators, data.count(b"."))  # ".1.2" is two numbers


def operators(data: bytes) -> Iterator[tuple[bytes, list[Any], int, int]]:
    """Names are `str`, strings are `bytes`, and a dictionary is a list of keys and values."""
    operands: list[Any] = []
    outer: list[list[Any]] = []
    start = position = tokens = 0
    while match := _TOKEN.match(data, position):
        if not (tokens := tokens + 1) % 16:
            take_steps(16 * _STEPS_IN_A_TOKEN)
        position = match.end()
        kind = match.lastgroup or ""
        token = match[kind]
        if kind == "number":
            operands.append(float(token[:_LONGEST_NUMBER]))
        elif kind == "word" and token in _CONSTANTS:
            operands.append(_CONSTANTS[token])
        elif kind == "word":
            if token == b"ID":
                end = _IMAGE_END.search(data, position)
                position = end.end() if end else len(data)
            yield token, outer[0] if outer else operands, start, position
            operands, outer, start = [], [], position
        elif kind == "string":
            operands.append(_ESCAPE.sub(_unescape, token) if b"\\" in token else token)
        elif kind == "hex":
            digits = b"".join(token.split()).decode()
            operands.append(bytes.fromhex(digits + "0" * (len(digits) % 2)))
        elif kind == "name":
            operands.append(read_name(token))
        elif kind == "open":
            outer.append(operands)
            operands = []
        elif kind == "close" and outer:
            outer[-1].append(operands)
            operands = outer.pop()
        elif kind == "nested":
            end_of_string = _closing_parenthesis(data, position)
            operands.append(_ESCAPE.sub(_unescape, data[position:end_of_string]))
            position = min(end_of_string + 1, len(data))


def read_name(token: bytes) -> str:
    """Decode a name without loss, in whichever encoding it is."""
    if b"#" in token:
        token = _NAME_ESCAPE.sub(lambda found: bytes([int(found[1], 16)]), token)
    return token.decode(errors="surrogateescape")


def _closing_parenthesis(data: bytes, start: int) -> int:
    depth = 1
    for match in _PARENTHESIS.finditer(data, start):
        take_steps(1)
        depth += (match[0] == b"(") - (match[0] == b")")
        if not depth:
            return match.start()
    return len(data)


def _unescape(match: re.Match[bytes]) -> bytes:
    take_steps(1)
    if match[1][0] in b"01234567":
        return bytes([int(match[1], 8) % 256])
    return _ESCAPED.get(match[1], match[1].strip(b"\r\n"))
