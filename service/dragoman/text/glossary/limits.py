"""What a glossary may hold."""

from collections.abc import Mapping

from dragoman.errors import InputError

MAX_ENTRIES = 100_000
MAX_TERM_CHARACTERS = 256


def check_entries(entries: object) -> None:
    if not isinstance(entries, Mapping):
        raise InputError("glossary must map source terms to target terms")
    if len(entries) > MAX_ENTRIES:
        raise InputError(f"glossary has {len(entries)} entries, and the limit is {MAX_ENTRIES}")
    for entry in entries.items():
        for term in entry:
            _check_term(term)


def _check_term(term: object) -> None:
    if not isinstance(term, str) or not term.strip():
        raise InputError("glossary terms must be strings that are not blank")
    if len(term) > MAX_TERM_CHARACTERS:
        raise InputError(f"a glossary term may have at most {MAX_TERM_CHARACTERS} characters")
    if term.splitlines() != [term]:
        raise InputError("a glossary term may not contain a line break")
    try:
        term.encode()
    except UnicodeEncodeError:
        raise InputError("a glossary term contains a lone surrogate, which is not text") from None
