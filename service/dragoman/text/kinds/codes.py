"""Codes that stand alone, and that a model would read as words: "US", "CAN", "ISO 9001"."""

import re

from dragoman.text.core.marked import Kind, Span
from dragoman.text.core.requests import Model
from dragoman.text.languages import cldr
from dragoman.text.languages.amounts import any_of
from dragoman.text.languages.casing import is_acronym
from dragoman.text.languages.own_names import is_foreign_own_name


def code_look(language: str) -> str:
    """Match codes of two capitals, a country's of three, a language tag, or a standard."""
    code = rf"(?:{any_of(cldr.country_codes())}|[A-Z]{{2}})"
    return rf"""\A(?: {code}(?:(?:,\ ?|\ ?/\ ?){code})*+ | [a-z]{{2}}-(?:[A-Z]{{2}}|Han[st])
        | (?P<acronym>[A-Z]{{2,6}})\ [0-9]++(?:[:-][0-9]++)*+ )\Z"""


def write_code(found: re.Match[str], model: Model) -> Span | None:
    if found["acronym"] and not is_acronym(found["acronym"], model.source):  # "STEP 2"
        return None
    return Span(*found.span(), Kind.NAME)


def number_sign_look(language: str) -> str:
    """Match "nº", which a tokeniser makes the word "no"."""
    return r"\b[Nn]\.?[º°](?=\ ?[0-9\0]|\Z)"


def write_number_sign(found: re.Match[str], model: Model) -> Span:
    sign = "No." if model.target.language == "en" else None
    return Span(*found.span(), Kind.FIGURE, replacement=sign)


def own_name_look(language: str) -> str:
    return r"\A[^\W\d]++\Z"


def write_own_name(found: re.Match[str], model: Model) -> Span | None:
    return Span(*found.span(), Kind.NAME) if is_foreign_own_name(found[0], model.source) else None
